"""The mailer as a daemon: which jobs a config gives it."""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import TypeVar

from alertd.config import Config
from alertd.databases.pool import opened
from alertd.mailer import delivering, routing
from alertd.mailer.delivering import Courier
from alertd.mailer.last_resort import LastResort
from alertd.mailer.leased import Leased, Stepper
from alertd.mailer.office import Office
from alertd.mailer.overseeing import Overseer
from alertd.mailer.querying import Querier
from alertd.mailer.watching import Watcher
from alertd.runtime.jobs import Job, Step
from alertd.state import outbox, sources
from alertd.state.store import Store, Transaction
from alertd.text import plural

T = TypeVar("T")

_DELIVERING, _OBSERVING = 1, 2  # stages, after the sources


class Mailer:
    def __init__(
        self, config: Config, store: Store, clock: Callable[[], float] | None = None
    ) -> None:
        self._clocks = (clock, lambda: None) if clock else (store.now, store.uptime)
        self._store = store
        self._last_resort = LastResort(config)  # outlives reloads

    def summary(self, config: Config) -> str:
        if not (config.watch or config.query or config.process):
            return (
                f"{'Mailing only failed units' if config.journal else 'Nothing to watch yet'}. "
                f"Run `alertd init URL --to ADDRESS`, or name a table in {config.path} and reload"
            )
        watched = [plural(len(config.watch), "table")] if config.watch else []
        watched += [plural(len(config.query), "query")] if config.query else []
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
            current = map(config.key_of, [*config.sources, *(job.name for job in jobs)])
            for gone in sources.troubles(tx).keys() - set(current):
                is_local = "@" in gone and not gone.startswith("mail.")
                if not is_local or gone.endswith(f"@{config.state.host_name}"):
                    sources.forget_trouble(tx, gone)

        def wake_couriers() -> None:
            for job in jobs:
                if job.stage == _DELIVERING:
                    job.nudge()

        async with AsyncExitStack() as stack:
            databases, store = stack.enter_context(opened(config)), _Prepared(self._store, prepare)
            office = Office(config, store, databases, routes, wake_couriers, *self._clocks)
            jobs += _sources(office, stack)
            for route in routes:
                name, make = (
                    f"mail.{route.address}",
                    partial(Courier, route, office, self._last_resort),
                )
                timing = (delivering.INTERVAL, delivering.DEADLINE)
                jobs.append(Job(name, _leased(office, name, make), *timing, stage=_DELIVERING))
            stack.push_async_callback(store.release, *(config.key_of(job.name) for job in jobs))
            yield [*jobs, *_observers(office, jobs)]


def _leased(office: Office, name: str, make: Callable[[], Stepper]) -> Step:
    return Leased(office.config.key_of(name), office.store, make).step


def _sources(office: Office, stack: AsyncExitStack) -> Iterator[Job]:
    config = office.config
    for name, watch in config.watch.items():
        interval = watch.interval or config.mailer.interval
        yield Job(
            f"watch.{name}",
            _leased(office, f"watch.{name}", partial(Watcher, name, office)),
            interval,
        )
    for name, query in config.query.items():
        yield Job(
            f"query.{name}",
            _leased(office, f"query.{name}", partial(Querier, name, office)),
            query.interval,
        )
    if config.journal_sources:
        from alertd.mailer.journal.job import JournalJob

        journal = JournalJob(office)
        stack.push_async_callback(journal.close)
        yield Job(journal.name, journal.step, config.mailer.interval)
    if config.clean:
        yield Job(Overseer.name, Overseer(office).step, Overseer.interval)


def _observers(office: Office, jobs: Sequence[Job]) -> Iterator[Job]:
    mailer = office.config.mailer
    if mailer.heartbeat_url:
        from alertd.mailer.heartbeat import Heartbeat

        interval = min(mailer.heartbeat_interval, 1)
        yield Job("heartbeat", Heartbeat(office.config, jobs).step, interval, stage=_OBSERVING)
    if mailer.metrics_file:
        from alertd.mailer import metrics

        yield Job("metrics", metrics.Metrics(office, jobs).step, metrics.INTERVAL, stage=_OBSERVING)


class _Prepared:
    """A store whose first write begins with `prepare`.

    That cannot simply be done at the start, since the daemon must also start on a full disk.
    """

    def __init__(self, store: Store, prepare: Callable[[Transaction], None]) -> None:
        store.failures.clear()  # of jobs that may be gone
        self.failures = store.failures
        self.now, self.uptime, self.claim, self.release = (
            store.now,
            store.uptime,
            store.claim,
            store.release,
        )
        self.report, self.inspect, self.close = store.report, store.inspect, store.close
        self._store = store
        self._prepare: Callable[[Transaction], None] | None = prepare

    async def read(self, operation: Callable[[Transaction], T]) -> T:
        return await self._store.read(operation)

    async def write(self, job: str | None, operation: Callable[[Transaction], T]) -> T:
        if self._prepare:
            await self._store.write(job, self._prepare)
            self._prepare = None
        return await self._store.write(job, operation)
