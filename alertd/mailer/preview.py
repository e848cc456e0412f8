"""What a source's events would come to, worked out in memory."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

from alertd.config import Config
from alertd.databases.pool import opened
from alertd.mailer import sources
from alertd.mailer.delivery import listing
from alertd.mailer.delivery.render import mime
from alertd.mailer.kinds import counting, history, overflow
from alertd.model import KindCount, Listed, Mail, SourceName
from alertd.state import aliases, sqlite
from alertd.state.counts import Waiting
from alertd.state.kinds import histories
from alertd.state.store import Store, Transaction


async def kinds(
    name: SourceName, config: Config, store: Store, progress: Callable[[int], object]
) -> list[KindCount]:
    """Of all that there is to read, in the order in which they first occur. Quiet ones are last."""
    errors, quiet = dict[str, KindCount](), dict[str, KindCount]()
    with opened(config) as databases, sqlite.in_memory() as state:
        [source] = (each for each in sources.of(config, databases, store) if name in each.names)
        position, more = source.from_beginning(), True
        with closing(source):
            while more:
                batch = await source.read(position, now := time.time())
                for origin, events, _ in (e for e in batch.events if e.origin.source == name):
                    for kind in history.note(state, counting.count(origin, events, now), now):
                        found = quiet if kind.is_quiet else errors
                        _add(found, overflow.admitted(kind, found))
                    progress(len(events))
                position, more = batch.position, batch.more or batch.wait == 0
        return [*_merged(state, errors), *_merged(state, quiet)]


def _add(found: dict[str, KindCount], kind: KindCount) -> None:
    found[kind.id] = found[kind.id].plus(kind) if kind.id in found else kind


def _merged(state: Transaction, found: dict[str, KindCount]) -> list[KindCount]:
    """The counts, with those together whose kinds a later batch has made one."""
    targets, merged = aliases.everything(state), dict[str, KindCount]()
    for kind in found.values():
        _add(merged, replace(kind, id=targets.get(kind.id, kind.id)))
    for each in histories(state, [kind.id for kind in merged.values() if kind.values]):
        merged[each.kind.id] = replace(merged[each.kind.id], values=each.kind.values)
    return list(merged.values())


def mail(kinds: Sequence[KindCount], config: Config, now: float) -> Mail:
    """The one mail that would carry them all."""
    by_id = {kind.id: kind for kind in kinds}
    waiting = [Waiting(k.id, k.source, k.nature, k.severity, k.count, now) for k in kinds]
    return listing.write(waiting, lambda each: Listed(by_id[each.id]), mime.message_id(config), now)
