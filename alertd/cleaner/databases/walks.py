"""Going through a table once, in slices of a chosen size.

A walk is a value: a slice that fails is simply asked for again, smaller.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from alertd.databases.session import Session


class Walk(Protocol):
    @property
    def scans(self) -> bool:
        """Whether it reads the whole table."""

    @property
    def progress(self) -> float | None: ...

    def slice(self, session: Session, rows: int) -> tuple[str, "Walk | None"]:
        """SQL for about so many rows, and the walk after them."""


@dataclass(frozen=True)
class KeyWalk:
    """In the order of an index whose columns are unique together."""

    table: str
    columns: Sequence[str]
    stretches: Sequence[str] = ()  # conditions on the first column, in turn; none means all rows
    after: Sequence[str] = ()
    progress: float | None = None

    @property
    def scans(self) -> bool:
        return not self.stretches

    def slice(self, session: Session, rows: int) -> tuple[str, "KeyWalk | None"]:
        start = [self._beyond(self.after, ">")] if self.after else []
        condition = " AND ".join([*start, *self.stretches[:1]]) or "1 = 1"
        columns = ", ".join(self.columns)
        last = session.rows(
            f"SELECT {columns} FROM {self.table} WHERE {condition}"
            f" ORDER BY {columns} LIMIT 1 OFFSET {rows - 1}"
        )
        if not last:
            rest = self.stretches[1:]
            return condition, replace(self, stretches=rest, after=()) if rest else None
        end = [session.value(value) for value in last[0]]
        # The tighter bounds come first, since SQLite takes the first that its index can use.
        return f"{self._beyond(end, '<', '=')} AND {condition}", replace(self, after=end)

    def _beyond(self, values: Sequence[str], sign: str, inclusive: str = "") -> str:
        """A comparison of rows, spelt out so that every database uses the index for it."""
        *leading, (column, value) = zip(self.columns, values, strict=True)
        condition = f"{column} {sign}{inclusive} {value}"
        for column, value in reversed(leading):
            condition = f"{column} {sign}= {value} AND ({column} {sign} {value} OR {condition})"
        return condition


@dataclass(frozen=True)
class WholeTable:
    """For a table that has nothing to be walked by."""

    scans: bool = True
    progress: float | None = None

    def slice(self, session: Session, rows: int) -> tuple[str, None]:
        return "1 = 1", None
