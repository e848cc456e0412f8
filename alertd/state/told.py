"""Who was told of each family of kinds, and when."""

from collections import Counter
from typing import NamedTuple

from alertd.model import Mail, Nature
from alertd.state.store import Transaction

_MOST = 20_000  # for one address


class Told(NamedTuple):
    """One mail that named a family: to which address, when, and with how many events."""

    address: str
    time: float
    events: int


def note(tx: Transaction, address: str, mail: Mail, now: float) -> None:
    """Records that a mail has told an address of the families in it. Old records are dropped."""
    events = Counter[str]()
    for kind in (entry.kind for entry in mail.entries if entry.kind.nature is not Nature.NOTICE):
        events[kind.family] += kind.events
    _add(tx, [(address, now, *each) for each in events.items()])
    oldest = "SELECT told_at FROM told WHERE address = ? ORDER BY told_at DESC LIMIT 1 OFFSET ?"
    tx.execute(
        f"DELETE FROM told WHERE address = ? AND told_at <= ({oldest})", address, address, _MOST
    )


def of(tx: Transaction, family: str, limit: int) -> list[Told]:
    """The latest mails that have named a family, the latest first."""
    sql = "SELECT address, told_at, events FROM told WHERE family = ? ORDER BY 2 DESC, 1 LIMIT ?"
    return [Told(*row) for row in tx.execute(sql, family, limit)]


def hand_over(tx: Transaction, family: str, target: str) -> None:
    """Makes the mails that have named a family count as having named `target`."""
    rows = tx.execute(
        "DELETE FROM told WHERE family = ? RETURNING address, told_at, events", family
    )
    _add(tx, [(address, time, target, events) for address, time, events in rows])


def _add(tx: Transaction, rows: list[tuple[str, float, str, int]]) -> None:
    tx.execute_many(
        """
        INSERT INTO told (address, told_at, family, events) VALUES (?, ?, ?, ?)
        ON CONFLICT (address, told_at, family) DO UPDATE SET events = told.events + excluded.events
        """,
        rows,
    )
