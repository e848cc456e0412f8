"""Finding the tables that look like errors or logs, and what a watch on each should say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from alertd.config import schema
from alertd.databases.errors import DatabaseError, Unreachable
from alertd.databases.session import Session
from alertd.databases.tables import Table, split_name
from alertd.levels import recognise
from alertd.model import Event
from alertd.tables import column_guessing
from alertd.tables.columns import choose_columns
from alertd.tables.layout import Layout
from alertd.text import to_text

BIG = 20_000  # rows; the history of a larger table is not worth mailing

_SAMPLE = 200
_ERRORS = re.compile(r"error|exception|fail|crash|fault(?<!default)|dead_?letter|incident")
_SURELY = re.compile(r"error|exception|crash")  # unlike failed_logins
_LOGS = re.compile(r"(?<!b)(?<!cata)(?<!dia)(?<!back)(?<!ana)logs?(?![a-z])|logg|logentr|watchdog")
# Logs of what people did, rather than of what went wrong.
_PRIVATE = re.compile(
    r"audit|access|activity|admin|change|mail|sms|chat|login|request|visit|migration"
)
_JOBS = re.compile(r"job|task|queue")
_FAILED_AT = ("discarded_at", "failed_at", "dead_at", "finalized_at", "finished_at")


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

    @property
    def watch(self) -> schema.Watch:
        keys = {key: value for key, (value, _) in self.keys.items()}
        return schema.Watch.model_validate({"table": self.table, **keys})


def discover(database: schema.Database, named: Sequence[str], session: Session) -> list[Candidate]:
    with session.reading():
        names = list(named) or session.tables()
    found = [each for name in names if (each := _consider(session, database, name, bool(named)))]
    tables = [each for each in found if not (each.layout and each.layout.table.is_view)]
    return found if named or not tables else tables  # a view would report its table's rows twice


def _consider(
    session: Session, database: schema.Database, name: str, is_named: bool
) -> Candidate | None:
    bare = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", split_name(name)[1]).lower()
    sounds_right = is_named or bool(_ERRORS.search(bare) or _LOGS.search(bare))
    candidate = Candidate(name)
    try:
        with session.reading():
            table = session.describe(name)
            failed_at = _failed_at(table, bare)
            has_levels = column_guessing.level(table) and column_guessing.has_named_message(table)
            if not is_named and not failed_at:
                if _PRIVATE.search(bare) and not (_SURELY.search(bare) or has_levels):
                    return None
                if not sounds_right and not (has_levels and _holds_levels(session, table)):
                    return None
                is_clear = _SURELY.search(bare) or column_guessing.has_named_message(table)
                if not (
                    column_guessing.message(table) and (is_clear or column_guessing.level(table))
                ):
                    return None
            _work_out(session, database, table, candidate, failed_at, bool(_ERRORS.search(bare)))
    except Unreachable:
        raise
    except DatabaseError as error:
        candidate.problem = str(error)
        return candidate if sounds_right else None
    return candidate


def _failed_at(table: Table, name: str) -> str | None:
    """In a table of all jobs, failing is an update that sets this."""
    if (
        not _JOBS.search(name)
        or _ERRORS.search(name)
        or not column_guessing.has_named_message(table)
    ):
        return None
    return next((column.name for column in map(table.column, _FAILED_AT) if column), None)


def _holds_levels(session: Session, table: Table) -> bool:
    column = column_guessing.level(table)
    assert column
    if column_guessing.is_syslog(table):
        return True
    levels = _levels(session, table, session.quote(column.name))
    return (
        bool(levels)
        and all(recognise(level, None) for level in levels)
        and column.type != "integer"
    )


def _levels(session: Session, table: Table, sql: str) -> set[str]:
    rows = session.rows(f"SELECT {session.as_text(sql, 'other', 30)} FROM {table.name} LIMIT 2000")
    return {to_text(level) for (level,) in rows if level is not None}


def _work_out(
    session: Session,
    database: schema.Database,
    table: Table,
    candidate: Candidate,
    failed_at: str | None,
    only_errors: bool,
) -> None:
    keys = candidate.keys
    if failed_at:
        keys["key"] = (failed_at, "A job that fails is an old row, on which this is set.")
        if failed_at.lower().startswith("fin") and (error := column_guessing.message(table)):
            keys["where"] = (f"{session.quote(error.name)} IS NOT NULL", "Other jobs finish too.")
    layout = choose_columns(session, table, candidate.watch, database.url)
    if layout.level and not failed_at:
        levels = _levels(session, table, layout.level.sql)
        unknown = {level for level in levels if not recognise(level, layout.scale)}
        if unknown <= set("01234567") and unknown & {"6", "7"}:  # which no other scale has
            keys["level_scale"] = ("syslog", "Taken to run from 0, emergency, to 7, debug.")
        elif unknown and not only_errors:
            some = ", ".join(sorted(unknown)[:5])
            candidate.warnings.append(
                f"Rows of level {some} are all mailed. Set level_scale or where."
            )
        if not only_errors:
            keys["min_level"] = ("error", "It is a log, so only errors and worse are mailed.")
    elif not only_errors and not failed_at:
        candidate.warnings.append(
            "It has no level, so every row is mailed. Narrow that with where."
        )

    some_rows = f"SELECT 1 FROM {table.name} LIMIT {BIG + 1}"
    candidate.count = session.one(f"SELECT count(*) FROM ({some_rows}) some_rows")
    if candidate.count > BIG and layout.followed_by:
        keys["start"] = ("now", f"It has over {BIG:,} rows, so only new ones are mailed.")
    layout = candidate.layout = choose_columns(session, table, candidate.watch, database.url)
    time = layout.time and layout.time.column
    if time and column_guessing.says_when_written(time) and not table.is_view and not failed_at:
        candidate.cleanable_by = time.name
    candidate.events = _latest(session, layout, is_big=candidate.count > BIG)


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
    return layout.events(reversed(session.rows(f"{select} {order} LIMIT {_SAMPLE}")))
