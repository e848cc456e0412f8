"""The mailer as a daemon: which jobs a config gives it."""

import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from alertd.config import Config
from alertd.databases.pool import opened
from alertd.mailer import routing
from alertd.mailer.delivering import Courier
from alertd.mailer.last_resort import LastResort
from alertd.mailer.overseeing import Overseer
from alertd.mailer.watching import Watcher
from alertd.runtime.jobs import Job
from alertd.state import outbox, sources
from alertd.state.store import Store, Transaction
from alertd.text import plural

T = TypeVar("T")

# Seconds. Couriers are woken when there is news, so this only catches what others have changed.
_COURIER_INTERVAL = 5.0
_COURIER_DEADLINE = 300.0  # longer than every SMTP timeout of one step together


class Mailer:
    def __init__(
        self, config: Config, store: Store, clock: Callable[[], float] = time.time
    ) -> None:
        self._clock = clock
        self._store = store
        self._last_resort = LastResort(config)  # outlives reloads

    def summary(self, config: Config) -> str:
        if not config.watch and not config.process:
            return (
                f"{'Mailing only failed units' if config.journal else 'Nothing to watch yet'}. "
                f"Run `alertd init URL --to ADDRESS`, or name a table in {config.path} and reload"
            )
        watched = [plural(len(config.watch), "table")] if config.watch else []
        watched += ["the journal"] if config.journal_sources else []
        addresses = plural(len(routing.routes(config)), "address")
        return f"Watching {' and '.join(watched) or 'nothing'} for {addresses}"

    @asynccontextmanager
    async def jobs(self, config: Config) -> AsyncIterator[Sequence[Job]]:
        routes = routing.routes(config)
        self._last_resort.config = config
        jobs: list[Job] = []

        def prepare(tx: Transaction) -> None:
            outbox.enrol(tx, {route.address: route.recipients for route in routes})
            for gone in sources.troubles(tx).keys() - {
                *config.sources,
                *(job.name for job in jobs),
            }:
                sources.forget_trouble(tx, gone)

        def wake() -> None:
            for job in jobs:
                if job.stage:
                    job.nudge()

        store = _Prepared(self._store, prepare)
        async with AsyncExitStack() as stack:
            databases = stack.enter_context(opened(config))
            for name, watch in config.watch.items():
                watcher = Watcher(
                    name, config, databases[watch.database_name], store, routes, wake, self._clock
                )
                jobs.append(
                    Job(watcher.source, watcher.step, watch.interval or config.mailer.interval)
                )
            if config.journal_sources:
                from alertd.mailer.journal.job import JournalJob

                journal = JournalJob(config, store, routes, wake, self._clock)
                stack.push_async_callback(journal.close)
                jobs.append(Job(journal.name, journal.step, config.mailer.interval))
            if config.clean:
                overseer = Overseer(config, store, routes, wake, self._clock)
                jobs.append(Job(overseer.name, overseer.step, overseer.interval))
            for route in routes:
                courier = Courier(
                    route, config, store, routes, self._last_resort, wake, self._clock
                )
                jobs.append(
                    Job(courier.name, courier.step, _COURIER_INTERVAL, _COURIER_DEADLINE, stage=1)
                )
            yield jobs


class _Prepared:
    """A store whose first write begins with `prepare`.

    That cannot simply be done at the start, since the daemon must also start on a full disk.
    """

    def __init__(self, store: Store, prepare: Callable[[Transaction], None]) -> None:
        store.failures.clear()  # of jobs that may be gone
        self.failures = store.failures
        self._store = store
        self._prepare: Callable[[Transaction], None] | None = prepare

    async def read(self, operation: Callable[[Transaction], T]) -> T:
        return await self._store.read(operation)

    async def write(self, job: str, operation: Callable[[Transaction], T]) -> T:
        if self._prepare:
            await self._store.write(job, self._prepare)
            self._prepare = None
        return await self._store.write(job, operation)
