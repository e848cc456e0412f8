"""A key or a time as a whole number, the ordinal of a row, in the order that its index has."""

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
    """That of a table with neither key nor time, on which no row has an ordinal."""

    sql: str = "NULL"  # of the column
    ordinal: str = "NULL"  # SQL, which is NULL for a stray: a row that has no ordinal
    no_ordinal: str = "1 = 1"  # SQL for those. Empty if there can be none
    no_ordinal_needs_scan: bool = True  # an index does not find them

    def within(self, session: Session, low: int | None, high: int | None) -> str:
        """SQL that an index can use, for at least the ordinals from `low` up to before `high`."""
        ends = ((">=", low), ("<", high))
        tests = [f"{self.sql} {sign} {self._literal(end)}" for sign, end in ends if end is not None]
        return " AND ".join(tests or [f"{self.sql} IS NOT NULL"])

    def _literal(self, ordinal: int) -> str:
        return str(ordinal)


@dataclass(frozen=True)
class _TextAxis(Axis):
    """2026-10-02T07:32:48 is 20261002, 1 for the T, and 073248. Its zone plays no part."""

    def _literal(self, ordinal: int) -> str:
        if ordinal < _TEXT:
            return str(ordinal)
        d = f"{ordinal - _TEXT:015}"
        return f"'{d[:4]}-{d[4:6]}-{d[6:8]}{' TU'[int(d[8])]}{d[9:11]}:{d[11:13]}:{d[13:]}'"


@dataclass(frozen=True)
class _TimeAxis(Axis):
    """In microseconds of Unix time."""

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
    if key.column and key.column.serial:
        return Axis(key.sql, key.sql, no_ordinal="")
    if not session.is_loosely_typed:
        ordinal = key.sql if key.column else session.whole(f"floor({key.sql})")
        return Axis(key.sql, ordinal, f"{key.sql} IS NULL", no_ordinal_needs_scan=False)
    is_whole = f"typeof({key.sql}) = 'integer'"
    return Axis(key.sql, f"CASE WHEN {is_whole} THEN {key.sql} END", f"NOT {is_whole}")


def of_time(session: Session, table: Table, time: Term) -> Axis:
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
    ordinal, strays = f"CASE WHEN {valid.of(sql)} THEN {micros} END", outside([valid], sql)
    return _TimeAxis(sql, ordinal, " OR ".join(strays), no_ordinal_needs_scan=False, form=form)


def seconds_at(ordinal: int) -> int | None:
    """The Unix time of an ordinal on any axis of time, in UTC where that has no zone.

    None if it is no time since 1990, such as that of a stray.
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
    """For a time that is set when a job fails. Only as text can it be set and have no ordinal."""
    is_set = f"{session.joined(axis.sql, session.literal(''))} NOT IN ('', '0')"
    is_text = isinstance(axis, _TextAxis)
    return replace(
        axis, no_ordinal=f"{axis.sql} IS NOT NULL AND {is_set} AND {axis.no_ordinal}" * is_text
    )
