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
_ERRORS = re.compile(r"error|exception|fail|crash|fault(?<!default)|dead_?letter|incident")
_SURELY = re.compile(r"error|exception|crash")  # unlike failed_logins
_LOGS = re.compile(r"(?<!b)(?<!cata)(?<!dia)(?<!back)(?<!ana)logs?(?![a-z])|logg|logentr|watchdog")
# Logs of what people did, rather than of what went wrong.
_PRIVATE = re.compile(
    r"audit|access|activity|admin|change|mail|sms|chat|login|request|visit|migration"
)
# PostgreSQL's own levels below a warning, which min_level does not know.
_POSTGRES_CHATTER = ("LOG", "DEBUG1", "DEBUG2", "DEBUG3", "DEBUG4", "DEBUG5")


@dataclass
class Candidate:
    table: str  # as the config names it
    keys: dict[str, tuple[Any, str]] = field(default_factory=dict)  # each with its reason
    layout: Layout | None = None
    events: Sequence[Event] = ()  # the latest
    count: int = 0  # up to just past BIG
    cleanable_by: str | None = None
    warnings: list[str] = field(default_factory=list)
    problem: str = ""
    to_write: dict[str, str] = field(default_factory=dict)  # for a watch by hand, if init is unsure

    @property
    def watch(self) -> schema.Watch:
        keys = {key: value for key, (value, _) in self.keys.items()}
        return schema.Watch.model_validate({"table": self.table, **keys})

    @property
    def roles(self) -> str:
        """The recognised columns. An expression is too long to say twice."""
        assert self.layout
        message = self.layout.message
        return self.layout.roles.replace(message.name, message.name if message.column else "(SQL)")


def discover(database: schema.Database, named: Sequence[str], session: Session) -> list[Candidate]:
    with session.reading():
        names = list(named) or session.tables()
    found = [each for name in names if (each := _consider(session, database, name, bool(named)))]
    found = list({each.table: each for each in found}.values())  # jobs may lead to their events
    tables = [each for each in found if not (each.layout and each.layout.table.is_view)]
    has_table = any(each.layout for each in tables)
    return tables if has_table and not named else found  # a view would repeat its table's rows


def _consider(
    session: Session, database: schema.Database, name: str, is_named: bool
) -> Candidate | None:
    bare = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", split_name(name)[1]).lower()
    sounds_right = is_named or bool(_ERRORS.search(bare) or _LOGS.search(bare))
    only_errors = bool(_ERRORS.search(bare))
    candidate = Candidate(name)
    try:
        with session.reading():
            table = session.describe(name)
            is_log = _is_log(session, table, bare, is_named=is_named, sounds_right=sounds_right)
            has_levels = is_log and column_guessing.likely_level(table)
            jobs = None
            if not only_errors and (not has_levels or job_columns.failed_at(table)):
                jobs = job_tables.advise(session, database.url, name, table, is_wanted=is_log)
            if jobs:
                sounds_right = True
                candidate.table = jobs.table or name
                table = session.describe(jobs.table) if jobs.table else table
            elif not is_log:
                return None
            advice = jobs or _advise_on_log(session, database, table, only_errors)
            candidate.keys, candidate.warnings = advice.keys, advice.warnings
            if advice.doubt:
                candidate.problem, candidate.to_write = advice.doubt, advice.to_write
            else:
                _work_out(session, database, table, candidate, is_cleanable=not jobs)
    except Unreachable:
        raise
    except DatabaseError as error:
        candidate.problem = str(error)
        return candidate if sounds_right or job_columns.sounds_like_jobs(name) else None
    return candidate


def _is_log(
    session: Session, table: Table, name: str, *, is_named: bool, sounds_right: bool
) -> bool:
    if is_named or _SURELY.search(name):
        return True
    level = column_guessing.likely_level(table)
    rest = _without(table, level)
    has_message = column_guessing.has_named_message(rest)
    if _PRIVATE.search(name) and not (level and has_message):
        return False
    if not sounds_right:
        return bool(level and has_message and _holds_levels(session, table, level))
    return bool(column_guessing.message(rest) and (has_message or level))


def _without(table: Table, column: Column | None) -> Table:
    return replace(table, columns=tuple(each for each in table.columns if each != column))


def _holds_levels(session: Session, table: Table, column: Column) -> bool:
    if column_guessing.is_syslog(table):
        return True
    levels = _levels(session, table, session.quote(column.name))
    return (
        bool(levels)
        and all(recognise(level, None) or level in _POSTGRES_CHATTER for level in levels)
        and column.type != "integer"
    )


def _levels(session: Session, table: Table, sql: str) -> set[str]:
    rows = session.rows(f"SELECT {session.as_text(sql, 'other', 30)} FROM {table.name} LIMIT 2000")
    return {to_text(level) for (level,) in rows if level is not None}


def _advise_on_log(
    session: Session, database: schema.Database, table: Table, only_errors: bool
) -> Advice:
    """For a log, or a table of nothing but errors."""
    level = column_guessing.likely_level(table)
    message = column_guessing.message(_without(table, level))
    if not message:
        names = ", ".join(column.name for column in table.columns)
        doubt = f"Unsure which column is the message. It has {names}."
        return Advice(doubt=doubt, to_write={"message": "COLUMN"})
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
    keys, sql = advice.keys, session.quote(level.name)
    if level != column_guessing.level(table):
        keys["level"] = (level.name, "This says how bad it is.")
    scale = column_guessing.scale(table, level)
    unknown = {each for each in _levels(session, table, sql) if not recognise(each, scale)}
    is_postgres = level.name == "error_severity" or unknown & {*_POSTGRES_CHATTER}
    if is_postgres and level.type == "text" and not only_errors:
        chatter = ", ".join(f"'{each}'" for each in _POSTGRES_CHATTER)
        keys["where"] = (f"coalesce({sql}, '') NOT IN ({chatter})", "These are no errors either.")
        unknown -= {*_POSTGRES_CHATTER}
    if unknown <= set("01234567") and unknown & {"6", "7"}:  # which no other scale has
        keys["level_scale"] = ("syslog", "Taken to run from 0, emergency, to 7, debug.")
    elif unknown and not only_errors:
        some = ", ".join(sorted(unknown)[:5])
        advice.warnings.append(f"Rows of level {some} are all mailed. Set level_scale or where.")
    if not only_errors:
        keys["min_level"] = ("error", "It is a log, so only errors and worse are mailed.")


def _work_out(
    session: Session,
    database: schema.Database,
    table: Table,
    candidate: Candidate,
    *,
    is_cleanable: bool,
) -> None:
    keys = candidate.keys
    layout = choose_columns(session, table, candidate.watch, database.url)
    some_rows = f"SELECT 1 FROM {table.name} LIMIT {BIG + 1}"
    candidate.count = session.one(f"SELECT count(*) FROM ({some_rows}) some_rows")
    if candidate.count > BIG and layout.followed_by:
        keys["start"] = ("now", f"It has over {BIG:,} rows, so only new ones are mailed.")
    time = layout.time and layout.time.column
    if time and column_guessing.says_when_written(time) and not table.is_view and is_cleanable:
        candidate.cleanable_by = time.name
    candidate.events = _latest(session, layout, is_big=candidate.count > BIG)
    candidate.layout = layout  # last, since a watch that cannot be read is not written


def _latest(session: Session, layout: Layout, *, is_big: bool) -> list[Event]:
    conditions, order = [layout.where or "1 = 1"], ""
    if followed := layout.followed_by:
        conditions += [] if layout.counts_undated else [f"{followed.sql} IS NOT NULL"]
        order = (
            f"ORDER BY {layout.table.name}.{followed.sql} DESC"
            if layout.is_indexed or not is_big
            else ""
        )
    select = f"{layout.select_rows(session)} WHERE {' AND '.join(conditions)}"
    rows = session.rows(f"{select} {order} LIMIT {_SAMPLE}")
    return layout.events(list(zip(*reversed(rows), strict=True)))
