"""The cleaner as a daemon: a job for each table."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from itertools import chain

from alertd.cleaner import plan
from alertd.cleaner.archive import Archive
from alertd.cleaner.job import CleanJob
from alertd.cleaner.lock import CleaningLock
from alertd.cleaner.throttle import Throttle
from alertd.config import Config
from alertd.databases.diagnosis import diagnose
from alertd.databases.pool import Database, opened
from alertd.display import clock_time, plural
from alertd.errors import AlertdError
from alertd.findings import Finding
from alertd.model import SourceName
from alertd.runtime.jobs import Job
from alertd.runtime.work import Work
from alertd.state import servers
from alertd.state.directory import StateDirectory

_DEADLINE = 900.0  # seconds; a step may wait for the other tables' transactions and rests
_SECTIONS = ("clean", "cleaner", "database", "watch", "state")


class Cleaner(Work):
    """The daemon that deletes expired rows, with one job for each `[clean.NAME]`."""

    timer = "alertd-cleaner.timer"
    when_stopped = "It cleans when `alertd clean` or `alertd run cleaner` is run"

    tables: Sequence[CleanJob] = ()

    @staticmethod
    def has_work(config: Config) -> bool:
        return bool(config.clean)

    @staticmethod
    def uses(section: str) -> bool:
        """Whether a change to this config section, such as "clean.logs", affects cleaning."""
        return section.partition(".")[0] in _SECTIONS

    @asynccontextmanager
    async def jobs(self, config: Config) -> AsyncIterator[Sequence[Job]]:
        """Opens the databases and yields a job for each table. On exit, saves unfinished runs."""
        # SQLite gives its journal the database's mode only after making it under this mask, and
        # in between the application could not open it. Files of alertd's own name their mode.
        os.umask(0o007)
        config = await servers.identified(config, self._store)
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
                        table.source,
                        table.step,
                        config.cleaner.interval,
                        _DEADLINE,
                        on_overrun=table.note_failure,
                    )
                    for table in self.tables
                ]
            finally:
                for table in self.tables:
                    await table.close()

    def summary(self, config: Config) -> str:
        """The daemon's status sentence: which tables it is cleaning now, or how many it has."""
        if not config.clean:
            return f"Nothing to clean. To change that, add a [clean.NAME] to {config.path}"
        if busy := [table.source for table in self.tables if table.run]:
            return f"Cleaning now: {', '.join(busy)}"
        return f"Keeping {plural(len(config.clean), 'table')} clean"

    async def check(self, config: Config, *, offline: bool) -> list[Finding]:
        """What `alertd check` says of each table that is to be cleaned. Nothing if `offline`."""
        with opened(config) as databases:
            names = [] if offline else list(config.clean)
            checks = (self._check(name, config, databases) for name in names)
            return [*chain(*await asyncio.gather(*checks))]

    async def _check(
        self, name: str, config: Config, databases: Mapping[str, Database]
    ) -> list[Finding]:
        """Plans a run for one `[clean.NAME]`, and reports what it would delete or why it cannot."""
        source, clean = SourceName.of("clean", name), config.clean[name]
        try:
            planned = await plan.make(name, config, databases, self._store)
            if clean.archive:
                Archive(clean.archive, name, 0).require_writable()
        except AlertdError as error:
            return [diagnose(error, source, clean.database_name)]
        before = f"{planned.expiry.time.name} before {clock_time(planned.cutoff.moment)}"
        return [Finding(source, "ok", f"would delete from {clean.table} the rows with {before}")]
