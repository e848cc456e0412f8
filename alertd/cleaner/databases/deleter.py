"""The interface through which the cleaner examines a table and deletes from it.

Each kind of database implements it in a module of its own.
"""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from alertd.cleaner.databases.foreign_keys import FORBIDDING
from alertd.cleaner.databases.walks import Walk
from alertd.config import schema
from alertd.databases.session import Session
from alertd.databases.tables import Table, Term
from alertd.databases.times import Range

# Archives rows that are given as lines of JSON. Once they are on disk, it returns their number.
SaveRows = Callable[[Iterable[str]], int]


@dataclass(frozen=True)
class Reference:
    """A foreign key that refers to the table that is being cleaned."""

    table: str  # the one that has the key
    forbids_delete: bool  # rather than cascading, or setting NULL or a default
    is_self_reference: bool  # the key is in the cleaned table itself
    # A subquery for the rows that refer to the row at hand. None if the login may not read them.
    rows: str | None

    @classmethod
    def of(
        cls, table: str, on_delete: str, is_self_reference: bool, rows: str | None
    ) -> "Reference":
        """The reference for a foreign key with this ON DELETE action, such as "CASCADE"."""
        return cls(
            table,
            forbids_delete=on_delete in FORBIDDING,
            is_self_reference=is_self_reference,
            rows=rows,
        )


@dataclass(frozen=True)
class Dependents:
    """The foreign keys, other tables and triggers that a delete from a table involves."""

    references: Sequence[Reference]
    reached: Sequence[str]  # the other tables that a delete changes, however indirectly
    triggers: Sequence[str]  # and rules, which could do anything
    circular: bool  # through other tables, a delete comes back to this one


@dataclass(frozen=True)
class Partition:
    """A partition whose upper bound is not past the cut-off, so that it may be dropped."""

    name: str
    parent: str
    maybe_unexpired: str  # SQL for its rows that its bounds do not prove expired; may be empty


class Deleter(ABC):
    """The cleaner's operations on one session, which each kind of database does in its own way."""

    sees_changes = False  # whether `present_rows` also leaves out the rows that are changed later

    def __init__(self, session: Session) -> None:
        self.session = session

    @abstractmethod
    def identity(self) -> object:
        """A value to compare, to tell whether two sessions reach the same database.

        It is the same for every way of reaching one database, its replicas included.
        """

    @abstractmethod
    def require_safe(self, table: Table, clean: schema.Clean) -> None:
        """Raises, with the fix, if deleting from the table would fail or do harm."""

    @abstractmethod
    def dependents(self, table: Table) -> Dependents:
        """The foreign keys, other tables and triggers that a delete from the table involves."""

    @abstractmethod
    def shares_rows(self, table: Table, watched: str) -> bool:
        """Whether the table or view that is named `watched` may show rows of `table`."""

    @abstractmethod
    def source_column(self, table: Table, watched: str, column: str) -> tuple[str, str] | None:
        """The column of `table` that the watched table or view shows as `column`.

        With its name comes SQL for the rows of `table` that the watch may show, which is empty if
        that is all of them. Returns None if `column` is not simply a column of `table`.
        """

    @abstractmethod
    def present_rows(self, table: Table) -> str:
        """SQL for the rows that the table has now, which leaves out those that are added later."""

    @abstractmethod
    def walk(self, table: Table, time: Term, ranges: Sequence[Range]) -> Walk:
        """The walk that takes a run through the table in slices.

        It covers only the `ranges` of the index on `time`, if there are any and that is quicker.
        Otherwise it covers all rows.
        """

    @abstractmethod
    def row_ids(self, table: Table, condition: str) -> list[str]:
        """An id for each row that meets the SQL condition, in the form that `among` takes."""

    @abstractmethod
    def among(self, table: Table, ids: Sequence[str]) -> str:
        """SQL for the rows that have these ids, which come from `row_ids`."""

    @abstractmethod
    def writing(self, table: Table, timeout: float) -> AbstractContextManager[None]:
        """A transaction for deleting from the table, which commits unless its block raises.

        A row that cannot go raises `Held`. `timeout` is in seconds.
        """

    @abstractmethod
    def delete(self, table: Table, condition: str, save: SaveRows | None) -> int:
        """Deletes the rows that meet the SQL condition, and returns how many they were.

        `save`, if given, gets the rows for the archive before their deletion can be committed.
        """

    def unlocked(self) -> str:
        """An SQL condition that leaves out most of the rows which other sessions have locked."""
        return "1 = 1"

    def reusable_row(self, table: Table) -> str | None:
        """SQL for the row whose key would be given out again if it were deleted, or None."""
        return None

    @abstractmethod
    def shrink_statement(self, table: Table) -> str:
        """The SQL statement that returns the room of deleted rows to the disk.

        It is empty if the file shrinks by itself.
        """

    def replica_lag(self) -> float:
        """The seconds by which the slowest replica is behind, or 0 if there is none."""
        return 0

    def is_slow_on_replicas(self, table: Table) -> bool:
        """Whether a delete may take a replica far longer than it takes the server."""
        return False

    def await_replicas(self, timeout: float) -> bool:
        """Waits up to `timeout` seconds for the replicas to catch up. Returns whether they have."""
        return True

    def expired_partitions(
        self, table: Table, time: Term, ranges: Sequence[Range]
    ) -> list[Partition]:
        """The partitions by `time` whose upper bound lies within the expired `ranges`."""
        return []

    def drop(self, partition: Partition, must_stay: str) -> bool:
        """Drops a partition unless a row of it meets the SQL `must_stay`. Returns whether it did.

        Raises `Held` if the partition cannot be locked soon.
        """
        raise NotImplementedError("only asked where `expired_partitions` finds some")


class KeyedDeleter(Deleter):
    """A `Deleter` for the databases that identify a row by its key: MySQL and SQLite."""

    @abstractmethod
    def key(self, table: Table) -> list[str]:
        """The columns that identify a row of the table, as they are written in SQL."""

    def row_ids(self, table: Table, condition: str) -> list[str]:
        key = ", ".join(self.key(table))
        rows = self.session.rows(f"SELECT {key} FROM {table.name} WHERE {condition}")
        return list(map(self.row_id, rows))

    def row_id(self, key: Sequence[Any]) -> str:
        """A row's id: the values of its key as an SQL tuple, such as `(1, 'a')`."""
        return f"({', '.join(map(self.session.value, key))})"


def json_line(names: Sequence[str], values: Sequence[object]) -> str:
    """One row as a line of JSON for the archive, from its columns' names and values.

    Bytes and infinities, which JSON lacks, are written as PostgreSQL writes them.
    """

    def plain(value: object) -> object:
        if isinstance(value, float) and math.isinf(value):
            return "Infinity" if value > 0 else "-Infinity"
        return f"\\x{value.hex()}" if isinstance(value, bytes) else value

    return json.dumps(dict(zip(names, map(plain, values), strict=True)), ensure_ascii=False)
