"""How far each source has been read, and which cannot be."""

from collections.abc import Iterable
from typing import NamedTuple

from alertd.state.store import Transaction


class KnownOutage(NamedTuple):
    job: str
    subject: str  # the job itself, or what it shares with others that fail for the same reason
    since: float
    told_at: float | None


def position(tx: Transaction, source: str) -> str | None:
    rows = tx.execute("SELECT position FROM source WHERE name = ?", source)
    return rows[0][0] or None if rows else None


def positions(tx: Transaction) -> dict[str, str]:
    return dict(tx.execute("SELECT name, position FROM source WHERE position <> ''"))


def rename(tx: Transaction, old: str, new: str) -> None:
    """Hands a position, and the account that goes with it, to a source that has none."""
    tx.execute("DELETE FROM source WHERE name = ?", new)
    tx.execute("UPDATE source SET name = ? WHERE name = ?", new, old)
    tx.execute("UPDATE account SET source = ? WHERE source = ?", new, old)


def is_moved(tx: Transaction, source: str) -> bool:
    """Whether it came into a shared state from a host's own."""
    return bool(tx.execute("SELECT 1 FROM source WHERE name = ? AND is_moved = 1", source))


def advance(tx: Transaction, source: str, position: str) -> None:
    tx.execute(
        """
        INSERT INTO source (name, position, hold_until) VALUES (?, ?, 0)
        ON CONFLICT (name) DO UPDATE SET position = excluded.position
        """,
        source,
        position,
    )


def hold(tx: Transaction, names: Iterable[str], until: float) -> None:
    tx.execute_many(
        """
        INSERT INTO source (name, position, hold_until) VALUES (?, '', ?)
        ON CONFLICT (name) DO UPDATE SET hold_until = excluded.hold_until
        """,
        [(name, until) for name in names],
    )


def behind(tx: Transaction) -> set[str]:
    """Those that had more to read after their last batch."""
    return {name for (name,) in tx.execute("SELECT name FROM source WHERE hold_until > 0")}


def outages(tx: Transaction) -> dict[str, KnownOutage]:
    rows = tx.execute("SELECT source, subject, since, told_at FROM trouble")
    return {row[0]: KnownOutage(*row) for row in rows}


def keep_outage(tx: Transaction, outage: KnownOutage) -> None:
    forget_outage(tx, outage.job)
    tx.execute("INSERT INTO trouble (source, subject, since, told_at) VALUES (?, ?, ?, ?)", *outage)


def forget_outage(tx: Transaction, job: str) -> None:
    tx.execute("DELETE FROM trouble WHERE source = ?", job)
