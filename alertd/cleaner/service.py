"""The cleaner as a daemon: a job for each table."""

import os
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager

from alertd.cleaner.chore import Chore
from alertd.cleaner.crew import Crew
from alertd.config import Config
from alertd.databases.pool import opened
from alertd.runtime.jobs import Job
from alertd.state.store import Store
from alertd.text import plural

_DEADLINE = 900.0  # seconds; a step may wait for the other tables' turns and rests


class Cleaner:
    def __init__(self, store: Store, *, once: bool, names: Iterable[str] = ()) -> None:
        self.chores: list[Chore] = []
        self._store = store
        self._once = once
        self._names = list(names)

    def summary(self, config: Config) -> str:
        if not config.clean:
            return f"Nothing to clean. To change that, add a [clean.NAME] to {config.path}"
        if busy := [chore.source for chore in self.chores if chore.sweep]:
            return f"Cleaning now: {', '.join(busy)}"
        return f"Keeping {plural(len(config.clean), 'table')} clean"

    @asynccontextmanager
    async def jobs(self, config: Config) -> AsyncIterator[Sequence[Job]]:
        # SQLite gives its journal the database's mode only after making it under this mask, and
        # in between the application could not open it. Files of alertd's own name their mode.
        os.umask(0o007)
        with opened(config) as databases:
            crew = Crew(config, databases, self._store)
            self.chores = [Chore(n, crew, once=self._once) for n in self._names or config.clean]
            try:
                yield [
                    Job(chore.source, chore.step, config.cleaner.interval, _DEADLINE)
                    for chore in self.chores
                ]
            finally:
                for chore in self.chores:
                    await chore.close()
