"""Times in SQL, in whatever form a table holds them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Literal, NamedTuple

from alertd.databases.tables import Table, Term
from alertd.times import UNIX_SECONDS, UNIX_UNITS

# "text" may be ISO 8601 or a Unix time, row by row.
Form = Literal["zoned", "naive", "date", "number", "text"]

# Earlier times are some language's zero: 0001-01-01, or 1970-01-01 in any zone.
FLOOR = datetime(1970, 1, 3, tzinfo=UTC)


class Range(NamedTuple):
    """SQL literals, from `low` up to but not including `high`."""

    low: str
    high: str

    def of(self, sql: str) -> str:
        return f"{sql} >= {self.low} AND {sql} < {self.high}"


def outside(ranges: Sequence[Range], sql: str) -> list[str]:
    """SQL for no value, and for those before, between and last after the rising ranges."""
    between = (Range(a.high, b.low).of(sql) for a, b in pairwise(ranges))
    return [f"{sql} IS NULL", f"{sql} < {ranges[0].low}", *between, f"{sql} >= {ranges[-1].high}"]


class Times(ABC):
    @abstractmethod
    def now(self) -> datetime:
        """By the database's clock, in the zone of its session."""

    @abstractmethod
    def form(self, table: Table, time: Term) -> Form | None: ...

    @abstractmethod
    def text_seconds(self, sql: str, naive_shift: float, date_shift: float) -> str:
        """SQL for the Unix time of any text, or NULL. What lacks a zone or a time is shifted."""

    def ranges(self, form: Form, low: datetime, high: datetime) -> tuple[Range, ...]:
        """Where such times lie in a column that is not text. A number has one for each unit."""
        if form == "number":
            ends = max(int(low.timestamp()), UNIX_SECONDS[0]), int(high.timestamp())
            return tuple(Range(*(str(end * unit) for end in ends)) for unit in UNIX_UNITS)
        times = (time if form == "zoned" else time.replace(tzinfo=None) for time in (low, high))
        return (Range(*(self.literal(time, form) for time in times)),)

    def literal(self, time: datetime, form: Form) -> str:
        """To compare a zoned, naive or date column with. If it cannot be exact, it is earlier."""
        raise NotImplementedError("only asked where `form` finds a type of time")

    def late_literal(self, time: datetime, form: Form) -> str:
        """The same, but if it cannot be exact, it is later."""
        return self.literal(time + timedelta(days=form == "date"), form)

    def is_real(self, sql: str) -> str:
        """SQL for a value of such a column that is a date. Empty if every one is."""
        return ""

    def as_real(self, sql: str, form: Form) -> str:
        """SQL for such a value, or if it is no date, for the next one in the order of an index."""
        return sql

    def seconds(self, sql: str, form: Form) -> str:
        """SQL for the Unix time of such a column. Without a zone, as if in UTC."""
        raise NotImplementedError("only asked where `form` finds a type of time")


def unix_seconds_sql(sql: str) -> str:
    low, high = UNIX_SECONDS
    cases = (
        f"WHEN {sql} >= {low * unit} AND {sql} < {high * unit} THEN {sql} / {unit}.0"
        for unit in UNIX_UNITS
    )
    return f"CASE {' '.join(cases)} END"
