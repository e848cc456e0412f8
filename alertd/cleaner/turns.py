"""Taking turns: with other processes and hosts for a table, and among tables for a database."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable

from alertd.databases.pool import Database
from alertd.databases.session import Session
from alertd.state.directory import StateDirectory
from alertd.state.store import Store

LOCK = "cleaning"
_LONGEST_REST = 60.0


class CleaningLock:
    def __init__(self, directory: StateDirectory, store: Store) -> None:
        self._directory = directory
        self._store = store
        self._held: set[str] = set()

    async def acquire(self, key: str) -> bool:
        """False while another process here is cleaning, or another host is cleaning this table."""
        if not self._directory.acquire(LOCK):
            return False
        self._held.add(key)
        if await self._store.claim(key) is None:
            await self.release(key)
        return key in self._held

    async def release(self, key: str) -> None:
        if key in self._held:
            await self._store.release(key)
        self._held.discard(key)
        if not self._held:
            self._directory.release(LOCK)


class Throttle:
    """The tables of one database go in turn, and rest so that together they keep to `load`."""

    def __init__(self, load: float) -> None:
        self._load = load
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._rested_at: dict[str, float] = defaultdict(float)

    async def run(self, database: Database, work: Callable[[Session], None]) -> None:
        async with self._turns[database.name]:
            await asyncio.sleep(self._rested_at[database.name] - time.monotonic())
            began = time.monotonic()
            try:
                await database.run(work)
            finally:
                now = time.monotonic()
                rest = (now - began) * (1 / self._load - 1)
                self._rested_at[database.name] = now + min(rest, _LONGEST_REST)
