"""The job that runs any source: its events become counts, in one commit with its position."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Generic

from alertd.databases.errors import Unreachable
from alertd.errors import Outage
from alertd.mailer.delivery import routing
from alertd.mailer.delivery.digests import LONGEST_HOLD
from alertd.mailer.delivery.routing import Route
from alertd.mailer.kinds import counting
from alertd.mailer.kinds.masking import shown
from alertd.mailer.sources import outages
from alertd.mailer.sources.outages import Failure, OutageSubject
from alertd.mailer.sources.source import Batch, P, Source
from alertd.state import kinds, sources
from alertd.state.store import LeaseLost, StateError, Store, Transaction
from alertd.stored import to_json
from alertd.threads import in_thread

log = logging.getLogger(__name__)

_SLOW_BATCH = 5.0  # seconds
_SAMPLE_LIFE = 2.0  # seconds for which a frequent kind keeps its sample, in the middle of a backlog


class SourceJob(Generic[P]):
    def __init__(
        self, source: Source[P], store: Store, routes: Sequence[Route], wake: Callable[[], None]
    ) -> None:
        """`wake` brings the next step of every address forward."""
        self._source = source
        self._store = store
        self._routes = routes
        self._wake = wake
        self._own = OutageSubject(source.key, routing.listeners(routes, source.names))
        self._shared = self._database_subject()
        self._is_moved = False
        self._loud: set[str] = set()  # the sources with quiet kinds that have been made errors
        self._described: counting.Described = {}
        self._described_at = 0.0
        self._began = store.now()  # the latest read
        self.forget()

    def forget(self) -> None:
        # The last batch that has been seen to. None after any failure, which leaves that in doubt.
        self._last: Batch[P] | None = None
        self._reported: Batch[P] | None = None  # the same, but also during a step
        self._backlog_since: float | None = None

    async def step(self) -> float | None:
        if self._source.noun and not self._own.audience:
            raise routing.unheard()
        last, self._last = self._last, None
        position = last.position if last else await self._store.read(self._load)
        began = self._began = self._store.now()
        try:
            batch = await self._source.read(position, began)
        except StateError:
            raise
        except Outage as error:
            await self._write(partial(self._failed, error, began))
            raise
        is_unstored = last and not last.is_worth_storing
        has_moved = batch.is_worth_storing and (batch.position != position or is_unstored)
        has_news = batch.events or batch.notices or batch.failures or batch.keep
        if has_news or has_moved or batch.error or not last or last.more or last.error:
            await self._write(await self._prepare(batch, began))
        self._last = self._reported = replace(batch, events=(), notices=(), failures=(), keep=None)
        return 0 if batch.more else batch.wait

    async def note_overrun(self, outage: Outage) -> None:
        self._store.report(self._source.key, str(outage))
        await self._write(partial(self._failed, outage, self._began))

    def report(self) -> dict[str, object]:
        return self._source.report(self._reported.position) if self._reported else {}

    async def close(self) -> None:
        """Stores how far it has come, so that a section which is added starts from here."""
        self._source.close()
        if self._last and not self._last.is_worth_storing:
            with suppress(StateError, LeaseLost):
                await self._write(self._commit(self._last, self._store.now()))

    def _load(self, tx: Transaction) -> P | None:
        self._is_moved = sources.is_moved(tx, self._source.key)
        return self._source.stored_position(tx)

    async def _prepare(self, batch: Batch[P], now: float) -> Callable[[Transaction], None]:
        """On a thread, since grouping and masking a batch can take seconds."""
        if any(event.is_quiet for each in batch.events for event in each.events):
            self._loud = set((await self._store.read(kinds.loud)).values())
        began = time.monotonic()
        try:
            return await in_thread(partial(self._commit, batch, now))
        finally:
            if time.monotonic() - began > _SLOW_BATCH:
                self._source.shrink()

    def _commit(self, batch: Batch[P], now: float) -> Callable[[Transaction], None]:
        source, audience = self._source, self._own.audience
        if not batch.more or abs(now - self._described_at) > _SAMPLE_LIFE:
            self._described, self._described_at = {}, now
        found = [
            (
                counting.count(
                    replace(
                        origin,
                        host=source.host,
                        is_moved=self._is_moved,
                        has_loud=origin.source in self._loud,
                    ),
                    events,
                    now,
                    self._described,
                ),
                [route for route in audience if is_for(route)],
            )
            for origin, events, is_for in batch.events
        ]
        if not batch.more:
            self._described = {}
        position = to_json(batch.position) if batch.position else None
        # While it has more to read, no budget is spent on it, for a while.
        self._backlog_since = (self._backlog_since or now) if batch.more else None
        hold_until = self._backlog_since + LONGEST_HOLD if self._backlog_since else 0
        log.debug(
            "read", extra={"job": source.job, "rows": sum(len(e.events) for e in batch.events)}
        )

        def commit(tx: Transaction) -> None:
            if batch.error:
                self._failed(batch.error, now, tx)
            else:
                outages.recovered(tx, source.key, [self._own, self._shared], now)
            for counted, routes in [*found, (batch.notices, audience)]:
                routing.count(tx, routes, counted, now)
            for subject, failure in batch.failures:
                if failure:
                    outages.failed(tx, subject.name, subject, failure, now)
                else:
                    outages.recovered(tx, subject.name, [subject], now)
            if batch.keep:
                batch.keep(tx)
            if position:
                sources.advance(tx, source.key, position)
                sources.hold(tx, source.names, hold_until)

        return commit

    def _failed(self, error: Outage, began: float, tx: Transaction) -> None:
        subject = self._shared if isinstance(error, Unreachable) else self._own
        # A server's complaint may quote a row.
        cause = shown(error.cause, self._source.config.redactions(self._source.names[0]))
        failure = Failure(Outage(cause, error.fix), began)
        outages.failed(tx, self._source.key, subject, failure, self._store.now())

    def _database_subject(self) -> OutageSubject:
        """All who read from its database fail with it, and are told of in one notice."""
        config, name = self._source.config, self._source.names[0]
        if not (database := config.database_of(name)):
            return self._own
        read = (each for each in config.sources if not config.section_of(each).is_useful_unheard)
        neighbours = [each for each in read if config.database_of(each) == database]
        key = config.state.key_of(f"database.{database}", is_local=config.is_local(name))
        return OutageSubject(key, routing.listeners(self._routes, neighbours))

    async def _write(self, operation: Callable[[Transaction], None]) -> None:
        try:
            await self._store.write(self._source.key, operation)
        finally:
            self._wake()  # to mail the news, or else that it cannot be stored
