"""What waits for each address."""

from collections.abc import Iterable

from alertd.mailer.kinds import overflow
from alertd.model import KindCount
from alertd.state import counts
from alertd.state.store import Transaction


def add(tx: Transaction, address: str, found: Iterable[tuple[KindCount, float]]) -> None:
    """Adds counts to those that wait. Each comes with the time from which it does."""
    by_source: dict[str, dict[str, float]] = {}
    merged: dict[str, tuple[KindCount, float]] = {}
    for kind, since in found:
        if kind.source not in by_source:
            by_source[kind.source] = counts.waiting_since(tx, address, kind.source)
        waiting = by_source[kind.source]
        kind = overflow.admitted(kind, waiting)
        if kind.id in waiting:
            old = (
                merged[kind.id][0] if kind.id in merged else counts.entry(tx, address, kind.id).kind
            )
            kind = old.plus(kind)
            # Notices and alarms are put in order by this, and the last has to be what holds.
            since = since if kind.nature.is_state or kind.is_news else waiting[kind.id]
        waiting[kind.id], merged[kind.id] = since, (kind, since)
    counts.put(tx, address, merged.values())
    new_again = (kind.id for kind, _ in merged.values() if kind.quiet_for or kind.is_news)
    counts.forget_mailing(tx, address, new_again)
