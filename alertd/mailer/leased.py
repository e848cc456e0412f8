"""A job that only one host does at a time."""

from typing import Protocol

from alertd.errors import Outage
from alertd.state.store import LeaseLost, Store

_STANDBY = 1.0  # seconds


class Stepper(Protocol):
    """A job that works in steps, and so can be run under a lease."""

    async def step(self) -> float | None:
        """Does one step. Returns the seconds until the next, or None to keep to the interval."""

    def forget(self) -> None:
        """Drops what the job remembers of the state, since another host may have changed that."""


class Leased:
    """A wrapper that runs a job's steps only while this host has the job's lease."""

    def __init__(self, key: str, store: Store, job: Stepper) -> None:
        self._key = key
        self._store = store
        self._job = job
        self._epoch: int | None = None

    async def step(self) -> float | None:
        """Does one step of the job, or stands by if another host has it.

        Returns the wait after it.
        """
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
