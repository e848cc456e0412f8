"""What the cleaner asks of a connection. Each database answers in a module of its own."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from alertd.databases.session import Session
from alertd.databases.tables import Table, Term
from alertd.databases.walks import Range, Walk

# How a time is held. "text" may be ISO 8601 or a Unix time, row by row.
Form = Literal["zoned", "naive", "date", "number", "text"]


@dataclass(frozen=True)
class Reference:
    """A foreign key to the table."""

    table: str
    effect: Literal["holds", "deletes", "changes"]
    is_own: bool  # from the table itself
    rows: str | None  # a query for those that refer to the row at hand; None if it may not look


@dataclass(frozen=True)
class Dependents:
    references: Sequence[Reference]
    reached: Sequence[str]  # the other tables that a delete changes, however indirectly
    triggers: Sequence[str]  # and rules, which could do anything
    circular: bool  # through other tables, a delete comes back to this one


@dataclass(frozen=True)
class Partition:
    name: str
    parent: str
    doubtful: str  # SQL for its rows that its bounds do not prove expired; may be empty


class Eraser(ABC):
    def __init__(self, session: Session) -> None:
        self.session = session

    @abstractmethod
    def identity(self) -> object:
        """The same for every way of reaching one database, its replicas included."""

    @abstractmethod
    def now(self) -> datetime: ...

    @abstractmethod
    def form(self, table: Table, time: Term) -> Form | None: ...

    @abstractmethod
    def text_seconds(self, sql: str, naive_shift: float, date_shift: float) -> str:
        """SQL for the Unix time of any text, or NULL. What lacks a zone or a time is shifted."""

    @abstractmethod
    def vet(self, table: Table, *, archiving: bool) -> None:
        """Raises, with the fix, if deleting from the table would fail or do harm."""

    @abstractmethod
    def dependents(self, table: Table) -> Dependents: ...

    @abstractmethod
    def shares_rows(self, table: Table, watched: str) -> bool:
        """Whether the table or view of that name shows rows of `table`."""

    @abstractmethod
    def lineage(self, table: Table, watched: str, column: str) -> tuple[str, str] | None:
        """The column of `table` that a watched one shows, and SQL for the rows that it may show.

        None if it is not simply one of its columns.
        """

    @abstractmethod
    def present_rows(self, table: Table) -> str:
        """SQL for the rows that are there now, and none that come later."""

    @abstractmethod
    def walk(self, table: Table, time: Term, ranges: Sequence[Range]) -> Walk:
        """Over the ranges of the time's index, if there are any and that is quicker, else all."""

    @abstractmethod
    def row_ids(self, table: Table, condition: str) -> list[str]: ...

    @abstractmethod
    def among(self, table: Table, ids: Sequence[str]) -> str: ...

    @abstractmethod
    def writing(self, table: Table, timeout: float) -> AbstractContextManager[None]:
        """A transaction that commits unless it raises. A row that cannot go raises `Held`."""

    @abstractmethod
    def delete(self, table: Table, condition: str) -> int: ...

    @abstractmethod
    def delete_as_json(self, table: Table, condition: str) -> Generator[str, None, None]:
        """Yields each row that it deletes, as one line."""

    def time_literal(self, time: datetime, form: Form) -> str:
        raise NotImplementedError("only asked where `form` finds a type of time")

    def seconds(self, sql: str, form: Form) -> str:
        """SQL for the Unix time of a zoned, naive or date value. Without a zone, as if in UTC."""
        raise NotImplementedError("only asked where `form` finds a type of time")

    def unlocked(self) -> str:
        """SQL that leaves out most rows which others have locked."""
        return "1 = 1"

    def reusable_row(self, table: Table) -> str | None:
        """SQL for the row whose key would be given out again if it were deleted."""
        return None

    def replica_lag(self) -> float:
        return 0

    def expired_partitions(
        self, table: Table, time: Term, ranges: Sequence[Range]
    ) -> list[Partition]:
        return []

    def drop(self, partition: Partition, must_stay: str) -> bool:
        """Drops it, unless it has such rows. Raises `Held` if it cannot be locked soon."""
        raise NotImplementedError("only asked where `expired_partitions` finds some")

    def _one(self, sql: str) -> Any:
        return self.session.rows(sql)[0][0]
