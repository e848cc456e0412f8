"""What a watch's rows would come to, worked out in memory."""

import time
from collections.abc import Callable
from functools import partial

from alertd.config import Config
from alertd.databases.following.follower import Follower
from alertd.databases.pool import Database
from alertd.mailer import composing, planning
from alertd.mailer.tallying import Reading, tally
from alertd.state.records import Entry, Letter, Tally
from alertd.state.tallies import MOST_KINDS, Waiting, as_overflow


async def kinds(name: str, config: Config, progress: Callable[[int], object]) -> list[Tally]:
    """Of all the table's rows, whatever `start` says, in the order that they first occur."""
    watch = config.watch[name].model_copy(update={"start": "beginning"})
    database = Database(watch.database_name, config.database[watch.database_name])
    follower = Follower(watch, database.config)
    found: dict[str, Tally] = {}
    position, more = None, True
    try:
        while more:
            now = time.time()
            batch = await database.run(partial(follower.read, position=position, now=now))
            for each in tally(Reading.of_watch(name, config, batch.layout), batch.rows, now):
                if each.kind not in found and len(found) >= MOST_KINDS:
                    each = as_overflow(each)
                found[each.kind] = found[each.kind].plus(each) if each.kind in found else each
            position, more = batch.position, batch.more
            progress(len(batch.rows))
    finally:
        database.close()
    return list(found.values())


def letter(tallies: list[Tally], config: Config, now: float) -> Letter:
    """The one mail that would carry them all."""
    by_kind = {each.kind: each for each in tallies}
    waiting = [
        Waiting(t.kind, t.source, t.nature, t.severity, t.count, now, None, 0, 0) for t in tallies
    ]
    waiting.sort(key=planning.importance)
    return planning.write(
        waiting, lambda each: Entry(by_kind[each.kind]), composing.message_id(config), now
    )
