"""What the cleaner asks of a connection. Each database answers in a module of its own."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from alertd.cleaner.databases.foreign_keys import HOLDING
from alertd.cleaner.databases.walks import Walk
from alertd.config import schema
from alertd.databases.session import Session
from alertd.databases.tables import Table, Term
from alertd.databases.times import Range

# Takes rows as lines of JSON, and returns how many they were once they are safe.
Keep = Callable[[Iterable[str]], int]


@dataclass(frozen=True)
class Reference:
    """A foreign key to the table."""

    table: str
    holds: bool  # it forbids a delete, rather than following it
    is_own: bool  # from the table itself
    rows: str | None  # a query for those that refer to the row at hand; None if it may not look

    @classmethod
    def of(cls, table: str, on_delete: str, is_own: bool, rows: str | None) -> "Reference":
        return cls(table, on_delete in HOLDING, is_own, rows)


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


class Deleter(ABC):
    sees_changes = False  # `present_rows` also leaves out the rows that are changed later

    def __init__(self, session: Session) -> None:
        self.session = session

    @abstractmethod
    def identity(self) -> object:
        """The same for every way of reaching one database, its replicas included."""

    @abstractmethod
    def require_safe(self, table: Table, clean: schema.Clean) -> None:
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
    def delete(self, table: Table, condition: str, keep: Keep | None) -> int:
        """`keep` gets the rows before their deletion can last."""

    def unlocked(self) -> str:
        """SQL that leaves out most rows which others have locked."""
        return "1 = 1"

    def reusable_row(self, table: Table) -> str | None:
        """SQL for the row whose key would be given out again if it were deleted."""
        return None

    @abstractmethod
    def shrink_statement(self, table: Table) -> str:
        """The statement that gives the room of deleted rows back. Empty if that takes none."""

    def replica_lag(self) -> float:
        return 0

    def strains_replicas(self, table: Table) -> bool:
        """Whether a delete may take a replica far longer than it takes the server."""
        return False

    def await_replicas(self, patience: float) -> bool:
        """Whether they have caught up within so many seconds."""
        return True

    def expired_partitions(
        self, table: Table, time: Term, ranges: Sequence[Range]
    ) -> list[Partition]:
        return []

    def drop(self, partition: Partition, must_stay: str) -> bool:
        """Drops it, unless it has such rows. Raises `Held` if it cannot be locked soon."""
        raise NotImplementedError("only asked where `expired_partitions` finds some")


class KeyedDeleter(Deleter):
    """For databases that name a row by its key."""

    @abstractmethod
    def key(self, table: Table) -> list[str]: ...

    def row_ids(self, table: Table, condition: str) -> list[str]:
        key = ", ".join(self.key(table))
        rows = self.session.rows(f"SELECT {key} FROM {table.name} WHERE {condition}")
        return list(map(self.row_id, rows))

    def row_id(self, key: Sequence[Any]) -> str:
        return f"({', '.join(map(self.session.value, key))})"


def json_line(names: Sequence[str], values: Sequence[object]) -> str:
    """What JSON lacks is written as PostgreSQL writes it."""

    def plain(value: object) -> object:
        if isinstance(value, float) and math.isinf(value):
            return "Infinity" if value > 0 else "-Infinity"
        return f"\\x{value.hex()}" if isinstance(value, bytes) else value

    return json.dumps(dict(zip(names, map(plain, values), strict=True)), ensure_ascii=False)
