"""What waits for each address."""

from collections.abc import Iterable
from dataclasses import replace

from alertd.mailer.kinds import overflow
from alertd.model import KindCount
from alertd.state import counts
from alertd.state.store import Transaction


def add(
    tx: Transaction,
    address: str,
    found: Iterable[tuple[KindCount, float]],
    *,
    as_news: bool = False,
) -> None:
    """Adds counts to those that wait for an address.

    Each count comes with the time from which it waits.

    `as_news` has them mailed like new kinds, even if they have been mailed lately.
    """
    by_source: dict[str, dict[str, float]] = {}
    merged: dict[str, tuple[KindCount, float]] = {}
    for kind, since in found:
        if kind.source not in by_source:
            by_source[kind.source] = counts.waiting_since(tx, address, kind.source)
        waiting = by_source[kind.source]
        kind = overflow.admitted(kind, waiting)
        if kind.is_surge and not counts.was_mailed(tx, address, kind.id):
            kind = replace(kind, is_surge=False)  # it is news as it is
        if kind.id in waiting:
            old = (
                merged[kind.id][0] if kind.id in merged else counts.entry(tx, address, kind.id).kind
            )
            kind = old.plus(kind)
            # Notices and alarms are put in order by this, and the last has to be what holds.
            if not (kind.nature.is_state or as_news):
                since = waiting[kind.id]
        waiting[kind.id], merged[kind.id] = since, (kind, since)
    counts.put(tx, address, merged.values())
    added = (kind for kind, _ in merged.values())
    new_again = (
        kind.id
        for kind in added
        if as_news or kind.quiet_for or kind.is_regression or kind.is_surge
    )
    counts.forget_mailing(tx, address, new_again)


def tell(tx: Transaction, addresses: Iterable[str], notice: KindCount, now: float) -> None:
    """Queues a notice for some addresses. It enters no history, and cannot be ignored."""
    for address in addresses:
        add(tx, address, [(notice, now)])
