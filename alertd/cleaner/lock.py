"""The lock that keeps other processes and hosts from cleaning at the same time."""

from alertd.state.directory import StateDirectory
from alertd.state.store import Store

LOCK = "cleaning"  # its name in the state directory


class CleaningLock:
    """The lock that lets one process on a host clean at a time, and one host for each table.

    It is a lock in the state directory, together with a lease in the state for each table.
    """

    def __init__(self, directory: StateDirectory, store: Store) -> None:
        self._directory = directory
        self._store = store
        self._held: set[str] = set()

    async def acquire(self, key: str) -> bool:
        """Tries to lock the table that the state calls `key`, and returns whether it could.

        It cannot while another process here is cleaning, or another host is cleaning this table.
        """
        if not self._directory.acquire(LOCK):
            return False
        self._held.add(key)
        if await self._store.claim(key) is None:
            await self.release(key)
        return key in self._held

    async def release(self, key: str) -> None:
        """Gives up one table's lease, and this host's lock too if no other table is held."""
        if key in self._held:
            await self._store.release(key)
        self._held.discard(key)
        if not self._held:
            self._directory.release(LOCK)
