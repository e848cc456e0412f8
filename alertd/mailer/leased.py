"""A job that only one host does at a time."""

from collections.abc import Callable
from typing import Protocol

from alertd.errors import Outage
from alertd.state.store import LeaseLost, Store

_STANDBY = 1.0  # seconds


class Stepper(Protocol):
    async def step(self) -> float | None: ...


class Leased:
    def __init__(self, key: str, store: Store, make: Callable[[], Stepper]) -> None:
        self._key = key
        self._store = store
        self._make = make
        self._term: tuple[int, Stepper] | None = None

    async def step(self) -> float | None:
        if (epoch := await self._store.claim(self._key)) is None:
            return _STANDBY
        if not self._term or self._term[0] != epoch:
            self._term = epoch, self._make()  # what it remembered from an earlier term is stale
        try:
            delay = await self._term[1].step()
        except LeaseLost:
            return _STANDBY
        except Outage as outage:
            self._store.report(self._key, str(outage))
            raise
        self._store.report(self._key, None)
        return delay
