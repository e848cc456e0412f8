"""What waits for each address, also when the config's addresses change."""

from collections.abc import Collection, Iterable, Mapping

from alertd.mailer.kinds import overflow
from alertd.model import KindCount
from alertd.state import counts, outbox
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
            since = since if kind.nature.is_state else waiting[kind.id]
        waiting[kind.id], merged[kind.id] = since, (kind, since)
    counts.put(tx, address, merged.values())
    counts.forget_mailing(tx, address, (kind.id for kind, _ in merged.values() if kind.quiet_for))


def register(tx: Transaction, recipients: Mapping[str, Collection[str]]) -> None:
    """Takes note of the addresses in the config, each with the names of its sections.

    A new address inherits what was waiting for the one that it replaces, so correcting a
    misspelt address loses nothing.
    """
    known = outbox.addresses(tx)
    gone = {old: set(names) for old, names in known.items() if names and old not in recipients}
    replaced = set()
    for address, names in recipients.items():
        before = [old for old, its_names in gone.items() if its_names <= set(names)]
        if before and not known.get(address):
            replaced.add(old := max(before, key=lambda each: events(tx, each)))
            kinds = counts.waiting(tx, old)
            add(tx, address, [(counts.entry(tx, old, each.id).kind, each.since) for each in kinds])
            if mail := outbox.in_flight(tx, old):
                outbox.post(tx, address, mail)
        if known.get(address) != sorted(names):
            outbox.keep_address(tx, address, sorted(names))
    for old in gone:  # only a replacement in the same change of the config inherits
        outbox.keep_address(tx, old, ())
    for old in replaced:
        counts.forget_address(tx, old)
        if mail := outbox.in_flight(tx, old):
            outbox.remove(tx, old, mail)


def events(tx: Transaction, address: str) -> int:
    mail = outbox.in_flight(tx, address)
    return sum(each.events for each in counts.waiting(tx, address)) + (mail.events if mail else 0)
