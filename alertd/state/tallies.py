"""For each address, the counts that wait to be mailed and the kinds that have been."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from alertd.levels import Level
from alertd.state.records import NO_EVENTS, Entry, Nature, Tally, from_json, to_json
from alertd.state.store import Transaction

MOST_KINDS = 1_000  # waiting, for one address and one source
_MOST_REMEMBERED = 10_000  # mailed, for one address; a kind that is forgotten is new again
_REMEMBER = 90 * 86400


class Waiting(NamedTuple):
    kind: str
    source: str
    nature: Nature
    severity: int
    total: int
    since: float
    mailed_at: float | None
    mailed_count: int
    hold_until: float
    muted_until: float = 0

    @property
    def events(self) -> int:
        return 0 if self.nature in NO_EVENTS else self.total


def overflow(source: str, severity: Level) -> str:
    """One kind for each level, so that a flood of warnings does not hide a crash."""
    return f"overflow.{source}.{severity}"


def as_overflow(tally: Tally) -> Tally:
    return replace(tally, kind=overflow(tally.source, tally.severity), nature="overflow")


def add(tx: Transaction, address: str, tallies: Iterable[Tally], now: float) -> None:
    kinds: dict[str, set[str]] = {}  # that wait, by source
    merged: dict[str, Tally] = {}
    for tally in tallies:
        if tally.source not in kinds:
            kinds[tally.source] = _kinds_waiting(tx, address, tally.source)
        waiting_kinds = kinds[tally.source]
        if tally.kind not in waiting_kinds and len(waiting_kinds) >= MOST_KINDS:
            tally = as_overflow(tally) if tally.nature == "error" else tally
        if tally.kind in waiting_kinds:
            tally = (merged.get(tally.kind) or entry(tx, address, tally.kind).tally).plus(tally)
        waiting_kinds.add(tally.kind)
        merged[tally.kind] = tally
    tx.execute_many(
        """
        INSERT INTO tally (address, kind, source, nature, severity, count, since, details, family)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (address, kind) DO UPDATE
        SET severity = excluded.severity, count = excluded.count, details = excluded.details,
            -- Notices and alarms are put in order by this, and the last has to be what holds.
            since = CASE WHEN tally.count > 0 AND tally.nature IN ('error', 'overflow')
                THEN tally.since ELSE excluded.since END
        """,
        [
            (
                address,
                t.kind,
                t.source,
                t.nature,
                int(t.severity),
                t.count,
                now,
                to_json(t),
                t.family,
            )
            for t in merged.values()
        ],
    )
    forget_mailing(tx, address, (tally.kind for tally in merged.values() if tally.quiet_for))


def withdraw(tx: Transaction, kind: str) -> None:
    """For what is out of date, and counts as no event."""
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
    return [Waiting(*row) for row in rows]


def entry(tx: Transaction, address: str, kind: str) -> Entry:
    [(details, mailed_at)] = tx.execute(
        "SELECT details, mailed_at FROM tally WHERE address = ? AND kind = ?", address, kind
    )
    return Entry(from_json(Tally, details), mailed_at)


def take(
    tx: Transaction, address: str, shown: Sequence[Waiting], rest: Sequence[Waiting], now: float
) -> None:
    """Clears what a mail has taken over. A kind that it only counts is not thereby known."""
    clear = "UPDATE tally SET count = 0, details = NULL{} WHERE address = ? AND kind = ?"
    tx.execute_many(
        clear.format(", mailed_at = ?, mailed_count = count"),
        [(now, address, each.kind) for each in shown if each.nature == "error"],
    )
    tx.execute_many(clear.format(""), [(address, each.kind) for each in (*shown, *rest)])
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


def _kinds_waiting(tx: Transaction, address: str, source: str) -> set[str]:
    rows = tx.execute(
        "SELECT kind FROM tally WHERE address = ? AND source = ? AND count > 0", address, source
    )
    return {kind for (kind,) in rows}
