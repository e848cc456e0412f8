"""The mailer's part of `alertd status`: what the state and the databases say."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from alertd.config import Config
from alertd.databases.errors import DatabaseError
from alertd.databases.following.follower import Follower
from alertd.databases.pool import Database
from alertd.mailer import planning
from alertd.mailer.budget import Pace
from alertd.mailer.routing import Route
from alertd.state import outbox, sources, tallies
from alertd.state.store import Store, Transaction

MOST_BACKLOG = 100_000  # rows; counting more would be a load of its own
_PATIENCE = 3.0  # seconds


@dataclass(frozen=True)
class Mailbox:
    address: str
    limit: str
    budget: int
    capacity: int
    waiting_events: int
    waiting_kinds: int
    unsent_mails: int
    refused_mails: int
    waiting_since: float | None
    next_mail: float | None


def mailbox(route: Route, now: float, tx: Transaction) -> Mailbox:
    pace = Pace(route.limits)
    budget = pace.sane(outbox.budget(tx, route.address), now)
    waiting, letter = tallies.waiting(tx, route.address), outbox.in_flight(tx, route.address)
    due = [now] if letter else [planning.due_at(w, route.repeat_after, now) for w in waiting]
    events = sum(each.events for each in waiting)
    since = [each.since for each in waiting] + ([letter.written_at] if letter else [])
    return Mailbox(
        route.written,
        " and ".join(dict.fromkeys(map(str, route.limits))),
        pace.at_hand(budget, now),
        pace.capacity,
        events + (letter.events if letter else 0),
        len(waiting) + (len(letter.entries) if letter else 0),
        int(letter is not None),
        outbox.refused(tx, route.address),
        min(since, default=None),
        max(min(due), pace.ready_at(budget), now) if due else None,
    )


async def backlogs(
    config: Config, store: Store, databases: Mapping[str, Database]
) -> dict[str, int | None]:
    asked = (
        _backlog(n, config, store, databases[w.database_name]) for n, w in config.watch.items()
    )
    return {
        f"watch.{n}": rows
        for n, rows in zip(config.watch, await asyncio.gather(*asked), strict=True)
    }


async def _backlog(name: str, config: Config, store: Store, database: Database) -> int | None:
    """How many rows the watch has yet to read. None if the database does not say, or not soon."""
    position = await store.read(partial(sources.watch_position, config.key_of(f"watch.{name}")))
    follower = Follower(config.watch[name], database.config)
    try:
        async with asyncio.timeout(_PATIENCE):
            return await database.run(partial(follower.backlog, position, MOST_BACKLOG))
    except (DatabaseError, TimeoutError):
        return None
