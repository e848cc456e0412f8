"""A row's ordinal: its key or its time as a whole number, in the order that the index has."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from alertd.databases.session import Session
from alertd.databases.tables import Table, Term
from alertd.databases.times import FLOOR, Form, Range, outside
from alertd.times import UNIX_SECONDS, UNIX_UNITS

_MILLION = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
LAST_TIME = datetime(2286, 1, 1, tzinfo=UTC)  # later times, such as 'infinity', count as none
_TEXT = 2**62  # is added to the ordinal of a text, since SQLite sorts numbers first


@dataclass(frozen=True)
class Axis:
    """The SQL that gives each row of a table its ordinal, and finds rows by their ordinals.

    The defaults are for a table with neither key nor time, in which no row has an ordinal.
    """

    sql: str = "NULL"  # of the column
    ordinal: str = "NULL"  # SQL for a row's ordinal, which is NULL if the row has none
    no_ordinal: str = "1 = 1"  # SQL for the rows without an ordinal. Empty if there can be none
    no_ordinal_needs_scan: bool = True  # no index finds those rows

    def within(self, session: Session, low: int | None, high: int | None) -> str:
        """An SQL condition that an index can use, for the rows with ordinals in a range.

        The range is from `low` up to before `high`, and None leaves an end open. The condition may
        hold for some more rows.
        """
        ends = ((">=", low), ("<", high))
        tests = [f"{self.sql} {sign} {self._literal(end)}" for sign, end in ends if end is not None]
        return " AND ".join(tests or [f"{self.sql} IS NOT NULL"])

    def _literal(self, ordinal: int) -> str:
        """The SQL literal of the column's value that has this ordinal."""
        return str(ordinal)


@dataclass(frozen=True)
class _TextAxis(Axis):
    """The axis of a time that is stored as text, whose digits make the ordinal.

    2026-10-02T07:32:48 is 20261002, 1 for the T, and 073248. Its zone plays no part.
    """

    def _literal(self, ordinal: int) -> str:
        if ordinal < _TEXT:
            return str(ordinal)
        digits = f"{ordinal - _TEXT:015}"
        date = f"{digits[:4]}-{digits[4:6]}-{digits[6:8]}"
        separator = " TU"[int(digits[8])]
        time = f"{digits[9:11]}:{digits[11:13]}:{digits[13:]}"
        return f"'{date}{separator}{time}'"


@dataclass(frozen=True)
class _TimeAxis(Axis):
    """The axis of a column with a type of time, whose ordinals are Unix time in microseconds."""

    form: Form = "zoned"

    def within(self, session: Session, low: int | None, high: int | None) -> str:
        # With a margin, since floats lose the last digit.
        epoch = _EPOCH if self.form == "zoned" else _EPOCH.replace(tzinfo=None)
        first = FLOOR.timestamp() * _MILLION if low is None else low - 10
        last = LAST_TIME.timestamp() * _MILLION if high is None else high + 10
        return Range(
            session.times.literal(epoch + timedelta(microseconds=first), self.form),
            session.times.late_literal(epoch + timedelta(microseconds=last), self.form),
        ).of(self.sql)


def of_key(session: Session, key: Term) -> Axis:
    """The axis for following a table by a key: the SQL that makes a whole number of that key."""
    if key.column and key.column.serial:
        return Axis(key.sql, key.sql, no_ordinal="")
    if not session.is_loosely_typed:
        ordinal = key.sql if key.column else session.whole(f"floor({key.sql})")
        return Axis(key.sql, ordinal, f"{key.sql} IS NULL", no_ordinal_needs_scan=False)
    is_whole = f"typeof({key.sql}) = 'integer'"
    return Axis(key.sql, f"CASE WHEN {is_whole} THEN {key.sql} END", f"NOT {is_whole}")


def of_time(session: Session, table: Table, time: Term) -> Axis:
    """The axis for following a table by a time: the SQL that makes a whole number of that time."""
    form, sql = session.times.form(table, time), time.sql
    if form is None:
        return Axis()
    is_number = f"{sql} > 0 AND {sql} < {_TEXT}"  # 0 stands for none
    if session.is_loosely_typed or form == "text":
        digits = f"substr({sql}, 1, 19)"
        for old, new in ("-", ""), (":", ""), (" ", "0"), ("T", "1"):
            digits = f"replace({digits}, '{old}', '{new}')"
        ordinal = f"WHEN {session.begins_as_time(sql)} THEN {_TEXT} + {session.integer(digits)}"
        if session.is_loosely_typed:
            ordinal += f" WHEN typeof({sql}) IN ('integer', 'real') AND {is_number}"
            ordinal += f" THEN {session.integer(sql)}"
        return _TextAxis(sql, f"CASE {ordinal} END", f"CASE {ordinal} END IS NULL")
    if form == "number":
        ordinal = f"CASE WHEN {is_number} THEN {session.whole(f'floor({sql})')} END"
        return Axis(
            sql, ordinal, f"{sql} IS NULL OR NOT ({is_number})", no_ordinal_needs_scan=False
        )
    [valid] = session.times.ranges(form, FLOOR, LAST_TIME)
    seconds = session.times.seconds(session.times.as_real(sql, form), form)
    micros = session.whole(f"{seconds} * {_MILLION}")
    ordinal = f"CASE WHEN {valid.of(sql)} THEN {micros} END"
    no_ordinal = " OR ".join(outside([valid], sql))
    return _TimeAxis(sql, ordinal, no_ordinal, no_ordinal_needs_scan=False, form=form)


def seconds_at(ordinal: int) -> int | None:
    """The Unix time of an ordinal on any axis of time, in UTC where that has no zone.

    It is None if the ordinal is no time since 1990, as for a row that has no ordinal.
    """
    if ordinal >= _TEXT:
        digits = f"{ordinal - _TEXT:015}"
        with suppress(ValueError):
            return int(datetime.fromisoformat(f"{digits[:8]}T{digits[9:]}Z").timestamp())
        return None
    for unit in UNIX_UNITS:
        if UNIX_SECONDS[0] <= ordinal // unit < UNIX_SECONDS[1]:
            return ordinal // unit
    return None


def without_undated(session: Session, axis: Axis) -> Axis:
    """The axis changed to leave out the rows whose time is not set.

    That is for a time which is set when a job fails. Only as text can such a time be set and still
    give no ordinal.
    """
    if not isinstance(axis, _TextAxis):
        return replace(axis, no_ordinal="")
    is_set = f"{session.joined(axis.sql, session.literal(''))} NOT IN ('', '0')"
    return replace(axis, no_ordinal=f"{axis.sql} IS NOT NULL AND {is_set} AND {axis.no_ordinal}")
