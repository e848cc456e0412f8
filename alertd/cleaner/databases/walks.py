"""Going through a table once, in slices of a chosen size.

A walk is a value: a slice that fails is simply asked for again, smaller.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from alertd.databases.session import Session


class Walk(Protocol):
    """What remains of a pass through a table, from which the next slice of rows is taken."""

    @property
    def scans(self) -> bool:
        """Whether the walk reads the whole table, rather than only some ranges of an index."""

    @property
    def progress(self) -> float | None:
        """The share of the walk that is done, from 0 to 1, or None if that is not known."""

    def slice(self, session: Session, rows: int) -> tuple[str, "Walk | None"]:
        """SQL for about the next `rows` rows, and the walk after them, which is None at the end."""


@dataclass(frozen=True)
class KeyWalk:
    """A walk through a table in the order of an index whose columns are unique together."""

    table: str
    columns: Sequence[str]
    stretches: Sequence[str] = ()  # conditions on the first column, in turn; none means all rows
    after: Sequence[str] = ()  # the columns' values in the last row that is done, as literals
    progress: float | None = None

    @property
    def scans(self) -> bool:
        return not self.stretches

    def slice(self, session: Session, rows: int) -> tuple[str, "KeyWalk | None"]:
        start = [self._compared_with(self.after, ">")] if self.after else []
        condition = " AND ".join([*start, *self.stretches[:1]]) or "1 = 1"
        columns = ", ".join(self.columns)
        last = session.rows(
            f"SELECT {columns} FROM {self.table} WHERE {condition}"
            f" ORDER BY {columns} LIMIT 1 OFFSET {rows - 1}"
        )
        if not last:
            rest = self.stretches[1:]
            if not rest:
                return condition, None
            return condition, replace(self, stretches=rest, after=())
        end = [session.value(value) for value in last[0]]
        # The tighter bounds come first, since SQLite takes the first that its index can use.
        return f"{self._compared_with(end, '<', '=')} AND {condition}", replace(self, after=end)

    def _compared_with(self, values: Sequence[str], sign: str, inclusive: str = "") -> str:
        """SQL for the rows whose key sorts before ("<") or after (">") these values.

        `inclusive` is "=" to take in the row with just these values. The comparison is spelt out
        column by column, so that every database uses the index for it.
        """
        *leading, (column, value) = zip(self.columns, values, strict=True)
        condition = f"{column} {sign}{inclusive} {value}"
        for column, value in reversed(leading):
            condition = f"{column} {sign}= {value} AND ({column} {sign} {value} OR {condition})"
        return condition


@dataclass(frozen=True)
class WholeTable:
    """A walk whose only slice is the whole table, for a table that has no key to go by."""

    scans: bool = True
    progress: float | None = None

    def slice(self, session: Session, rows: int) -> tuple[str, None]:
        return "1 = 1", None
