"""What alertd asks of a connection. Each database answers in a module of its own."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, closing
from itertools import islice
from typing import Any, TypeVar

from alertd.config import schema
from alertd.config.secrets import read_password
from alertd.databases.errors import DatabaseError, Unreachable
from alertd.databases.tables import Column, Generation, Table, Term, Type
from alertd.databases.times import Times
from alertd.errors import Outage
from alertd.text import quoted

# A statement is given up by the server first, which is tidy, and by alertd if that stays silent.
STATEMENT_TIMEOUT = 10.0
SILENCE_TIMEOUT = 15.0
# Waiting for a lock holds up those who wait behind.
LOCK_TIMEOUT = 2.0

PAGE = 250  # rows

T = TypeVar("T")
Rows = list[tuple[Any, ...]]

# Among writers, one that cannot be told apart from others of its sort.
ANONYMOUS_WRITER = "?"


def password_of(config: schema.Database) -> str:
    try:
        return read_password(config.password_file) if config.password_file else config.url.password
    except Outage as error:
        raise Unreachable(error.cause, error.fix) from None


class Session(ABC):
    """A blocking connection. Every failure of its driver is raised as a `DatabaseError`.

    Statements take no parameters, so that a `%` or `?` in a user's SQL is just text.
    """

    times: Times
    rounds_times = False  # whether `Times.literal` may be early
    sorts_bytewise = False  # whether text is ordered by its bytes, whatever the locale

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
        """A read-only transaction. Once it has read a table, no one can truncate that."""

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
    def as_text(self, sql: str, type_: Type, length: int) -> str:
        """SQL for a value that cannot fail to be fetched, less its middle if it is longer."""

    @abstractmethod
    def checksum(self, values: Sequence[str]) -> str:
        """SQL for 32 bits that tell rows apart."""

    def whole(self, sql: str) -> str:
        """SQL for a number, rounded, that arrives as an integer."""
        return f"CAST(round({sql}) AS bigint)"

    def readable(self, term: Term) -> str:
        """SQL for a value in the form that is best made text of."""
        return term.sql

    @abstractmethod
    def keys_within(
        self, table: Table, key: str, ranges: Sequence[tuple[int, int]], limit: int
    ) -> list[int]:
        """Up to `limit` keys that lie in the ranges, found by one index look-up for each."""

    def create_index(self, table: Table, column: Column) -> str:
        """The statement, for the user to run."""
        name = re.sub(r"\W+", "_", f"{table.name} {column.name}").strip("_")
        return f"CREATE INDEX {name} ON {table.name} ({self.quote(column.name)});"

    def generation(self, table: Table) -> Generation:
        return Generation()

    def writers(self, table: Table, key: str, ranges: Sequence[tuple[int, int]]) -> frozenset[str]:
        """The transactions that may have taken a key in these ranges, and not yet committed."""
        return frozenset()

    def blind_spots(self, table: Table) -> list[str]:
        """Why `writers` may miss some, so that only `late_window` covers their rows."""
        return []
