"""What a watch reads from its table: the config's word first, then what was recognised."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from alertd.config import schema
from alertd.databases import recognition
from alertd.databases.errors import DatabaseError
from alertd.databases.session import Session
from alertd.databases.tables import Column, Table, Term
from alertd.levels import Scale

# Characters fetched of one value. A mail shows less than this.
LONGEST_TEXT = 8000
LONGEST_FIELD = 1000
_LONGEST_MARK = 200


class Row(NamedTuple):
    """Values are as the driver gives them: text, a number, bytes or None."""

    key: Any  # None if the source has none
    time: Any
    level: Any
    message: Any
    extra: tuple[Any, ...]  # the layout's `extras`, in order

    @classmethod
    def unreadable(cls, key: int, error: DatabaseError, layout: "Layout") -> "Row":
        message = f"alertd cannot read this row: {error.unquoted}"
        return cls(key, None, None, message, (None,) * len(layout.extras))


@dataclass(frozen=True)
class Layout:
    table: Table
    key: Term
    time: Term | None
    level: Term | None
    message: Term
    traces: tuple[Term, ...]
    codes: tuple[Term, ...]
    context: tuple[Term, ...]
    group_by: tuple[Term, ...]
    scale: Scale | None
    where: str
    # The time and message by which a row is known again. Plain columns, which cannot fail.
    marks: tuple[Term | None, Term | None]

    @property
    def extras(self) -> tuple[Term, ...]:
        return self.traces + self.codes + self.context + self.group_by

    @property
    def withheld(self) -> tuple[str, ...]:
        """The columns that mails name but do not show."""
        terms = (self.key, self.time, self.level, self.message, *self.extras)
        shown = {term.column for term in terms if term}
        return tuple(column.name for column in self.table.columns if column not in shown)

    @property
    def mark_names(self) -> str:
        """Changes when the same row would give other marks, as a new type of time may."""
        time, message = (term and term.column for term in self.marks)
        return f"{time and (time.name, time.declared)} {message and message.name}"

    def select_rows(self, session: Session) -> str:
        values = [
            self.key.sql,
            _fetch(session, self.time, _LONGEST_MARK),
            _fetch(session, self.level, _LONGEST_MARK),
            *(_fetch(session, term, LONGEST_TEXT) for term in (self.message, *self.traces)),
            *(_fetch(session, term, LONGEST_FIELD) for term in self.extras[len(self.traces) :]),
        ]
        return f"SELECT {', '.join(values)} FROM {self.table.name}"

    def select_marks(self, session: Session) -> str:
        marks = ", ".join(_fetch(session, term, _LONGEST_MARK) for term in self.marks)
        return f"SELECT {self.key.sql}, {marks} FROM {self.table.name}"


def lay_out(session: Session, watch: schema.Watch) -> Layout:
    table = session.describe(watch.table)
    names = ", ".join(column.name for column in table.columns)

    term, written = session.term_of, partial(session.term, table)

    def choose(key: str, text: str | None, found: Column | None) -> Term | None:
        return written(key, text) if text else term(found) if found else None

    key = choose("key", watch.key_, recognition.key(table))
    if key is None or (key.column and key.type != "integer"):
        raise DatabaseError(
            f"{table.name} has no rising integer key"
            if key is None
            else f"{key.name} is no integer",
            f"Set `key` to an integer column that rises with each row; it has {names}.",
        )
    found_time, found_message = recognition.time(table), recognition.message(table)
    time = choose("time", watch.time, found_time)
    level = choose("level", watch.level, recognition.level(table))
    message = choose("message", watch.message, found_message)
    if message is None:
        raise DatabaseError(
            f"cannot tell which column of {table.name} is the message",
            f"Set `message` to one of {names}.",
        )
    taken = {each.column for each in (key, time, level, message) if each}

    def others(columns: list[Column]) -> tuple[Term, ...]:
        fresh = [column for column in dict.fromkeys(columns) if column not in taken]
        taken.update(fresh)
        return tuple(map(term, fresh))

    asked = [written("columns", name).column for name in watch.columns if name != "*"]
    everything = [column for column in table.columns if column.readable and "*" in watch.columns]
    return Layout(
        table,
        key,
        time,
        level,
        message,
        traces=others(recognition.traces(table)),
        codes=others(recognition.codes(table)),
        context=others([*recognition.context(table), *filter(None, asked), *everything]),
        group_by=tuple(written("group_by", text) for text in watch.group_by),
        scale=watch.level_scale,
        where=f"({watch.where})" if watch.where else "",
        marks=(
            time if time and time.column else choose("time", None, found_time),
            message if message.column else choose("message", None, found_message),
        ),
    )


def _fetch(session: Session, term: Term | None, length: int) -> str:
    return session.as_text(term.sql, term.type, length) if term else "NULL"
