"""What waited for an address that has left the config goes to whoever now hears its source."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from alertd.mailer.delivery import waiting
from alertd.mailer.delivery.routing import Route
from alertd.model import Mail
from alertd.state import counts, outbox
from alertd.state.store import Transaction

_ANY = ""  # stands for the sources that are not in the config, such as a database that was down


def register(
    tx: Transaction, routes: Sequence[Route], sources: Collection[str], now: float
) -> None:
    """Notes who hears what. What no one wants stays where it is, until someone does."""
    known, hears = outbox.addresses(tx), {}
    for route in routes:
        before = known.get(route.address, {})
        wanted = [_ANY, *(each for each in sources if route.threshold(each) is not None)]
        keys = [_with_level(route, source) for source in wanted]
        hears[route.address] = {key: before.get(key, now) for key in keys}
    for address in known.keys() | hears.keys():
        if known.get(address) != hears.get(address, {}):
            outbox.keep_address(tx, address, hears.get(address, {}))

    def has_missed(route: Route, source: str, since: float) -> bool:
        """One who was listening at the time has its own count of it."""
        heard = known.get(route.address, {})
        return (
            heard.get(_with_level(route, source if source in sources else _ANY), math.inf) > since
        )

    for old in known.keys() - hears.keys():
        for each in counts.waiting(tx, old):
            kind = counts.entry(tx, old, each.id).kind
            if heirs := [route for route in routes if route.wants(kind)]:
                counts.forget(tx, old, kind.id)
            for heir in (r for r in heirs if each.total and has_missed(r, kind.source, each.since)):
                waiting.add(tx, heir.address, [(kind, each.since)])
        if mail := outbox.in_flight(tx, old):
            _hand_on(tx, old, mail, routes, has_missed)


def _with_level(route: Route, source: str) -> str:
    return f"{source} {int(route.threshold(source) or 0)}"


def _hand_on(
    tx: Transaction,
    old: str,
    mail: Mail,
    routes: Sequence[Route],
    has_missed: Callable[[Route, str, float], bool],
) -> None:
    """Each gets only its part of a mail that had been written."""
    entries, unlisted = set(), set()
    for route in routes:
        its = replace(
            mail,
            entries=tuple(each for each in mail.entries if route.wants(each.kind)),
            unlisted=tuple(e for e in mail.unlisted if route.threshold(e.source) is not None),
        )
        if its.entries:
            entries |= {each.kind.id for each in its.entries}
            unlisted |= set(its.unlisted)
            if any(has_missed(route, source, mail.written_at) for source in its.sources):
                outbox.post(tx, route.address, its)
    rest = replace(
        mail,
        entries=tuple(each for each in mail.entries if each.kind.id not in entries),
        unlisted=tuple(each for each in mail.unlisted if each not in unlisted),
    )
    if rest.entries or rest.unlisted:
        outbox.post(tx, old, rest)
    else:
        outbox.remove(tx, old, mail)
