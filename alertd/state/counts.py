"""For each address, the counts that wait to be mailed and the kinds that have been."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from alertd.model import KindCount, Listed, Nature, SourceName, family_of
from alertd.state.kinds import REMEMBER
from alertd.state.store import Transaction
from alertd.stored import from_json, to_json

_MOST_REMEMBERED = 10_000  # mailed, for one address; a kind that is forgotten is new again
_MOST_UNNAMED = 2_000


class Waiting(NamedTuple):
    """What decides when a kind is mailed. The rest of it is in its `entry`."""

    id: str
    source: SourceName
    nature: Nature
    severity: int
    total: int  # 0 if a mail has counted it, and it is yet to be named in one
    since: float
    mailed_at: float | None = None
    mailed_count: int = 0
    hold_until: float = 0
    muted_until: float = 0
    is_urgent: bool = False

    @property
    def events(self) -> int:
        return self.total * self.nature.is_event


class Tally(NamedTuple):
    """All that one address has of a kind."""

    kind: KindCount | None  # what waits, or is yet to be named
    total: int
    since: float
    mailed_at: float | None
    mailed_count: int


def put(tx: Transaction, address: str, kinds: Iterable[tuple[KindCount, float]]) -> None:
    """Stores counts, each with the time since which it waits."""
    tx.execute_many(
        """
        INSERT INTO tally
            (address, kind, source, nature, severity, count, since, details, family, is_urgent)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (address, kind) DO UPDATE SET severity = excluded.severity,
            count = excluded.count, details = excluded.details, since = excluded.since,
            is_urgent = excluded.is_urgent
        """,
        [
            (
                address,
                k.id,
                k.source,
                k.nature.value,
                int(k.severity),
                k.count,
                since,
                to_json(k),
                k.family,
                int(k.is_urgent),
            )
            for k, since in kinds
        ],
    )


def waiting_since(tx: Transaction, address: str, source: str) -> dict[str, float]:
    """Since when each kind of the source has been waiting."""
    sql = "SELECT kind, since FROM tally WHERE address = ? AND source = ? AND count > 0"
    return dict(tx.execute(sql, address, source))


def forget(tx: Transaction, address: str, kind: str) -> None:
    tx.execute("DELETE FROM tally WHERE address = ? AND kind = ?", address, kind)


def remove(tx: Transaction, kind: str) -> dict[str, Tally]:
    """Takes a kind's tallies out of the state, and returns them by address."""
    rows = tx.execute(
        """
        DELETE FROM tally WHERE kind = ?
        RETURNING address, details, count, since, mailed_at, mailed_count
        """,
        kind,
    )
    return {
        address: Tally(details and from_json(KindCount, details), *rest)
        for address, details, *rest in rows
    }


def restore(tx: Transaction, address: str, kind: str, source: str, tally: Tally) -> None:
    """Stores a tally for a kind that has none."""
    details = tally.kind
    tx.execute(
        """
        INSERT INTO tally (address, kind, family, source, nature, severity, is_urgent, details,
            count, since, mailed_at, mailed_count)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        """,
        *(address, kind, family_of(kind), source, Nature.ERROR.value),
        *((int(details.severity), int(details.is_urgent)) if details else (0, 0)),
        details and to_json(details),
        *(tally.total, tally.since, tally.mailed_at, tally.mailed_count),
    )


def withdraw(tx: Transaction, kind: str) -> None:
    """Removes a kind for all addresses. Only one that counts as no event may go like this."""
    tx.execute("DELETE FROM tally WHERE kind = ?", kind)


def drop(tx: Transaction, target: str) -> None:
    """Gives up what waits of a source or a family, for all addresses. Notices stay."""
    sql = "UPDATE tally SET count = 0, details = NULL WHERE ? IN (family, source) AND nature <> ?"
    tx.execute(sql, target, Nature.NOTICE.value)


def leave_unnamed(tx: Transaction, kind: str) -> None:
    """For one that has been counted, and is out of date before it has been named."""
    tx.execute("DELETE FROM tally WHERE kind = ? AND count = 0", kind)


def waiting(tx: Transaction, address: str) -> list[Waiting]:
    rows = tx.execute(
        """
        SELECT kind, source, nature, severity, count, since, mailed_at, mailed_count,
            coalesce(hold_until, 0),
            coalesce((SELECT max(until) FROM mute WHERE target IN (family, source)), 0), is_urgent
        FROM tally LEFT JOIN source ON source.name = tally.source
        WHERE address = ? AND details IS NOT NULL
        """,
        address,
    )
    return [Waiting(id_, SourceName(of), Nature(nature), *rest) for id_, of, nature, *rest in rows]


def entry(tx: Transaction, address: str, kind: str) -> Listed:
    [(details, mailed_at)] = tx.execute(
        "SELECT details, mailed_at FROM tally WHERE address = ? AND kind = ?", address, kind
    )
    return Listed(from_json(KindCount, details), mailed_at)


def take(
    tx: Transaction,
    address: str,
    kinds: Iterable[str],
    known: Iterable[tuple[str, int]],
    unnamed: Collection[str],
    now: float,
) -> None:
    """Clears the kinds that a mail has counted, and remembers those that it makes known.

    Those that are `unnamed` wait on, with nothing to count.
    """
    this = "WHERE address = ? AND kind = ?"
    tx.execute_many(
        f"UPDATE tally SET mailed_at = ?, mailed_count = ? {this}",
        [(now, count, address, kind) for kind, count in known],
    )
    tx.execute_many(
        f"UPDATE tally SET count = 0, details = CASE WHEN ? = 1 THEN details END {this}",
        [(int(kind in unnamed), address, kind) for kind in kinds],
    )
    tx.execute(
        """
        DELETE FROM tally WHERE address = ? AND count = 0 AND kind NOT IN (
            SELECT kind FROM tally WHERE address = ? AND count = 0 AND mailed_at > ?
            ORDER BY mailed_at DESC LIMIT ?
        ) AND kind NOT IN (
            SELECT kind FROM tally WHERE address = ? AND count = 0 AND details IS NOT NULL
            ORDER BY severity DESC, since DESC LIMIT ?
        )
        """,
        *(address, address, now - REMEMBER, _MOST_REMEMBERED, address, _MOST_UNNAMED),
    )


def forget_mailing(tx: Transaction, address: str, kinds: Iterable[str]) -> None:
    """Makes kinds new again."""
    tx.execute_many(
        "UPDATE tally SET mailed_at = NULL WHERE address = ? AND kind = ?",
        [(address, kind) for kind in kinds],
    )
