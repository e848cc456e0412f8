"""How far each source has been read, and which cannot be."""

from collections.abc import Iterable
from typing import NamedTuple

from alertd.databases.following.batch import AnyPosition
from alertd.databases.following.position import Position
from alertd.databases.following.sightings import Sightings
from alertd.state.records import from_json
from alertd.state.store import Transaction


class Trouble(NamedTuple):
    source: str
    subject: str
    since: float
    told_at: float | None


def position(tx: Transaction, source: str) -> str | None:
    rows = tx.execute("SELECT position FROM source WHERE name = ?", source)
    return rows[0][0] if rows else None


def watch_position(key: str, tx: Transaction) -> AnyPosition | None:
    return parse_position(text) if (text := position(tx, key)) else None


def parse_position(text: str) -> AnyPosition:
    return from_json(Sightings, text) if '"floor":' in text else from_json(Position, text)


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


def troubles(tx: Transaction) -> dict[str, Trouble]:
    rows = tx.execute("SELECT source, subject, since, told_at FROM trouble")
    return {row[0]: Trouble(*row) for row in rows}


def keep_trouble(tx: Transaction, trouble: Trouble) -> None:
    forget_trouble(tx, trouble.source)
    tx.execute(
        "INSERT INTO trouble (source, subject, since, told_at) VALUES (?, ?, ?, ?)", *trouble
    )


def forget_trouble(tx: Transaction, source: str) -> None:
    tx.execute("DELETE FROM trouble WHERE source = ?", source)
