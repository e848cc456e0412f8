"""What a source's events would come to, worked out in memory."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing

from alertd.config import Config
from alertd.databases.pool import opened
from alertd.mailer import sources
from alertd.mailer.delivery import listing
from alertd.mailer.delivery.render import mime
from alertd.mailer.kinds import counting, overflow
from alertd.model import KindCount, Listed, Mail, SourceName
from alertd.state.counts import Waiting
from alertd.state.store import Store


async def kinds(
    name: SourceName, config: Config, store: Store, progress: Callable[[int], object]
) -> list[KindCount]:
    """Of all that there is to read, in the order in which they first occur. Quiet ones are last."""
    errors, quiet = dict[str, KindCount](), dict[str, KindCount]()
    with opened(config) as databases:
        [source] = (each for each in sources.of(config, databases, store) if name in each.names)
        position, more = source.from_beginning(), True
        with closing(source):
            while more:
                batch = await source.read(position, now := time.time())
                for origin, events, _ in (e for e in batch.events if e.origin.source == name):
                    for kind in counting.count(origin, events, now):
                        found = quiet if kind.is_quiet else errors
                        kind = overflow.admitted(kind, found)
                        found[kind.id] = found[kind.id].plus(kind) if kind.id in found else kind
                    progress(len(events))
                position, more = batch.position, batch.more or batch.wait == 0
    return [*errors.values(), *quiet.values()]


def mail(kinds: Sequence[KindCount], config: Config, now: float) -> Mail:
    """The one mail that would carry them all."""
    by_id = {kind.id: kind for kind in kinds}
    waiting = [Waiting(k.id, k.source, k.nature, k.severity, k.count, now) for k in kinds]
    return listing.write(waiting, lambda each: Listed(by_id[each.id]), mime.message_id(config), now)
