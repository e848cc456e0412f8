"""For each address, the counts that wait to be mailed and the kinds that have been."""

from collections.abc import Iterable
from typing import NamedTuple

from alertd.model import KindCount, Listed, Nature, SourceName
from alertd.state.store import Transaction
from alertd.stored import from_json, to_json

_MOST_REMEMBERED = 10_000  # mailed, for one address; a kind that is forgotten is new again
_REMEMBER = 90 * 86400


class Waiting(NamedTuple):
    """What decides when a kind is mailed. The rest of it is in its `entry`."""

    id: str
    source: SourceName
    nature: Nature
    severity: int
    total: int
    since: float
    mailed_at: float | None = None
    mailed_count: int = 0
    hold_until: float = 0
    muted_until: float = 0

    @property
    def events(self) -> int:
        return self.total * self.nature.is_event


def put(tx: Transaction, address: str, kinds: Iterable[tuple[KindCount, float]]) -> None:
    """Stores counts, each with the time since which it waits."""
    tx.execute_many(
        """
        INSERT INTO tally (address, kind, source, nature, severity, count, since, details, family)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (address, kind) DO UPDATE SET severity = excluded.severity,
            count = excluded.count, details = excluded.details, since = excluded.since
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


def withdraw(tx: Transaction, kind: str) -> None:
    """Removes a kind for all addresses. Only one that counts as no event may go like this."""
    tx.execute("DELETE FROM tally WHERE kind = ?", kind)


def waiting(tx: Transaction, address: str) -> list[Waiting]:
    rows = tx.execute(
        """
        SELECT kind, source, nature, severity, count, since, mailed_at, mailed_count,
            coalesce(hold_until, 0),
            coalesce((SELECT max(until) FROM mute WHERE target IN (family, source)), 0)
        FROM tally LEFT JOIN source ON source.name = tally.source
        WHERE address = ? AND count > 0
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
    tx: Transaction, address: str, kinds: Iterable[str], known: Iterable[str], now: float
) -> None:
    """Clears the kinds that a mail has taken over, and remembers those that it makes known."""
    this = "WHERE address = ? AND kind = ?"
    tx.execute_many(
        f"UPDATE tally SET mailed_at = ?, mailed_count = count {this}",
        [(now, address, kind) for kind in known],
    )
    tx.execute_many(
        f"UPDATE tally SET count = 0, details = NULL {this}", [(address, kind) for kind in kinds]
    )
    tx.execute(
        """
        DELETE FROM tally WHERE address = ? AND count = 0 AND kind NOT IN (
            SELECT kind FROM tally WHERE address = ? AND count = 0 AND mailed_at > ?
            ORDER BY mailed_at DESC LIMIT ?
        )
        """,
        address,
        address,
        now - _REMEMBER,
        _MOST_REMEMBERED,
    )


def forget_mailing(tx: Transaction, address: str, kinds: Iterable[str]) -> None:
    """Makes kinds new again."""
    tx.execute_many(
        "UPDATE tally SET mailed_at = NULL WHERE address = ? AND kind = ?",
        [(address, kind) for kind in kinds],
    )
