"""What a place for the state has to offer."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

from alertd.errors import Outage

T = TypeVar("T")


class StateError(Outage):
    """The state cannot be read or written. What the operation meant to do has not been done."""


class LeaseLost(Outage):
    """Another host has the job now, so the write has been refused."""


class Transaction(Protocol):
    def execute(self, sql: str, *parameters: object) -> list[Any]:
        """Runs a statement with `?` for its parameters, and returns its rows."""

    def execute_many(self, sql: str, parameters: Iterable[Sequence[object]]) -> None: ...


class Store(Protocol):
    failures: dict[str | None, StateError]  # of each job whose last write failed

    def now(self) -> float:
        """The time, by a clock that all who use this store share."""

    def uptime(self) -> float | None:
        """A clock that cannot be set, if all who use this store share one."""

    async def claim(self, job: str) -> int | None:
        """To be called before each step. The lease's epoch, or None while another host has it."""

    def report(self, job: str, outage: str | None) -> None:
        """How its last step went, for the other hosts to see."""

    async def release(self, *jobs: str) -> None: ...

    async def read(self, operation: Callable[[Transaction], T]) -> T: ...

    async def write(self, job: str | None, operation: Callable[[Transaction], T]) -> T:
        """One durable transaction, under the job's lease. It may commit even if cancelled."""

    def inspect(self) -> None:
        """Raises what opening the state would, and changes nothing."""

    def close(self) -> None: ...
