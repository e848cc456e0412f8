"""What a watch reads from its table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, NamedTuple

from alertd.databases.following.timeline import Timeline
from alertd.databases.session import Session
from alertd.databases.tables import Table, Term
from alertd.levels import Scale

# Characters fetched of one value. A mail shows less than this.
_LONGEST_TEXT = 8000
_LONGEST_FIELD = 1000
_LONGEST_MARK = 200


class Row(NamedTuple):
    """Values are as the driver gives them: text, a number, bytes or None."""

    key: Any  # None if the source has none
    time: Any
    level: Any
    message: Any
    extra: tuple[Any, ...]  # the layout's `extras`, in order
    variables: Any = None  # for the places in a message that is a template

    @classmethod
    def all_of(cls, rows: Iterable[tuple[Any, ...]]) -> list["Row"]:
        make = tuple.__new__  # a third of the time of the usual way, which shows in a storm
        return [make(cls, (row[0], row[1], row[2], row[3], row[5:], row[4])) for row in rows]

    @classmethod
    def standing_in(cls, key: Any, message: str, layout: "Layout") -> "Row":
        """For a row that is known to be there, but cannot be shown."""
        return cls(
            key, None, None, f"alertd cannot read this row: {message}", (None,) * len(layout.extras)
        )


@dataclass(frozen=True)
class Layout:
    table: Table
    # The backend, database and table, then "key" or "time", and the name of what is followed.
    origin: tuple[str, ...]
    key: Term | None  # if it is followed by time, this only names a row in a mail
    timeline: Timeline | None
    counts_undated: bool  # rows without a time are events too, unlike jobs that have not failed
    time: Term | None
    level: Term | None
    message: Term
    variables: Term | None
    traces: tuple[Term, ...]
    codes: tuple[Term, ...]
    context: tuple[Term, ...]
    group_by: tuple[Term, ...]
    scale: Scale | None
    zone: tzinfo | None
    where: str
    # The time and message by which a row is known again. Plain columns, which cannot fail.
    marks: tuple[Term | None, Term | None]
    identity: tuple[Term, ...]  # what tells it from others of the same time

    @property
    def is_by_key(self) -> bool:
        return self.origin[3] == "key"

    @property
    def followed(self) -> Term | None:
        return self.key if self.is_by_key else self.timeline.term if self.timeline else None

    @property
    def is_indexed(self) -> bool:
        """A view may well be."""
        column = self.followed.column if self.followed else None
        return bool(column and (column.indexed or self.table.is_view))

    @property
    def roles(self) -> str:
        key = self.key if self.is_by_key else None
        terms = {"key": key, "time": self.time, "level": self.level, "message": self.message}
        return ", ".join(f"{role} = {term.name}" for role, term in terms.items() if term)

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

    @property
    def basis(self) -> str:
        return " ".join(term.name for term in self.identity)

    def continues(self, origin: Sequence[str], *, is_named: bool) -> bool:
        """Whether a position holds. A key that was found, not named, may have been renamed."""
        length = None if is_named else 4
        return tuple(origin[:length]) == self.origin[:length]

    def checksum(self, session: Session) -> str:
        return session.checksum(
            [_fetch(session, term, 10 * _LONGEST_MARK) for term in self.identity]
        )

    def values(self, session: Session) -> list[str]:
        """SQL for what `Row.all_of` takes."""
        return [
            self.key.sql
            if self.key and self.is_by_key
            else _fetch(session, self.key, _LONGEST_MARK),
            _fetch(session, self.time, _LONGEST_MARK),
            _fetch(session, self.level, _LONGEST_MARK),
            *(
                _fetch(session, t, _LONGEST_TEXT)
                for t in (self.message, self.variables, *self.traces)
            ),
            *(_fetch(session, term, _LONGEST_FIELD) for term in self.extras[len(self.traces) :]),
        ]

    def select_rows(self, session: Session) -> str:
        return f"SELECT {', '.join(self.values(session))} FROM {self.table.name}"

    def select_marks(self, session: Session) -> str:
        assert self.key
        marks = ", ".join(_fetch(session, term, _LONGEST_MARK) for term in self.marks)
        return f"SELECT {self.key.sql}, {marks} FROM {self.table.name}"


def _fetch(session: Session, term: Term | None, length: int) -> str:
    return session.as_text(session.readable(term), term.type, length) if term else "NULL"
