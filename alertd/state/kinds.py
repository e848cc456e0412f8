"""The recent history of each kind, and which kinds and sources are muted."""

from dataclasses import dataclass
from typing import Annotated

from alertd.model import KindCount
from alertd.state.store import Transaction
from alertd.stored import As, from_json, to_json

_MOST = 2_000  # of one source
_REMEMBER = 90 * 86400


@dataclass(frozen=True)
class History:
    kind: Annotated[KindCount, As("tally")]  # of all its events
    first_seen: Annotated[float, As("first_seen")]
    last_seen: Annotated[float, As("last_seen")]
    by_hour: Annotated[dict[int, int], As("by_hour")]  # by the number of the hour since 1970


def history(tx: Transaction, kind: str) -> History | None:
    rows = tx.execute("SELECT record FROM kind WHERE kind = ?", kind)
    return from_json(History, rows[0][0]) if rows else None


def keep(tx: Transaction, history: History) -> None:
    tx.execute(
        """
        INSERT INTO kind (kind, source, last_seen, record) VALUES (?, ?, ?, ?)
        ON CONFLICT (kind) DO UPDATE SET last_seen = excluded.last_seen, record = excluded.record
        """,
        history.kind.id,
        history.kind.source,
        history.last_seen,
        to_json(history),
    )


def prune(tx: Transaction, source: str, now: float) -> None:
    tx.execute("DELETE FROM kind WHERE last_seen < ?", now - _REMEMBER)
    newest = "SELECT kind FROM kind WHERE source = ? ORDER BY last_seen DESC LIMIT ?"
    tx.execute(
        f"DELETE FROM kind WHERE source = ? AND kind NOT IN ({newest})", source, source, _MOST
    )


def histories(tx: Transaction) -> list[History]:
    """The latest first."""
    rows = tx.execute("SELECT record FROM kind ORDER BY last_seen DESC")
    return [from_json(History, record) for (record,) in rows]


def has_earlier(tx: Transaction, source: str) -> bool:
    """Whether it has kinds that earlier rules have made."""
    sql = "SELECT 1 FROM kind WHERE source = ? AND likeness IS NOT NULL LIMIT 1"
    return bool(tx.execute(sql, source))


def earlier(tx: Transaction, source: str, likeness: str) -> list[KindCount]:
    """The latest first."""
    sql = "SELECT record FROM kind WHERE source = ? AND likeness = ? ORDER BY last_seen DESC"
    return [from_json(History, record).kind for (record,) in tx.execute(sql, source, likeness)]


def note_likeness(tx: Transaction, kind: str, likeness: str) -> None:
    tx.execute("UPDATE kind SET likeness = ? WHERE kind = ?", likeness, kind)


def stand_for(tx: Transaction, kind: str, other: str) -> None:
    tx.execute("UPDATE kind SET stands_for = ?, likeness = NULL WHERE kind = ?", other, kind)


def standing_for(tx: Transaction, other: str) -> str | None:
    rows = tx.execute("SELECT kind FROM kind WHERE stands_for = ?", other)
    return rows[0][0] if rows else None


def mutes(tx: Transaction, now: float) -> dict[str, float]:
    return dict(tx.execute("SELECT target, until FROM mute WHERE until > ? ORDER BY 2", now))


def mute(tx: Transaction, target: str, until: float, now: float) -> None:
    """A mute that has ended is kept for a while, since its end is when its events are due."""
    tx.execute("DELETE FROM mute WHERE target = ? OR until < ?", target, now - _REMEMBER)
    tx.execute("INSERT INTO mute (target, until) VALUES (?, ?)", target, until)
