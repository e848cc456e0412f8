"""Times in SQL, in whatever form a table holds them."""

from abc import ABC, abstractmethod
from datetime import UTC, datetime
from typing import Literal

from alertd.databases.tables import Table, Term

# "text" may be ISO 8601 or a Unix time, row by row.
Form = Literal["zoned", "naive", "date", "number", "text"]

# Earlier times are some language's zero: 0001-01-01, or 1970-01-01 in any zone.
FLOOR = datetime(1970, 1, 3, tzinfo=UTC)


class Times(ABC):
    @abstractmethod
    def now(self) -> datetime:
        """By the database's clock, in the zone of its session."""

    @abstractmethod
    def form(self, table: Table, time: Term) -> Form | None: ...

    @abstractmethod
    def text_seconds(self, sql: str, naive_shift: float, date_shift: float) -> str:
        """SQL for the Unix time of any text, or NULL. What lacks a zone or a time is shifted."""

    def literal(self, time: datetime, form: Form) -> str:
        """To compare a zoned, naive or date column with. If it cannot be exact, it is earlier."""
        raise NotImplementedError("only asked where `form` finds a type of time")

    def is_real(self, sql: str) -> str:
        """SQL for a value of such a column that is a date. Empty if every one is."""
        return ""

    def seconds(self, sql: str, form: Form) -> str:
        """SQL for the Unix time of such a column. Without a zone, as if in UTC."""
        raise NotImplementedError("only asked where `form` finds a type of time")
