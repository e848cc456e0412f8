"""Finding the tables that hold errors, logs or jobs, and what a watch on each should say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from alertd.config import schema
from alertd.databases.errors import DatabaseError, Unreachable
from alertd.databases.session import Session
from alertd.databases.tables import Column, Table, split_name
from alertd.display import to_text
from alertd.levels import recognise
from alertd.model import Event
from alertd.setup import job_columns, job_tables
from alertd.setup.advice import Advice
from alertd.tables import column_guessing
from alertd.tables.columns import choose_columns
from alertd.tables.layout import Layout

BIG = 20_000  # rows; the history of a larger table is not worth mailing

_SAMPLE = 200
# These are searched for in a table's name, in lower case and with _ between its words.
_ERRORS = re.compile(r"error|exception|fail|crash|fault(?<!default)|dead_?letter|incident")
_SURELY_ERRORS = re.compile(r"error|exception|crash")  # unlike failed_logins
# "log" and its like, but not within blog, catalog, dialog, backlog, analog or login.
_LOGS = re.compile(r"(?<!b)(?<!cata)(?<!dia)(?<!back)(?<!ana)logs?(?![a-z])|logg|logentr|watchdog")
# Logs of what people did, rather than of what went wrong.
_ACTIVITY_LOGS = re.compile(
    r"audit|access|activity|admin|change|mail|sms|chat|login|request|visit|migration"
)
# PostgreSQL's own levels below a warning, which min_level does not know.
_POSTGRES_LOW_LEVELS = ("LOG", "DEBUG1", "DEBUG2", "DEBUG3", "DEBUG4", "DEBUG5")


@dataclass
class Candidate:
    """A table that `init` may watch, with the keys for it and its latest events, or a problem."""

    table: str  # as the config names it
    keys: dict[str, tuple[Any, str]] = field(default_factory=dict)  # each key's value and reason
    layout: Layout | None = None  # None if no watch can be written
    events: Sequence[Event] = ()  # the latest
    count: int = 0  # of its rows, up to just past BIG
    cleanable_by: str | None = None  # the time column for a [clean.NAME], if one is suggested
    warnings: list[str] = field(default_factory=list)
    problem: str = ""  # why no watch can be written
    to_write: dict[str, str] = field(default_factory=dict)  # for a watch by hand, if init is unsure

    @property
    def watch(self) -> schema.Watch:
        """The `[watch.NAME]` that the table's name and the proposed keys make."""
        keys = {key: value for key, (value, _) in self.keys.items()}
        return schema.Watch.model_validate({"table": self.table, **keys})

    @property
    def roles(self) -> str:
        """The recognised columns as text, such as "time = created_at, message = text".

        A message that is an SQL expression shows as "(SQL)", since it is too long to say twice.
        """
        assert self.layout
        message = self.layout.message
        return self.layout.roles.replace(message.name, message.name if message.column else "(SQL)")


def discover(database: schema.Database, named: Sequence[str], session: Session) -> list[Candidate]:
    """A candidate for each of the `named` tables, or else for each that holds errors, logs or jobs.

    Views that were not named are left out if any table can be watched.
    """
    with session.reading():
        names = list(named) or session.tables()
    considered = (_consider(session, database, name, is_named=bool(named)) for name in names)
    # A table of jobs may lead to the table of its events, which is then found twice.
    found = list({each.table: each for each in considered if each}.values())
    tables = [each for each in found if not (each.layout and each.layout.table.is_view)]
    has_table = any(each.layout for each in tables)
    return tables if has_table and not named else found  # a view would repeat its table's rows


def _consider(
    session: Session, database: schema.Database, name: str, *, is_named: bool
) -> Candidate | None:
    """The candidate for one table, or None if it seems to hold no errors, logs or jobs.

    `is_named` says that the user has asked for this table.
    """
    bare = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", split_name(name)[1]).lower()
    name_fits = is_named or bool(_ERRORS.search(bare) or _LOGS.search(bare))
    only_errors = bool(_ERRORS.search(bare))
    candidate = Candidate(name)
    try:
        with session.reading():
            table = session.describe(name)
            is_log = _is_log(session, table, bare, is_named=is_named, name_fits=name_fits)
            has_levels = is_log and column_guessing.likely_level(table)
            jobs = None
            if not only_errors and (not has_levels or job_columns.failed_at(table)):
                jobs = job_tables.advise(session, database.url, name, table, is_wanted=is_log)
            if jobs:
                name_fits = True
                candidate.table = jobs.table or name
                table = session.describe(jobs.table) if jobs.table else table
            elif not is_log:
                return None
            advice = jobs or _advise_on_log(session, database, table, only_errors)
            candidate.keys, candidate.warnings = advice.keys, advice.warnings
            if advice.problem:
                candidate.problem, candidate.to_write = advice.problem, advice.to_write
            else:
                _fill_in(session, database, table, candidate, is_cleanable=not jobs)
    except Unreachable:
        raise
    except DatabaseError as error:
        candidate.problem = str(error)
        return candidate if name_fits or job_columns.sounds_like_jobs(name) else None
    return candidate


def _is_log(session: Session, table: Table, name: str, *, is_named: bool, name_fits: bool) -> bool:
    """Whether a table is a log or a table of errors, going by its name, columns and levels.

    `is_named` says that the user has asked for it, and `name_fits` that its name suggests so.
    """
    if is_named or _SURELY_ERRORS.search(name):
        return True
    level = column_guessing.likely_level(table)
    rest = _without(table, level)
    has_message = column_guessing.has_named_message(rest)
    if _ACTIVITY_LOGS.search(name) and not (level and has_message):
        return False
    if not name_fits:
        return bool(level and has_message and _holds_levels(session, table, level))
    return bool(column_guessing.message(rest) and (has_message or level))


def _without(table: Table, column: Column | None) -> Table:
    """The table's description with one column left out."""
    return replace(table, columns=tuple(each for each in table.columns if each != column))


def _holds_levels(session: Session, table: Table, column: Column) -> bool:
    """Whether a column holds log levels: the table is syslog's, or the values are levels' names."""
    if column_guessing.is_syslog(table):
        return True
    levels = _levels(session, table, session.quote(column.name))
    return (
        bool(levels)
        and all(recognise(level, None) or level in _POSTGRES_LOW_LEVELS for level in levels)
        and column.type != "integer"
    )


def _levels(session: Session, table: Table, sql: str) -> set[str]:
    """The different values of the SQL expression in the table's first 2,000 rows, as text."""
    rows = session.rows(f"SELECT {session.as_text(sql, 'other', 30)} FROM {table.name} LIMIT 2000")
    return {to_text(level) for (level,) in rows if level is not None}


def _advise_on_log(
    session: Session, database: schema.Database, table: Table, only_errors: bool
) -> Advice:
    """The keys and warnings for a watch on a log table, or on a table of nothing but errors."""
    level = column_guessing.likely_level(table)
    message = column_guessing.message(_without(table, level))
    if not message:
        names = ", ".join(column.name for column in table.columns)
        problem = f"Unsure which column is the message. It has {names}."
        return Advice(problem=problem, to_write={"message": "COLUMN"})
    advice = Advice()
    if only_errors:
        advice = job_tables.advise_on_failures(session, database.url, table, message)
    if message != column_guessing.message(table):
        advice.keys.setdefault("message", (message.name, "This says what happened."))
    if level:
        _advise_on_level(session, table, level, advice, only_errors)
    elif not only_errors:
        advice.warnings.append("It has no level, so every row is mailed. Narrow that with where.")
    return advice


def _advise_on_level(
    session: Session, table: Table, level: Column, advice: Advice, only_errors: bool
) -> None:
    """Adds to `advice` the keys and warnings that concern the table's level column.

    Unless the table has `only_errors`, they keep its lower levels from being mailed.
    """
    keys, sql = advice.keys, session.quote(level.name)
    if level != column_guessing.level(table):
        keys["level"] = (level.name, "This says how bad it is.")
    scale = column_guessing.scale(table, level)
    unknown = {each for each in _levels(session, table, sql) if not recognise(each, scale)}
    is_postgres = level.name == "error_severity" or unknown & {*_POSTGRES_LOW_LEVELS}
    if is_postgres and level.type == "text" and not only_errors:
        low_levels = ", ".join(f"'{each}'" for each in _POSTGRES_LOW_LEVELS)
        keys["where"] = (
            f"coalesce({sql}, '') NOT IN ({low_levels})",
            "These are no errors either.",
        )
        unknown -= {*_POSTGRES_LOW_LEVELS}
    if unknown <= set("01234567") and unknown & {"6", "7"}:  # which no other scale has
        keys["level_scale"] = ("syslog", "Taken to run from 0, emergency, to 7, debug.")
    elif unknown and not only_errors:
        some = ", ".join(sorted(unknown)[:5])
        advice.warnings.append(f"Rows of level {some} are all mailed. Set level_scale or where.")
    if not only_errors:
        keys["min_level"] = ("error", "It is a log, so only errors and worse are mailed.")


def _fill_in(
    session: Session,
    database: schema.Database,
    table: Table,
    candidate: Candidate,
    *,
    is_cleanable: bool,
) -> None:
    """Fills in a candidate's layout, size, latest events and time column for cleaning.

    A big table also gets `start = "now"`.
    """
    keys = candidate.keys
    layout = choose_columns(session, table, candidate.watch, database.url)
    some_rows = f"SELECT 1 FROM {table.name} LIMIT {BIG + 1}"
    candidate.count = session.one(f"SELECT count(*) FROM ({some_rows}) some_rows")
    if candidate.count > BIG and layout.followed_by:
        keys["start"] = ("now", f"It has over {BIG:,} rows, so only new ones are mailed.")
    time = layout.time and layout.time.column
    if time and column_guessing.says_when_written(time) and not table.is_view and is_cleanable:
        candidate.cleanable_by = time.name
    candidate.events = _latest_events(session, layout, is_big=candidate.count > BIG)
    candidate.layout = layout  # last, since a watch that cannot be read is not written


def _latest_events(session: Session, layout: Layout, *, is_big: bool) -> list[Event]:
    """The events of the last 200 rows that a watch would read, oldest first.

    Where sorting would be slow or has no column to go by, any 200 rows are taken.
    """
    conditions, order = [layout.where or "1 = 1"], ""
    if followed := layout.followed_by:
        if not layout.counts_undated:
            conditions.append(f"{followed.sql} IS NOT NULL")
        if layout.is_indexed or not is_big:
            order = f"ORDER BY {layout.table.name}.{followed.sql} DESC"
    select = f"{layout.select_rows(session)} WHERE {' AND '.join(conditions)}"
    rows = session.rows(f"{select} {order} LIMIT {_SAMPLE}")
    return layout.events(list(zip(*reversed(rows), strict=True)))
