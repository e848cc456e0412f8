"""A table's time as a number that SQL can compare, in ways that its index can help with."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from alertd.databases.session import Session
from alertd.databases.tables import Table, Term
from alertd.databases.times import FLOOR, Form, Range, outside, unix_seconds_sql
from alertd.text import to_text

MILLION = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_END = datetime(2286, 1, 1, tzinfo=UTC)  # later times, such as 'infinity', count as none
_FIRST, _LAST = (int(time.timestamp()) * MILLION for time in (FLOOR, _END))


@dataclass(frozen=True)
class Timeline:
    term: Term
    form: Form
    # For text: whether it sorts as time does, give or take the T, and whether it has a zone.
    is_orderly: bool = True
    has_zone: bool = False

    @classmethod
    def of(cls, session: Session, table: Table, term: Term) -> "Timeline | None":
        form = session.times.form(table, term)
        if form != "text":
            return cls(term, form, has_zone=form in ("zoned", "number")) if form else None
        text = session.as_text(term.sql, "other", 100)
        order = f"ORDER BY {term.sql} DESC" if term.column and term.column.indexed else ""
        rows = session.rows(f"SELECT {text} FROM {table.name} {order} LIMIT 100")
        times = [to_text(value) for (value,) in rows if re.match(r"[1-9]\d{3}", to_text(value))]
        orderly = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[\d.,]+(Z| UTC|\+00(:?00)?| \+0000 UTC.*)?"
        return cls(
            term,
            form,
            is_orderly=bool(times) and all(re.fullmatch(orderly, time) for time in times),
            has_zone=bool(times) and all(re.search(r"[-+ZU]", time[11:]) for time in times),
        )

    def micros(self, session: Session, sql: str | None = None) -> str:
        """SQL for the time of a row, or NULL if it has none."""
        sql = sql or self.term.sql
        if self.form == "number":
            seconds = unix_seconds_sql(sql)
        elif self.form == "text":
            seconds = session.times.text_seconds(sql, 0, 0)
        else:
            seconds = session.times.seconds(sql, self.form)
        within = f"{seconds} BETWEEN {_FIRST // MILLION} AND {_LAST // MILLION}"
        return f"CASE WHEN {within} THEN {session.whole(f'{seconds} * {MILLION}')} END"

    def around(self, session: Session, low: int, high: int | None) -> str:
        """SQL that an index can use, for at least the rows from `low` to `high`."""
        sql = self.term.sql
        low, high = max(low - MILLION, _FIRST), min(high + MILLION if high else _LAST, _LAST)
        first, last = (_EPOCH + timedelta(microseconds=end) for end in (low, high))
        if self.form != "text":
            # A literal may be early: by the hours that a date lacks, or one that comes twice.
            last += timedelta(hours={"date": 24, "zoned": session.rounds_times}.get(self.form, 0))
            return _any([each.of(sql) for each in session.times.ranges(self.form, first, last)])
        if not self.is_orderly:
            return "1 = 1"
        day, next_day = f"{first:%Y-%m-%d}", f"{last + timedelta(days=1):%Y-%m-%d}"
        return _any(
            [
                f"{sql} >= '{day} {first:%H:%M:%S}' AND {sql} < '{day}T'",
                f"{sql} >= '{day}T{first:%H:%M:%S}' AND {sql} < '{next_day}'",
            ]
            if session.sorts_bytewise
            else [f"{sql} >= '{day}' AND {sql} < '{next_day}'"]
        )

    def undated(self, session: Session) -> str:
        """SQL that an index can use, for the rows without a time."""
        sql = self.term.sql
        if self.form != "text":
            places = outside(session.times.ranges(self.form, FLOOR, _END), sql)
        else:
            places = (
                outside([Range("'1970-01-03'", "'2286'")], sql) if self.is_orderly else ["1 = 1"]
            )
        return f"{_any(places)} AND {self.micros(session)} IS NULL"


def _any(conditions: list[str]) -> str:
    return f"({' OR '.join(conditions)})"
