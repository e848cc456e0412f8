"""What all tables of one process share: the right to clean, and each database's time."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Mapping

from alertd.cleaner import plan
from alertd.cleaner.guards import Guards
from alertd.config import Config
from alertd.databases.pool import Database
from alertd.databases.session import Session
from alertd.state.directory import StateDirectory
from alertd.state.store import Store

_LEASE = "cleaning"
_LONGEST_REST = 60.0


class Crew:
    def __init__(self, config: Config, databases: Mapping[str, Database], store: Store) -> None:
        self.config = config
        self.store = store
        self._databases = databases
        self._guards = Guards(config, databases, store)
        self._directory = StateDirectory(config.state.directory)
        self._at_work: set[str] = set()
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._rested_at: dict[str, float] = defaultdict(float)

    def database(self, name: str) -> Database:
        return self._databases[self.config.clean[name].database_name]

    async def plan(self, name: str) -> plan.Plan:
        return await plan.make(self.config.clean[name], self.database(name), self._guards)

    async def clock_in(self, key: str) -> bool:
        """False while another process here is cleaning, or another host is cleaning this table."""
        if not self._directory.acquire(_LEASE):
            return False
        self._at_work.add(key)
        if await self.store.claim(key) is None:
            await self.clock_out(key)
        return key in self._at_work

    async def clock_out(self, key: str) -> None:
        if key in self._at_work:
            await self.store.release(key)
        self._at_work.discard(key)
        if not self._at_work:
            self._directory.release(_LEASE)

    async def take_turn(self, name: str, work: Callable[[Session], None]) -> None:
        """Tables of one database go in turn, and rest so that together they keep to `load`."""
        database = self.database(name)
        async with self._turns[database.name]:
            await asyncio.sleep(self._rested_at[database.name] - time.monotonic())
            began = time.monotonic()
            try:
                await database.run(work)
            finally:
                now = time.monotonic()
                rest = (now - began) * (1 / self.config.cleaner.load - 1)
                self._rested_at[database.name] = now + min(rest, _LONGEST_REST)
