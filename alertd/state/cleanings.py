"""How the latest cleaning of each table went."""

from dataclasses import dataclass, field
from datetime import datetime

from alertd.state.records import from_json, to_json
from alertd.state.store import Transaction
from alertd.text import clock_time, plural, span


@dataclass(frozen=True)
class Cleaning:
    began: float | None = None
    updated: float = 0  # 0 if it was stopped
    ended: float | None = None
    succeeded: float | None = None  # when a run last ended, this one or an earlier
    settings: str = ""  # a checksum of those that it ran under
    cutoff: datetime | None = None
    deleted: int = 0
    dropped: tuple[str, ...] = ()
    undropped: dict[str, str] = field(default_factory=dict)  # partitions, and why
    kept: dict[str, int] = field(default_factory=dict)  # rows that are not young, by reason
    resumes: bool = False  # it is the daemon's, which takes it up again if it is interrupted
    waiting: str = ""
    error: str = ""
    failing_since: float | None = None
    final: bool = False  # no retry is about to mend the error

    def outcome(self) -> str:
        text = f"deleted {plural(self.deleted, 'row')}"
        text += f" and dropped {plural(len(self.dropped), 'partition')}" if self.dropped else ""
        text += f" from before {clock_time(self.cutoff)}" if self.cutoff else ""
        text += f" in {span(self.ended - self.began)}" if self.began and self.ended else ""
        kept = (f"kept {rows:,}: {why}" for why, rows in self.kept.items())
        left = (f"did not drop {name}: {why}" for name, why in list(self.undropped.items())[:3])
        return "; ".join([text, *kept, *left])


def latest(tx: Transaction, name: str) -> Cleaning | None:
    rows = tx.execute("SELECT record FROM cleaning WHERE name = ?", name)
    return from_json(Cleaning, rows[0][0]) if rows else None


def keep(tx: Transaction, name: str, cleaning: Cleaning) -> None:
    tx.execute(
        """
        INSERT INTO cleaning (name, record) VALUES (?, ?)
        ON CONFLICT (name) DO UPDATE SET record = excluded.record
        """,
        name,
        to_json(cleaning),
    )
