"""A job that only one host does at a time."""

from typing import Protocol

from alertd.errors import Outage
from alertd.state.store import LeaseLost, Store

_STANDBY = 1.0  # seconds


class Stepper(Protocol):
    async def step(self) -> float | None: ...

    def forget(self) -> None:
        """Drops what it remembers of the state, since another host may have changed that."""


class Leased:
    def __init__(self, key: str, store: Store, job: Stepper) -> None:
        self._key = key
        self._store = store
        self._job = job
        self._epoch: int | None = None

    async def step(self) -> float | None:
        if (epoch := await self._store.claim(self._key)) is None:
            return _STANDBY
        if epoch != self._epoch:
            self._epoch = epoch
            self._job.forget()
        try:
            delay = await self._job.step()
        except LeaseLost:
            return _STANDBY
        except Outage as outage:
            self._store.report(self._key, str(outage))
            raise
        self._store.report(self._key, None)
        return delay
