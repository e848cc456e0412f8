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
    """A database's password, from its `password_file` or else from its URL."""
    try:
        return read_password(config.password_file) if config.password_file else config.url.password
    except Outage as error:
        raise Unreachable(error.cause, error.fix) from None


class Server(NamedTuple):
    """What identifies a database server, so that hosts can tell whether they reach the same one."""

    lineage: str  # stays the same when the server is restarted, and may be shared with a clone
    instance: str  # tells the server from a clone. Empty if nothing does


class Session(ABC):
    """A blocking connection to a database, which also writes SQL in that database's dialect.

    Every failure of its driver is raised as a `DatabaseError`. Statements take no parameters, so
    that a `%` or `?` in a user's SQL is just text.
    """

    times: Times
    is_loosely_typed = False  # whether any column may hold anything

    def __init__(self, config: schema.Database) -> None:
        self.config = config
        self.last_heard = time.monotonic()

    def perform(self, work: Callable[["Session"], T]) -> T:
        """Calls `work` with this session, and returns its result.

        `work` has to be safe to call again.
        """
        return work(self)

    def rows(self, sql: str) -> Rows:
        """Runs a statement, and returns all its rows."""
        try:
            return self._execute(sql)
        finally:
            self.last_heard = time.monotonic()

    def one(self, sql: str) -> Any:
        """Runs a query, and returns the first value of its first row."""
        return self.rows(sql)[0][0]

    def quote(self, name: str) -> str:
        """A name as a quoted SQL identifier."""
        return '"' + name.replace('"', '""') + '"'

    def literal(self, text: str) -> str:
        """A text as an SQL string literal."""
        return "'" + text.replace("'", "''") + "'"

    def value(self, value: object) -> str:
        """An SQL literal for a value that the driver has returned."""
        if isinstance(value, bytes):
            return f"x'{value.hex()}'"
        if value is None or isinstance(value, int | float):
            return "NULL" if value is None else repr(value).replace("inf", "9e999")
        return self.literal(str(value))

    def term_of(self, column: Column) -> Term:
        return Term(column.name, self.quote(column.name), column.type, column)

    def term(self, table: Table, key: str, written: str) -> Term:
        """The column that the config has `written` under `key`, or else that as an expression.

        A plain word that names no column raises a `DatabaseError`.
        """
        if column := table.column(written):
            return self.term_of(column)
        if key == "columns" or (re.fullmatch(r"\w+", written) and written.lower() != "rowid"):
            names = ", ".join(column.name for column in table.columns)
            raise DatabaseError(
                f"{table.name} has no column {quoted(written)}", f"Correct `{key}`; it has {names}."
            )
        return Term(written, f"({written})")

    @abstractmethod
    def _execute(self, sql: str) -> Rows:
        """Runs a statement through the driver, and returns all its rows."""

    @abstractmethod
    def column_names(self, sql: str) -> list[str]:
        """Runs a query, and returns the names of its result's columns."""

    @abstractmethod
    def stream(self, sql: str) -> Generator[tuple[Any, ...], None, None]:
        """Yields a query's rows one by one, with values that cannot fail to be fetched.

        The generator has to be read to its end or closed.
        """

    def pages(self, sql: str) -> Generator[Rows, None, None]:
        """Yields a query's rows a few at a time, in lists.

        The generator has to be read to its end or closed.
        """
        with closing(self.stream(sql)) as rows:
            yield from iter(lambda: list(islice(rows, PAGE)), [])

    @abstractmethod
    def abort(self) -> None:
        """Makes the statement in progress fail.

        No other method may be called from another thread.
        """

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def reading(self) -> AbstractContextManager[None]:
        """A read-only transaction."""

    @abstractmethod
    def attempt(self) -> AbstractContextManager[None]:
        """A block of statements that may fail without spoiling the transaction."""

    @abstractmethod
    def tables(self) -> list[str]:
        """The names of the database's tables and views, as a config would write them.

        Partitions are left out.
        """

    @abstractmethod
    def resolve(self, written: str) -> str:
        """The full name of the table or view that a config names, readable or not."""

    @abstractmethod
    def describe(self, written: str, rights: str = "SELECT") -> Table:
        """The columns, keys and indexes of the table or view that a config names.

        `rights` are those that the error asks for, if the login may not read it.
        """

    @abstractmethod
    def definition(self, name: str) -> Rows:
        """Facts about a table that change when it is created anew, or its columns are altered."""

    @abstractmethod
    def as_text(self, sql: str, type_: Type, length: int) -> str:
        """SQL for a value as text that cannot fail to be fetched.

        A text of more than `length` characters loses its middle, and binary data its end.
        """

    @abstractmethod
    def checksum(self, values: Sequence[str]) -> str:
        """SQL for a 32-bit checksum of some SQL values, as a number from 0."""

    @abstractmethod
    def checksum_input(self, term: Term) -> str:
        """SQL for as much of a term's value as goes into a row's checksum.

        It is cheap however large the value is, and alike in any session.
        """

    @abstractmethod
    def begins_as_time(self, sql: str) -> str:
        """SQL for whether a text begins with a date and a time to the second, as in ISO 8601."""

    def server(self) -> Server:
        """What identifies the server at the other end of this connection."""
        raise NotImplementedError("only asked of a database that is reached over the network")

    @abstractmethod
    def change_marker(self, table: Table) -> str | None:
        """SQL for a text that changes, perhaps a little later, whenever the table's rows do.

        None if the database has no such thing for this table.
        """

    def whole_text(self, term: Term, length: int) -> str:
        """SQL for a term's value as text, with a checksum of the whole added if it is cut."""
        text = self.as_text(sql := self.readable(term), term.type, length)
        if term.type in ("integer", "time", "binary"):
            return text
        whole = self.joined(text, self.checksum([sql]))
        return f"CASE WHEN {text} LIKE {self.literal(f'%{CUT}%')} THEN {whole} ELSE {text} END"

    def joined(self, *texts: str) -> str:
        """SQL that concatenates some SQL values."""
        return f"concat({', '.join(texts)})"

    def integer(self, sql: str) -> str:
        """SQL that casts a value to a 64-bit integer."""
        return f"CAST({sql} AS bigint)"

    def whole(self, sql: str) -> str:
        """SQL that rounds a number, and gives it as an integer."""
        return self.integer(f"round({sql})")

    def readable(self, term: Term) -> str:
        """SQL for a term's value in the form that makes the best text, such as an array's lines."""
        return term.sql

    def create_index(self, table: Table, column: Column) -> str:
        """The statement that would create an index on a column, for the user to run."""
        name = re.sub(r"\W+", "_", f"{table.name} {column.name}").strip("_")
        return f"CREATE INDEX {name} ON {table.name} ({self.quote(column.name)});"

    def generation(self, table: Table) -> Generation:
        """The table's present generation: values that change when it is rebuilt."""
        return Generation()
