"""For each address that gets summaries, what has happened since the last one."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from alertd.model import KindCount
from alertd.state.store import Transaction

OTHERS = ""  # stands for the kinds past the most that are kept apart
_MOST = 5_000


class Period(NamedTuple):
    """The start of the time that an address's next summary covers."""

    since: float
    cleaned: Mapping[str, int]  # the counters of rows at that time


class Summed(NamedTuple):
    """One kind's events since an address's last summary."""

    id: str
    title: str
    source: str
    events: int
    is_new: bool
    is_back: bool


def period(tx: Transaction, address: str) -> Period | None:
    """The period of an address's next summary, or None if it has not been begun."""
    rows = tx.execute("SELECT since, cleaned FROM summary WHERE address = ?", address)
    return Period(rows[0][0], json.loads(rows[0][1])) if rows else None


def begin(tx: Transaction, address: str, period: Period) -> None:
    """Starts a new period for an address, and forgets what was summed in the last."""
    _forget(tx, address)
    sql = "INSERT INTO summary (address, since, cleaned) VALUES (?, ?, ?)"
    tx.execute(sql, address, period.since, json.dumps(period.cleaned))


def add(tx: Transaction, address: str, kinds: Sequence[KindCount], new: Collection[str]) -> None:
    """Adds counts to an address's next summary. `new` has the ids of those that had no history."""
    known = {kind for (kind,) in tx.execute("SELECT kind FROM summed WHERE address = ?", address)}
    rows: list[tuple[object, ...]] = []
    for kind in kinds:
        is_back = bool(kind.is_regression or kind.quiet_for)
        if kind.id in known or is_back or len(known) < _MOST:
            known.add(kind.id)
            flags = (int(kind.id in new), int(is_back))
            rows.append((address, kind.id, kind.title, kind.source, kind.events, *flags))
        else:
            rows.append((address, OTHERS, "", "", kind.events, 0, 0))
    tx.execute_many(
        """
        INSERT INTO summed (address, kind, title, source, events, is_new, is_back)
        VALUES (?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (address, kind) DO UPDATE SET events = summed.events + excluded.events,
            title = excluded.title, is_back = summed.is_back | excluded.is_back
        """,
        rows,
    )


def summed(tx: Transaction, address: str) -> list[Summed]:
    """The kinds that an address has had since its last summary, the most frequent first."""
    sql = "SELECT kind, title, source, events, is_new, is_back FROM summed WHERE address = ?"
    return [Summed(*row) for row in tx.execute(f"{sql} ORDER BY events DESC, title", address)]


def hand_over(tx: Transaction, kind: str, target: str) -> None:
    """Adds a kind's events to those of the kind `target`, in every address's next summary."""
    tx.execute(
        """
        INSERT INTO summed (address, kind, title, source, events, is_new, is_back)
        SELECT address, ?, title, source, events, 0, is_back FROM summed WHERE kind = ?
        ON CONFLICT (address, kind) DO UPDATE SET events = summed.events + excluded.events,
            is_back = summed.is_back | excluded.is_back
        """,
        target,
        kind,
    )
    tx.execute("DELETE FROM summed WHERE kind = ?", kind)


def drop(tx: Transaction, target: str) -> None:
    """Takes a kind, or all kinds of a source, out of every address's next summary."""
    tx.execute("DELETE FROM summed WHERE ? IN (kind, source)", target)


def forget_others(tx: Transaction, addresses: Collection[str]) -> None:
    """Forgets the periods and sums of all addresses but the given ones."""
    for (address,) in tx.execute("SELECT address FROM summary"):
        if address not in addresses:
            _forget(tx, address)


def _forget(tx: Transaction, address: str) -> None:
    for table in ("summary", "summed"):
        tx.execute(f"DELETE FROM {table} WHERE address = ?", address)
