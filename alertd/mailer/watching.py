"""The job of one watch: rows become counts."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial

from alertd.config import Config
from alertd.databases.errors import DatabaseError, Unreachable
from alertd.databases.following.batch import AnyPosition, Batch
from alertd.databases.following.follower import Follower
from alertd.databases.pool import Database
from alertd.databases.session import Session
from alertd.mailer import notices, routing, troubles
from alertd.mailer.planning import LONGEST_HOLD
from alertd.mailer.routing import Route
from alertd.mailer.tallying import Reading, tally
from alertd.state import sources
from alertd.state.records import to_json
from alertd.state.store import Store, Transaction

log = logging.getLogger(__name__)

# Without an index each poll reads the whole table, so it rests this many times as long.
_REST = 30
_LONGEST_REST = 120.0


class Watcher:
    def __init__(
        self,
        name: str,
        config: Config,
        database: Database,
        store: Store,
        routes: Sequence[Route],
        wake_deliveries: Callable[[], None],
        clock: Callable[[], float],
    ) -> None:
        self.source = f"watch.{name}"
        self._name = name
        self._watch = config.watch[name]
        self._interval = self._watch.interval or config.mailer.interval
        self._database = database
        self._store = store
        self._wake_deliveries = wake_deliveries
        self._clock = clock
        self._follower = Follower(self._watch, database.config)
        self._shared = f"database.{database.name}"
        neighbours = [f"watch.{n}" for n, w in config.watch.items() if w.database == database.name]
        self._audiences = {
            self.source: routing.listeners(routes, [self.source]),
            self._shared: routing.listeners(routes, neighbours),
        }
        # What the store is known to hold; None after any failure, which leaves that in doubt.
        self._stored: AnyPosition | None = None
        self._backlog_since: float | None = None

    async def step(self) -> float | None:
        if not self._audiences[self.source]:
            raise routing.unheard()
        stored, self._stored = self._stored, None
        position = stored or await self._store.read(partial(sources.watch_position, self._name))
        began = self._clock()
        try:
            batch, took = await self._database.run(partial(self._read, position, began))
        except DatabaseError as error:
            await self._write(partial(self._note_failure, error, began))
            raise
        if batch.rows or batch.position != stored or self._backlog_since is not None:
            self._backlog_since = (self._backlog_since or began) if batch.more else None
            await self._write(self._commit(batch, began))
            log.debug("read", extra={"job": self.source, "rows": len(batch.rows)})
        self._stored = batch.position
        if batch.more:
            return 0
        rest = min(took * _REST, _LONGEST_REST)
        return rest if rest > max(self._interval, 1) and not batch.layout.is_indexed else None

    def _read(
        self, position: AnyPosition | None, now: float, session: Session
    ) -> tuple[Batch, float]:
        began = time.monotonic()
        return self._follower.read(session, position, now), time.monotonic() - began

    def _commit(self, batch: Batch, now: float) -> Callable[[Transaction], None]:
        found = tally(Reading.of_watch(self._name, self._watch, batch.layout), batch.rows, now)
        if batch.abandoned:
            found.append(notices.gaps_abandoned(self.source, batch.abandoned, now))
        hold_until = self._backlog_since + LONGEST_HOLD if self._backlog_since else 0

        def commit(tx: Transaction) -> None:
            troubles.recovered(tx, self.source, self._audiences, now)
            routing.count(tx, self._audiences[self.source], self.source, found, now)
            sources.advance(tx, self.source, to_json(batch.position), hold_until)

        return commit

    def _note_failure(self, error: DatabaseError, began: float, tx: Transaction) -> None:
        subject = self._shared if isinstance(error, Unreachable) else self.source
        audience = self._audiences[subject]
        troubles.failed(tx, self.source, subject, audience, error, began, self._clock())

    async def _write(self, operation: Callable[[Transaction], None]) -> None:
        try:
            await self._store.write(self.source, operation)
        finally:
            self._wake_deliveries()  # to mail the counts, or else that they cannot be stored
