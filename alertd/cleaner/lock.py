"""The lock that keeps other processes and hosts from cleaning at the same time."""

from alertd.state.directory import StateDirectory
from alertd.state.store import Store

LOCK = "cleaning"  # its name in the state directory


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
