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
    """A range of values between two SQL literals, from `low` up to but not including `high`."""

    low: str
    high: str

    def of(self, sql: str) -> str:
        """An SQL condition for whether the value of `sql` lies in the range."""
        return f"{sql} >= {self.low} AND {sql} < {self.high}"


def outside(ranges: Sequence[Range], sql: str) -> list[str]:
    """SQL conditions that together hold for every value outside some rising ranges.

    They are for NULL, for values before the ranges, for those between, and last for those after.
    """
    between = (Range(a.high, b.low).of(sql) for a, b in pairwise(ranges))
    return [f"{sql} IS NULL", f"{sql} < {ranges[0].low}", *between, f"{sql} >= {ranges[-1].high}"]


class Times(ABC):
    """Writes the SQL for comparing and converting times, in one database's dialect."""

    @abstractmethod
    def now(self) -> datetime:
        """The present time by the database's clock, in the zone of its session."""

    @abstractmethod
    def form(self, table: Table, time: Term) -> Form | None:
        """The form in which a column or expression holds its times.

        None if its type can hold none.
        """

    @abstractmethod
    def text_seconds(self, sql: str, naive_shift: float, date_shift: float) -> str:
        """SQL for the Unix time that a text gives, or NULL if it is no time.

        `naive_shift` seconds are added to a time without a zone, and `date_shift` to a bare date.
        """

    def ranges(self, form: Form, low: datetime, high: datetime) -> tuple[Range, ...]:
        """The ranges of a column's values that stand for the times from `low` to `high`.

        The form cannot be text. A number has a range for each unit of Unix time.
        """
        if form == "number":
            ends = max(int(low.timestamp()), UNIX_SECONDS[0]), int(high.timestamp())
            return tuple(Range(*(str(end * unit) for end in ends)) for unit in UNIX_UNITS)
        times = (time if form == "zoned" else time.replace(tzinfo=None) for time in (low, high))
        return (Range(*(self.literal(time, form) for time in times)),)

    def literal(self, time: datetime, form: Form) -> str:
        """An SQL literal for a time, to compare a zoned, naive or date column with.

        If it cannot be exact, it is earlier.
        """
        raise NotImplementedError("only asked where `form` finds a type of time")

    def late_literal(self, time: datetime, form: Form) -> str:
        """An SQL literal for a time, to compare a zoned, naive or date column with.

        If it cannot be exact, it is later.
        """
        return self.literal(time + timedelta(days=1) if form == "date" else time, form)

    def is_real(self, sql: str) -> str:
        """An SQL condition for whether a time column's value is a real date, unlike 2020-00-00.

        Empty if the database allows no other.
        """
        return ""

    def as_real(self, sql: str, form: Form) -> str:
        """SQL for a time column's value, or if that is no real date, for the next that is.

        The order is that of an index.
        """
        return sql

    def seconds(self, sql: str, form: Form) -> str:
        """SQL for the Unix time of a zoned, naive or date column.

        A value without a zone is read as if in UTC.
        """
        raise NotImplementedError("only asked where `form` finds a type of time")


def unix_seconds_sql(sql: str) -> str:
    """SQL for a Unix time in seconds, from a number in any unit of Unix time.

    The number's size shows its unit. It is NULL if none fits.
    """
    low, high = UNIX_SECONDS
    cases = (
        f"WHEN {sql} >= {low * unit} AND {sql} < {high * unit} THEN {sql} / {unit}.0"
        for unit in UNIX_UNITS
    )
    return f"CASE {' '.join(cases)} END"
