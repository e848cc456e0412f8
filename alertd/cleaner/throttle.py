"""Resting between transactions, so that cleaning keeps to the `load` of `[cleaner]`."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable

from alertd.databases.pool import Database
from alertd.databases.session import Session

_LONGEST_REST = 60.0  # seconds


class Throttle:
    """Runs one piece of work at a time on each database, with rests between them.

    `load` is the share of the time that all tables of a database together spend working.
    """

    def __init__(self, load: float) -> None:
        self._load = load
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._rested_at: dict[str, float] = defaultdict(float)

    async def run(self, database: Database, work: Callable[[Session], None]) -> None:
        """Runs `work` on the database, once the work before it and its rest are over."""
        async with self._locks[database.name]:
            await asyncio.sleep(self._rested_at[database.name] - time.monotonic())
            began = time.monotonic()
            try:
                await database.run(work)
            finally:
                now = time.monotonic()
                rest = (now - began) * (1 / self._load - 1)
                self._rested_at[database.name] = now + min(rest, _LONGEST_REST)
