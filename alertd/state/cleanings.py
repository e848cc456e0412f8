"""How the latest cleaning of each table went."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated

from alertd.display import clock_time, plural, span
from alertd.state.store import Transaction
from alertd.stored import As, from_json, to_json


@dataclass(frozen=True)
class Cleaning:
    """The stored record of a table's latest cleaning: its progress, its result and any error."""

    began: Annotated[float | None, As("began")] = None
    updated: Annotated[float, As("updated")] = 0  # 0 if it was stopped
    ended: Annotated[float | None, As("ended")] = None
    # When a run last ended, this one or an earlier.
    succeeded: Annotated[float | None, As("succeeded")] = None
    settings: Annotated[str, As("settings")] = ""  # a checksum of those that it ran under
    cutoff: Annotated[datetime | None, As("cutoff")] = None
    deleted: Annotated[int, As("deleted")] = 0
    dropped: Annotated[tuple[str, ...], As("dropped")] = ()
    # The partitions that it could not drop, each with the reason.
    undropped: Annotated[dict[str, str], As("undropped")] = field(default_factory=dict)
    # How many rows it has kept though they are not young, by reason.
    kept: Annotated[dict[str, int], As("kept")] = field(default_factory=dict)
    # It is the daemon's, which takes it up again if it is interrupted.
    resumes: Annotated[bool, As("resumes")] = False
    waiting: Annotated[str, As("waiting")] = ""  # for what, in words
    error: Annotated[str, As("error")] = ""
    failing_since: Annotated[float | None, As("failing_since")] = None
    final: Annotated[bool, As("final")] = False  # no retry is about to mend the error
    # If it has freed far more room than usual: the statement that would give that back.
    shrinking: Annotated[str, As("shrinking")] = ""

    def outcome(self) -> str:
        """What the cleaning has deleted, dropped and kept, in words."""
        text = f"deleted {plural(self.deleted, 'row')}"
        text += f" and dropped {plural(len(self.dropped), 'partition')}" if self.dropped else ""
        text += f" from before {clock_time(self.cutoff)}" if self.cutoff else ""
        text += f" in {span(self.ended - self.began)}" if self.began and self.ended else ""
        kept = (f"kept {rows:,}: {why}" for why, rows in self.kept.items())
        left = (f"did not drop {name}: {why}" for name, why in list(self.undropped.items())[:3])
        text = "; ".join([text, *kept, *left])
        return f"{text}. {shrink_advice(self.shrinking)}" if self.shrinking else text


def shrink_advice(shrinking: str) -> str:
    """The advice on giving a table's freed room back to the disk, with the statement for that."""
    return (
        "The table's file will not shrink by itself; new rows reuse the room. To give it back, "
        f"run this when the table can be locked for a while: {shrinking}"
    )


def latest(tx: Transaction, name: str) -> Cleaning | None:
    """The record of a table's latest cleaning, or None if it has had none."""
    rows = tx.execute("SELECT record FROM cleaning WHERE name = ?", name)
    return from_json(Cleaning, rows[0][0]) if rows else None


def keep(tx: Transaction, name: str, cleaning: Cleaning) -> None:
    """Stores the record of a table's latest cleaning, in place of the one before."""
    tx.execute(
        """
        INSERT INTO cleaning (name, record) VALUES (?, ?)
        ON CONFLICT (name) DO UPDATE SET record = excluded.record
        """,
        name,
        to_json(cleaning),
    )
