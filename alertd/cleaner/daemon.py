"""The cleaner as a daemon: a job for each table."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from itertools import chain

from alertd.cleaner import plan, schedule
from alertd.cleaner.archive import Archive
from alertd.cleaner.job import CleanJob
from alertd.cleaner.turns import CleaningLock, Throttle
from alertd.config import Config
from alertd.databases.diagnosis import diagnose
from alertd.databases.pool import Database, opened
from alertd.display import clock_time, plural
from alertd.errors import AlertdError
from alertd.findings import Finding
from alertd.model import SourceName
from alertd.runtime.jobs import Job
from alertd.runtime.work import Report, Work
from alertd.state import cleanings, servers
from alertd.state.directory import StateDirectory

_DEADLINE = 900.0  # seconds; a step may wait for the other tables' turns and rests
_SIGN_OF_LIFE = 90.0  # seconds within which a run that is alive has recorded its progress


class Cleaner(Work):
    timer = "alertd-cleaner.timer"
    when_stopped = "It cleans when `alertd clean` or `alertd run cleaner` is run"

    tables: Sequence[CleanJob] = ()

    @staticmethod
    def has_work(config: Config) -> bool:
        return bool(config.clean)

    @asynccontextmanager
    async def jobs(self, config: Config) -> AsyncIterator[Sequence[Job]]:
        # SQLite gives its journal the database's mode only after making it under this mask, and
        # in between the application could not open it. Files of alertd's own name their mode.
        os.umask(0o007)
        config = await servers.told_apart(config, self._store)
        lock = CleaningLock(StateDirectory(config.state.directory), self._store)
        throttle = Throttle(config.cleaner.load)
        with opened(config) as databases:
            self.tables = [
                CleanJob(name, config, databases, self._store, lock, throttle, once=self._once)
                for name in config.clean
            ]
            try:
                yield [
                    Job(
                        t.source,
                        t.step,
                        config.cleaner.interval,
                        _DEADLINE,
                        on_overrun=t.note_failure,
                    )
                    for t in self.tables
                ]
            finally:
                for table in self.tables:
                    await table.close()

    def summary(self, config: Config) -> str:
        if not config.clean:
            return f"Nothing to clean. To change that, add a [clean.NAME] to {config.path}"
        if busy := [table.source for table in self.tables if table.sweep]:
            return f"Cleaning now: {', '.join(busy)}"
        return f"Keeping {plural(len(config.clean), 'table')} clean"

    async def check(self, config: Config, *, offline: bool) -> list[Finding]:
        with opened(config) as databases:
            checks = (self._check(name, config, databases) for name in config.clean if not offline)
            return [*chain(*await asyncio.gather(*checks))]

    async def status(self, config: Config, daemon: Report, jobs: Mapping[str, Report]) -> Report:
        config = servers.as_known(config)
        items, now, is_running = [], time.time(), daemon["state"] == "running"
        for name, clean in config.clean.items():
            key = config.key_of(source := SourceName.of("clean", name))
            last = (
                await self._store.read(partial(cleanings.latest, name=key)) or cleanings.Cleaning()
            )
            state = "ok" if last.ended else "interrupted" if last.began else "-"
            if last.began and not last.ended and now - last.updated < _SIGN_OF_LIFE:
                state = "waiting" if last.waiting else "cleaning"
            due = max(schedule.due(last, clean, config.cleaner, now, now), now)
            retry = last.error and jobs.get(source, {}).get("next_run")
            items.append(
                {
                    "name": source,
                    "key": key,
                    "state": state,
                    "error": last.error or None,
                    "last_run": last.began,
                    "next_run": retry or due if is_running else daemon["next_run"],
                    "outcome": last.outcome() if last.began else "",
                    **{
                        each: getattr(last, each)
                        for each in ("deleted", "dropped", "kept", "waiting")
                    },
                }
            )
        if items and is_running:  # its jobs only say when they will look again
            daemon["next_run"] = min(item["next_run"] for item in items)
        return {"tables": items}

    async def _check(
        self, name: str, config: Config, databases: Mapping[str, Database]
    ) -> list[Finding]:
        source, clean = SourceName.of("clean", name), config.clean[name]
        try:
            planned = await plan.make(name, config, databases, self._store)
            if clean.archive:
                Archive(clean.archive, name, 0).inspect()
        except AlertdError as error:
            return [diagnose(error, source, clean.database_name)]
        before = f"{planned.expiry.time.name} before {clock_time(planned.cutoff.moment)}"
        return [Finding(source, "ok", f"would delete from {clean.table} the rows with {before}")]
