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
    """Stores which sources each address hears, and hands on what waited for removed addresses.

    What no address wants stays where it is, until one does.
    """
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
        """Whether an address was not yet hearing a source, at its present level, at time `since`.

        One that was has its own count of the events.
        """
        heard = known.get(route.address, {})
        return (
            heard.get(_with_level(route, source if source in sources else _ANY), math.inf) > since
        )

    for old in known.keys() - hears.keys():
        for each in counts.waiting(tx, old):
            kind = counts.entry(tx, old, each.id).kind
            if wanting := [route for route in routes if route.wants(kind)]:
                counts.forget(tx, old, kind.id)
            for route in wanting:
                if each.total and has_missed(route, kind.source, each.since):
                    waiting.add(tx, route.address, [(kind, each.since)])
        if mail := outbox.in_flight(tx, old):
            _hand_on(tx, old, mail, routes, has_missed)


def _with_level(route: Route, source: str) -> str:
    """The key under which the state notes that an address hears a source: "SOURCE LEVEL"."""
    return f"{source} {int(route.threshold(source) or 0)}"


def _hand_on(
    tx: Transaction,
    old: str,
    mail: Mail,
    routes: Sequence[Route],
    has_missed: Callable[[Route, str, float], bool],
) -> None:
    """Splits the unsent mail of a removed address among the addresses that want its entries.

    Each gets only its part, and only if it has missed that. What none wants stays with `old`.
    """
    entries, unlisted = set(), set()
    for route in routes:
        part = replace(
            mail,
            entries=tuple(each for each in mail.entries if route.wants(each.kind)),
            unlisted=tuple(e for e in mail.unlisted if route.threshold(e.source) is not None),
        )
        if part.entries:
            entries |= {each.kind.id for each in part.entries}
            unlisted |= set(part.unlisted)
            if any(has_missed(route, source, mail.written_at) for source in part.sources):
                outbox.post(tx, route.address, part)
    rest = replace(
        mail,
        entries=tuple(each for each in mail.entries if each.kind.id not in entries),
        unlisted=tuple(each for each in mail.unlisted if each not in unlisted),
    )
    if rest.entries or rest.unlisted:
        outbox.post(tx, old, rest)
    else:
        outbox.remove(tx, old, mail)
