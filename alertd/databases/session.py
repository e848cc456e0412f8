"""What alertd asks of a connection. Each database answers in a module of its own."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, closing
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from alertd.config import schema
from alertd.config.secrets import read_password
from alertd.databases.errors import DatabaseError, Unreachable
from alertd.databases.tables import Column, Generation, Table, Term, Type
from alertd.databases.times import Times
from alertd.display import CUT, quoted
from alertd.errors import Outage

# A statement is given up by the server first, which is tidy, and by alertd if that stays silent.
STATEMENT_TIMEOUT = 10.0
SILENCE_TIMEOUT = 15.0
# Waiting for a lock holds up those who wait behind.
LOCK_TIMEOUT = 2.0

PAGE = 250  # rows

CHECKSUM_LENGTH = 2_000  # characters of a value that tell it from others, beside its length
ISO_START = "[1-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9][ T][0-9][0-9]:[0-9][0-9]:[0-9][0-9]"

T = TypeVar("T")
Rows = list[tuple[Any, ...]]


def password_of(config: schema.Database) -> str:
    try:
        return read_password(config.password_file) if config.password_file else config.url.password
    except Outage as error:
        raise Unreachable(error.cause, error.fix) from None


class Server(NamedTuple):
    lineage: str  # which a restart leaves as it is
    instance: str  # which tells it from a clone


class Session(ABC):
    """A blocking connection. Every failure of its driver is raised as a `DatabaseError`.

    Statements take no parameters, so that a `%` or `?` in a user's SQL is just text.
    """

    times: Times
    is_loosely_typed = False  # whether any column may hold anything

    def __init__(self, config: schema.Database) -> None:
        self.config = config
        self.last_heard = time.monotonic()

    def perform(self, work: Callable[["Session"], T]) -> T:
        """Calls `work`, which has to be safe to call again."""
        return work(self)

    def rows(self, sql: str) -> Rows:
        try:
            return self._execute(sql)
        finally:
            self.last_heard = time.monotonic()

    def one(self, sql: str) -> Any:
        return self.rows(sql)[0][0]

    def quote(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def literal(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def value(self, value: object) -> str:
        """A literal for what the driver has returned."""
        if isinstance(value, bytes):
            return f"x'{value.hex()}'"
        if value is None or isinstance(value, int | float):
            return "NULL" if value is None else repr(value).replace("inf", "9e999")
        return self.literal(str(value))

    def term_of(self, column: Column) -> Term:
        return Term(column.name, self.quote(column.name), column.type, column)

    def term(self, table: Table, key: str, written: str) -> Term:
        """What the config has under `key`: a column, or else an expression."""
        if column := table.column(written):
            return self.term_of(column)
        if key == "columns" or (re.fullmatch(r"\w+", written) and written.lower() != "rowid"):
            names = ", ".join(column.name for column in table.columns)
            raise DatabaseError(
                f"{table.name} has no column {quoted(written)}", f"Correct `{key}`; it has {names}."
            )
        return Term(written, f"({written})")

    @abstractmethod
    def _execute(self, sql: str) -> Rows: ...

    @abstractmethod
    def column_names(self, sql: str) -> list[str]: ...

    @abstractmethod
    def stream(self, sql: str) -> Generator[tuple[Any, ...], None, None]:
        """Row by row, with values that cannot fail to be fetched. It has to be read or closed."""

    def pages(self, sql: str) -> Generator[Rows, None, None]:
        """What `rows` gives, a little at a time. It has to be read or closed."""
        with closing(self.stream(sql)) as rows:
            yield from iter(lambda: list(islice(rows, PAGE)), [])

    @abstractmethod
    def abort(self) -> None:
        """Makes the statement in progress fail. The only method for other threads to call."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def reading(self) -> AbstractContextManager[None]:
        """A read-only transaction."""

    @abstractmethod
    def attempt(self) -> AbstractContextManager[None]:
        """Statements that may fail without spoiling the transaction."""

    @abstractmethod
    def tables(self) -> list[str]:
        """As a config would name them. Partitions are left out."""

    @abstractmethod
    def resolve(self, written: str) -> str:
        """The full name of the table or view that a config names, readable or not."""

    @abstractmethod
    def describe(self, written: str, rights: str = "SELECT") -> Table:
        """`rights` are those to ask for, if the login has none."""

    @abstractmethod
    def definition(self, name: str) -> Rows:
        """Facts about a table that change when it is created anew, or its columns are altered."""

    @abstractmethod
    def as_text(self, sql: str, type_: Type, length: int) -> str:
        """SQL for a value that cannot fail to be fetched, less its middle if it is longer."""

    @abstractmethod
    def checksum(self, values: Sequence[str]) -> str:
        """SQL for 32 bits that tell rows apart, as a number from 0."""

    @abstractmethod
    def checksum_input(self, term: Term) -> str:
        """SQL for a value to take a checksum of: cheap however large, and alike in any session."""

    @abstractmethod
    def begins_as_time(self, sql: str) -> str:
        """SQL for whether a text begins with a date and a time to the second, as in ISO 8601."""

    def server(self) -> Server:
        raise NotImplementedError("only asked of a database that is reached over the network")

    @abstractmethod
    def change_marker(self, table: Table) -> str | None:
        """SQL for a text that changes, perhaps a little later, whenever rows do."""

    def whole_text(self, term: Term, length: int) -> str:
        """As `as_text`, but a value that is cut is followed by a checksum of all of it."""
        text = self.as_text(sql := self.readable(term), term.type, length)
        if term.type in ("integer", "time", "binary"):
            return text
        whole = self.joined(text, self.checksum([sql]))
        return f"CASE WHEN {text} LIKE {self.literal(f'%{CUT}%')} THEN {whole} ELSE {text} END"

    def joined(self, *texts: str) -> str:
        return f"concat({', '.join(texts)})"

    def integer(self, sql: str) -> str:
        return f"CAST({sql} AS bigint)"

    def whole(self, sql: str) -> str:
        """SQL for a number, rounded, that arrives as an integer."""
        return self.integer(f"round({sql})")

    def readable(self, term: Term) -> str:
        """SQL for a value in the form that is best made text of."""
        return term.sql

    def create_index(self, table: Table, column: Column) -> str:
        """The statement, for the user to run."""
        name = re.sub(r"\W+", "_", f"{table.name} {column.name}").strip("_")
        return f"CREATE INDEX {name} ON {table.name} ({self.quote(column.name)});"

    def generation(self, table: Table) -> Generation:
        return Generation()
