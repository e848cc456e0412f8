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
    """One open transaction on the state, in which SQL can be run."""

    def execute(self, sql: str, *parameters: object) -> list[Any]:
        """Runs a statement with `?` for its parameters, and returns its rows."""

    def execute_many(self, sql: str, parameters: Iterable[Sequence[object]]) -> None:
        """Runs a statement once for each sequence of parameters."""


class Store(Protocol):
    """A place where the state is kept: it runs transactions, and has the leases and the clock."""

    failures: dict[str | None, StateError]  # of each job whose last write failed

    def now(self) -> float:
        """The time, by a clock that all who use this store share."""

    def uptime(self) -> float | None:
        """The seconds on a clock that cannot be set, or None if the store's users share none."""

    async def claim(self, job: str) -> int | None:
        """Asks for a job's lease, and returns its epoch, or None while another host has it.

        It is to be called before each step.
        """

    def report(self, job: str, outage: str | None) -> None:
        """Notes the outage of a job's last step, or None if it worked, for other hosts to see."""

    async def release(self, *jobs: str) -> None:
        """Gives up the leases of some jobs."""

    async def read(self, operation: Callable[[Transaction], T]) -> T:
        """Runs an operation that only reads in one transaction, and returns its result."""

    async def write(self, job: str | None, operation: Callable[[Transaction], T]) -> T:
        """Runs an operation in one durable transaction under a job's lease, and gives its result.

        It may commit even if it is cancelled.
        """

    def inspect(self) -> None:
        """Raises what opening the state would, and changes nothing."""

    def close(self) -> None: ...
