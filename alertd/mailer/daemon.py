"""The whole pipeline: a job for each source, one for each address, and those that watch them."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from itertools import chain
from typing import Any

from alertd.conditions import reader_of
from alertd.config import Config
from alertd.databases.pool import opened
from alertd.display import plural
from alertd.findings import Finding
from alertd.mailer import checking, conditions, sources
from alertd.mailer.delivery import handover, routing
from alertd.mailer.delivery import job as delivery
from alertd.mailer.delivery.checking import check_delivery
from alertd.mailer.delivery.job import DeliveryJob
from alertd.mailer.delivery.state_failure import StateFailureNotices
from alertd.mailer.incidents import job as incidents
from alertd.mailer.incidents.job import IncidentsJob
from alertd.mailer.leased import Leased
from alertd.mailer.reading import ReadingJob
from alertd.mailer.sources.source import DEADLINE, Source
from alertd.mailer.summaries import job as summaries
from alertd.mailer.summaries.job import SummaryJob
from alertd.runtime.jobs import Job
from alertd.runtime.work import Work
from alertd.state import servers
from alertd.state.directory import StateDirectory
from alertd.state.store import Store, Transaction

# The stages of a run with --once.
_REGISTERING, _READING, _SUMMING, _DELIVERING, _MONITORING = range(5)
_NEVER = 1e9  # seconds


class Mailer(Work):
    """The mailer daemon's work: it reads the sources, and mails what they have to each address."""

    reads_journal = True

    _state_failure: StateFailureNotices | None = None  # outlives reloads
    _sources: Sequence[Source[Any]] = ()

    @staticmethod
    def has_work(config: Config) -> bool:
        incidental = ("journal", "process", "clean")  # which a config has for other reasons too
        return any(config.recipient or name.section not in incidental for name in config.sources)

    @staticmethod
    def uses(section: str) -> bool:
        return section != "cleaner"

    @asynccontextmanager
    async def jobs(self, config: Config) -> AsyncIterator[Sequence[Job]]:
        config = await servers.identified(config, self._store)
        store, routes, began = self._store, routing.routes(config), self._store.now()
        store.failures.clear()  # of jobs that may be gone
        directory = StateDirectory(config.state.directory)
        self._state_failure = self._state_failure or StateFailureNotices(directory)
        readers: list[Job] = []
        senders: list[Job] = []

        def wake() -> None:
            for job in senders:
                job.wake()

        def wake_after_batch() -> None:
            following.wake()
            wake()

        def has_read() -> bool:
            return all(job.last_success or job.outage for job in readers)

        step = IncidentsJob(config, routes, store, wake, has_read, once=self._once).step
        following = Job("incidents", step, incidents.INTERVAL, stage=_SUMMING)
        async with AsyncExitStack() as stack:
            self._sources = sources.of(config, stack.enter_context(opened(config)), store)
            summary_jobs = [
                SummaryJob(route, config, store, wake, has_read)
                for route in routes
                if route.gets_summaries
            ]
            keys = [*(each.key for each in self._sources), *(route.job for route in routes)]
            keys += [each.name for each in summary_jobs]
            stack.push_async_callback(store.release, *keys)
            for source in self._sources:
                reader = ReadingJob(source, store, routes, wake_after_batch)
                stack.push_async_callback(reader.close)
                readers.append(_reading(source, reader, store))
            for route in routes:
                sender = DeliveryJob(route, config, store, self._state_failure, wake)
                senders.append(_sending(sender, store))

            async def register() -> None:
                """Brings the state in line with the config.

                It is a job, since the daemon must also start on a full disk.
                """
                try:
                    await store.write("config", partial(_register, config, keys, began))
                finally:
                    wake()

            first = Job("config", register, _NEVER, stage=_REGISTERING)
            summing = [
                Job(s.name, Leased(s.name, store, s).step, summaries.INTERVAL, stage=_SUMMING)
                for s in summary_jobs
            ]
            monitors = self._monitors(config, readers + senders)
            yield [first, *readers, following, *summing, *senders, *monitors]

    def summary(self, config: Config) -> str:
        if (
            all(name.section in ("journal", "clean") for name in config.sources)
            and not config.process
        ):
            return (
                f"{'Mailing only failed units' if config.journal else 'Nothing to watch yet'}. "
                f"Run `alertd init --to ADDRESS`, or name a source in {config.path} and reload"
            )
        sorts = Counter(type(source) for source in self._sources if source.noun)
        *others, last = [sort.counted(count) for sort, count in sorts.items()] or ["nothing"]
        watched = f"{', '.join(others)} and {last}" if others else last
        return f"Watching {watched} for {plural(len(routing.routes(config)), 'address')}"

    async def check(self, config: Config, *, offline: bool) -> list[Finding]:
        with opened(config) as databases:
            every = sources.of(config, databases, self._store)
            findings = list(checking.check_config(config))
            if not offline:
                checks = [*map(sources.checked, every), check_delivery(config, send=False)]
                findings += chain(*await asyncio.gather(*checks))
        return findings

    def _monitors(self, config: Config, jobs: Sequence[Job]) -> Iterator[Job]:
        """Yields the jobs that only some configs need: server checks, heartbeat and metrics."""
        if servers.on_loopback(config):
            step = partial(servers.confirm, config, self._store)
            yield Job("servers", step, servers.INTERVAL, stage=_MONITORING)
        if config.mailer.heartbeat_url:
            from alertd.mailer.monitoring.heartbeat import Heartbeat

            interval = min(config.mailer.heartbeat_interval, 1)
            yield Job(
                "heartbeat", Heartbeat(config, self._store, jobs).step, interval, stage=_MONITORING
            )
        if config.mailer.metrics_file:
            from alertd.mailer.monitoring.metrics import INTERVAL, Metrics

            metrics = Metrics(config, self._store, self._sources, jobs)
            yield Job("metrics", metrics.step, INTERVAL, stage=_MONITORING)


def _reading(source: Source[Any], reader: ReadingJob[Any], store: Store) -> Job:
    """The daemon's job that runs a source's reader, under a lease."""
    return Job(
        source.job,
        Leased(source.key, store, reader).step,
        source.interval,
        deadline=DEADLINE,
        stage=_READING,
        details=reader.details,
        on_overrun=reader.note_overrun,
        if_overrun=source.if_silent,
    )


def _sending(sender: DeliveryJob, store: Store) -> Job:
    """The daemon's job that runs an address's sender, under a lease."""
    return Job(
        sender.name,
        Leased(sender.name, store, sender).step,
        delivery.INTERVAL,
        deadline=delivery.DEADLINE,
        stage=_DELIVERING,
        details=sender.details,
        on_overrun=sender.note_overrun,
    )


def _register(config: Config, keys: Sequence[str], now: float, tx: Transaction) -> None:
    """Brings the state in line with what has come into the config, and what has left it."""
    routes = routing.routes(config)
    handover.register(tx, routes, config.sources, now)
    summaries.register(tx, routes, now)
    conditions.forget_others(tx, [*keys, *map(reader_of, keys)], config.state, now)
