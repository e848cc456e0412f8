"""The job of one watch: rows become counts."""

import logging
import random
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from alertd.databases.errors import DatabaseError
from alertd.databases.following.batch import AnyPosition, Batch
from alertd.databases.following.follower import ROOM, Follower
from alertd.databases.session import Session
from alertd.mailer import notices, routing
from alertd.mailer.office import Office, Source
from alertd.mailer.tallying import Reading, tally
from alertd.state import sources
from alertd.state.records import to_json
from alertd.state.store import Transaction
from alertd.threads import aside

log = logging.getLogger(__name__)

# Without an index each poll reads the whole table, so it rests this many times as long.
_REST = 30
_LONGEST_REST = 120.0
# Seconds. A glance does not see a table that was emptied and has grown to the very same key.
_GLANCES_FOR = 30.0
# Characters in a batch. Only sources with a backlog get more, and they share that.
_LEAST_ROOM = 200_000
_SLOW_BATCH = 5.0  # seconds


class Watcher(Source):
    def __init__(self, name: str, office: Office) -> None:
        self._watch = office.config.watch[name]
        super().__init__(f"watch.{name}", office, self._watch.database_name)
        self._interval = self._watch.interval or office.config.mailer.interval
        self._name = name
        self._database = office.databases[self._watch.database_name]
        self._follower = Follower(self._watch, self._database.config)
        # What the store is known to hold; None after any failure, which leaves that in doubt.
        self._stored: AnyPosition | None = None
        self._glances = office.glances[self._watch.database_name]
        self._probe: str | None = None
        self._glance: tuple[object, ...] | None = None
        self._trusted_until = 0.0

    async def step(self) -> float | None:
        self.require_audience()
        stored, self._stored = self._stored, None
        probe, self._probe = self._probe, None
        position = stored or await self.office.store.read(partial(sources.watch_position, self.key))
        began = self.office.clock()
        try:
            glance = await self._glances.at(probe) if probe else None
            if (
                glance
                and glance == self._glance
                and not glance[1]
                and time.monotonic() < self._trusted_until
            ):
                self._stored, self._probe = stored, probe
                return None
            batch, took = await self._database.run(partial(self._read, position, began))
        except DatabaseError as error:
            await self.failed(error, began)
            raise
        if batch.rows or batch.position != stored or self.had_backlog:
            await self.write(await self._prepare(batch, began))
            log.debug("read", extra={"job": self.name, "rows": len(batch.rows)})
        self._stored = batch.position
        if batch.more:
            return 0
        # The glance came before the read, so all that it shows has been read.
        self._probe, self._glance = batch.probe, glance
        self._trusted_until = time.monotonic() + _GLANCES_FOR * random.uniform(0.5, 1)
        rest = min(took * _REST, _LONGEST_REST)
        return rest if rest > max(self._interval, 1) and not batch.layout.is_indexed else None

    def _read(
        self, position: AnyPosition | None, now: float, session: Session
    ) -> tuple[Batch, float]:
        began = time.monotonic()
        room = ROOM // max(len(self.office.behind), 1) if self.had_backlog else 0
        batch = self._follower.read(session, position, now, max(room, _LEAST_ROOM))
        return batch, time.monotonic() - began

    async def _prepare(self, batch: Batch, now: float) -> Callable[[Transaction], None]:
        """On a thread, since grouping and masking a batch can take seconds."""
        began = time.monotonic()
        try:
            return await aside(partial(self._commit, batch, now))
        finally:
            if time.monotonic() - began > _SLOW_BATCH:
                self._follower.shrink()

    def _commit(self, batch: Batch, now: float) -> Callable[[Transaction], None]:
        reading = Reading.of_watch(self._name, self.office.config, batch.layout)
        found = tally(replace(reading, host=self.host), batch.rows, now)
        if batch.abandoned:
            found.append(notices.gaps_abandoned(self.name, batch.abandoned, now))
        position, hold_until = to_json(batch.position), self.hold_until(more=batch.more, now=now)

        def commit(tx: Transaction) -> None:
            self.recovered(tx, now)
            routing.count(tx, self.audience, self.name, found, now)
            sources.advance(tx, self.key, position)
            sources.hold(tx, [self.name], hold_until)

        return commit
