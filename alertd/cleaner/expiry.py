"""Which column holds a row's age, and the SQL that says whether it has expired."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from alertd.cleaner.cutoff import Cutoff
from alertd.databases.errors import Unsafe
from alertd.databases.session import Session
from alertd.databases.tables import Column, Table, Term
from alertd.databases.times import FLOOR, Form, Range, outside, unix_seconds_sql
from alertd.display import clip, one_line, to_text
from alertd.tables import column_guessing
from alertd.times import UNIX_SECONDS, instant, strict_seconds

# Times that all lie before this one count from another epoch, such as Apple's.
_RECENT = datetime(1999, 12, 1, tzinfo=UTC).timestamp()
_LAST_UNIX_TIME = datetime.fromtimestamp(UNIX_SECONDS[1], UTC)
_FUTURE = 3 * 365 * 86400  # seconds; further ahead, it is a date such as 2026013112
_SAMPLE = 1000


@dataclass(frozen=True)
class Expiry:
    """A table's time, with the SQL conditions that say which rows are expired or undated."""

    time: Term
    form: Form
    expired: str  # SQL for the rows from before the cut-off
    undated: str  # SQL for the rows that have no usable time
    seconds: str  # SQL for the Unix time of a row that has one, for showing it
    # Where an index on the time has the expired rows. Empty if such an index is of no use.
    ranges: tuple[Range, ...]
    undated_in_index: str  # SQL for the undated rows that such an index can find


def find_time(
    session: Session, table: Table, written: str | None, now: datetime
) -> tuple[Term, Form]:
    """The column or expression that holds a row's time, and the form in which it is stored.

    `written` is the config's `time`; without it, the column is recognised. Raises `Unsafe` if there
    is no clear choice, or if the values are no times.
    """
    time = session.term(table, "time", written) if written else _recognise_time(session, table, now)
    form = session.times.form(table, time)
    if form is None:
        raise Unsafe(f"{time.name} is no time, number or text", "Set `time` to a column that is.")
    if form in ("number", "text") and (odd := _non_times(_sample(session, table, time), now)):
        raise Unsafe(
            f"{time.name} holds values such as {clip(one_line(to_text(odd[0])), 40)}, which are "
            "neither plausible Unix times nor ISO 8601",
            "Set `time` to another column, or to an SQL expression that converts it.",
        )
    return time, form


def expiry(session: Session, time: Term, form: Form, cutoff: Cutoff) -> Expiry:
    """Builds the SQL conditions that compare a row's `time`, stored in `form`, with the cut-off."""
    sql, limit = time.sql, cutoff.moment.timestamp()
    if form == "text":
        # A date stands for its last moment, so that it expires when `cutoff.day` has passed it.
        naive, date = limit - instant(cutoff.without_zone), limit - instant(cutoff.day)
        latest = session.times.text_seconds(sql, naive, date)
        shown = session.times.text_seconds(sql, 0, 0)
        # Whatever its zone, an expired time begins with an earlier date than this.
        young = f"'{cutoff.moment + timedelta(days=2):%Y-%m-%d}'"
        floor = FLOOR.timestamp() + 2 * 86400  # beyond any shift
        return Expiry(
            time,
            form,
            expired=f"{latest} BETWEEN {floor} AND {limit - 1e-6}",
            undated=f"({latest} >= {floor}) IS NOT TRUE",
            seconds=shown,
            ranges=(Range("''", young),),
            undated_in_index=f"{sql} IS NULL OR {sql} >= '9999-13'",
        )
    end = {"naive": cutoff.without_zone, "date": cutoff.day}.get(form, cutoff.moment)
    ranges = session.times.ranges(form, FLOOR, end)
    if form == "number":
        undated = outside(session.times.ranges(form, FLOOR, _LAST_UNIX_TIME), sql)
        seconds, real = unix_seconds_sql(sql), ""
    else:
        undated = outside(ranges, sql)[:-1]  # what lies after them is young
        seconds, real = session.times.seconds(sql, form), session.times.is_real(sql)
    expired = " OR ".join(each.of(sql) for each in ranges)
    undated_in_index = " OR ".join(undated)
    if real:
        expired += f" AND {real}"
        undated = [*undated, f"NOT {real}"]
    return Expiry(
        time,
        form,
        expired=f"({expired})",
        undated=f"({' OR '.join(undated)})",
        seconds=seconds,
        ranges=ranges,
        undated_in_index=undated_in_index,
    )


def _recognise_time(session: Session, table: Table, now: datetime) -> Term:
    """The table's only time column, provided that it is known to say when a row was written.

    Otherwise raises `Unsafe`, with the columns that the user can choose from.
    """

    def holds_times(column: Column, *, if_empty: bool) -> bool:
        """Whether a sample of the column's values reads as times; `if_empty` if it has none."""
        values = _sample(session, table, session.term_of(column))
        return not _non_times(values, now) if values else if_empty

    readable = [column for column in table.columns if column.readable]
    named = column_guessing.possible_times(table)
    named = [c for c in readable if c in named or column_guessing.says_when_written(c)]
    # A name such as response_time is not enough to make a column a likely time.
    likely = [
        c for c in named if column_guessing.is_surely_time(c) or holds_times(c, if_empty=True)
    ]
    likely = likely or named
    if len(likely) == 1 and column_guessing.says_when_written(likely[0]):
        return session.term_of(likely[0])
    candidates = [c for c in readable if c in likely or holds_times(c, if_empty=False)]
    problem = "several columns that could be" if likely[1:] else "no column that is known to be"
    raise Unsafe(
        f"{table.name} has {problem} the time at which a row was written",
        f"Set `time` to one of {', '.join(column.name for column in candidates or readable)}.",
    )


def _sample(session: Session, table: Table, time: Term) -> list[Any]:
    """The values of `time` in the table's first rows, as text, without empty ones and zeros."""
    value = session.as_text(time.sql, "other", 100)
    rows = session.rows(f"SELECT {value} FROM {table.name} LIMIT {_SAMPLE}")
    return [value for (value,) in rows if to_text(value).strip(" 0-:.")]  # less what means "none"


def _non_times(values: list[Any], now: datetime) -> list[Any]:
    """The sampled values that are no plausible times, if most are such. Otherwise nothing."""
    seconds = [strict_seconds(to_text(value), 0, 0) for value in values]
    is_time = [
        each is not None and (each < now.timestamp() + _FUTURE or "-" in to_text(value))
        for each, value in zip(seconds, values, strict=True)
    ]
    numbers = [s for s, value in zip(seconds, values, strict=True) if s and "-" not in str(value)]
    if len(numbers) > len(values) / 2 and max(numbers) < _RECENT:
        return values
    odd = [value for value, fine in zip(values, is_time, strict=True) if not fine]
    return odd if len(odd) > len(values) / 2 or not any(is_time) else []
