"""A session with a SQLite file, which is open only during a transaction."""

import sqlite3
import time
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from alertd.config import schema
from alertd.databases.errors import BadValue, DatabaseError, Held, Locked, TooSlow, Unreachable
from alertd.databases.session import CHECKSUM_LENGTH, ISO_START, STATEMENT_TIMEOUT, Rows, Session
from alertd.databases.sqlite import read_only, sharing
from alertd.databases.sqlite.times import SqliteTimes, alertd_seconds
from alertd.databases.tables import Column, Table, Term, Type, no_such_table, split_name, unquote
from alertd.display import CUT

T = TypeVar("T")

# By a part of the declared type; the first that fits. A column without one may hold anything.
_TYPES: tuple[tuple[str, Type], ...] = (
    ("INT", "integer"),
    ("DATE", "time"),
    ("TIME", "time"),
    ("JSON", "json"),
    ("CHAR", "text"),
    ("CLOB", "text"),
    ("TEXT", "text"),
    ("STRING", "text"),
    ("BLOB", "binary"),
    ("BOOL", "other"),
)
_PAGE = 8  # rows: few, so that a fetch of huge ones can be given up in time
_WRITE_WAIT = 0.05  # seconds to wait for the write lock, while new readers queue behind
_BAD_VALUES = ("malformed JSON", "integer overflow", "too big")


class SqliteSession(Session):
    """A session with an application's SQLite file.

    The file is open only during a transaction, so one that has been replaced is followed.
    """

    is_loosely_typed = True

    def __init__(self, config: schema.Database) -> None:
        super().__init__(config)
        self._timeout = STATEMENT_TIMEOUT
        self.times = SqliteTimes(self)
        self.path = Path(config.url.name)
        self._connection: sqlite3.Connection | None = None
        self._give_up = 0.0
        self._aborted = False
        self._holding = ExitStack()
        self._keeps_side_files = True  # false while `perform` has yet to see to that

    def _execute(self, sql: str) -> Rows:
        with self._statement() as connection:
            return connection.execute(sql).fetchall()

    def column_names(self, sql: str) -> list[str]:
        with self._statement() as connection:
            return [column[0] for column in connection.execute(sql).description]

    def pages(self, sql: str) -> Generator[Rows, None, None]:
        with self._statement() as connection, closing(connection.execute(sql)) as cursor:
            yield from iter(partial(cursor.fetchmany, _PAGE), [])

    def change(self, sql: str) -> int:
        """Runs a statement that changes rows, and returns how many it has changed."""
        with self._statement() as connection:
            return connection.execute(sql).rowcount

    def stream(self, sql: str) -> Generator[tuple[Any, ...], None, None]:
        """Yields a query's rows one by one, with text that is not UTF-8 kept whole."""
        with self._statement() as connection:
            connection.text_factory = partial(bytes.decode, errors="surrogateescape")
            yield from connection.execute(sql)

    @contextmanager
    def _statement(self) -> Iterator[sqlite3.Connection]:
        """The connection for one statement, which is timed, and whose errors become alertd's."""
        assert self._connection, "outside a transaction"
        self._connection.text_factory = partial(bytes.decode, errors="replace")
        self._give_up = time.monotonic() + self._timeout
        try:
            yield self._connection
        except sqlite3.Error as error:
            raise self._explain(error) from None

    def abort(self) -> None:
        self._aborted = True

    def close(self) -> None:
        """Does nothing, since the file is not open between transactions."""

    def perform(self, work: Callable[[Session], T]) -> T:
        """Calls `work` with this session, and again if the application opens the file meanwhile.

        The application's side files are kept in place for the second call.
        """
        with self._holding:
            self._keeps_side_files = False
            try:
                return work(self)
            except read_only.OpenedMeanwhile:
                return work(self)

    @contextmanager
    def reading(self) -> Iterator[None]:
        if not self._keeps_side_files:
            self._holding.enter_context(read_only.keeping_side_files(self.path))
            self._keeps_side_files = True
        with self._transaction(read_only.transaction(self.path), STATEMENT_TIMEOUT):
            yield

    def writing(self, timeout: float) -> AbstractContextManager[None]:
        """An exclusive transaction, whose statements may each take `timeout` seconds."""
        return self._transaction(_as_writer(self.path), timeout)

    @contextmanager
    def _transaction(
        self, opening: AbstractContextManager[sqlite3.Connection], timeout: float
    ) -> Iterator[None]:
        """A block in which the session uses the connection that `opening` gives.

        The connection gets alertd's SQL functions, and each statement may take `timeout` seconds.
        """
        self._timeout = timeout
        try:
            with opening as self._connection:
                self._connection.set_progress_handler(self._should_stop, 100_000)
                self._connection.create_function(
                    "alertd_seconds", 3, alertd_seconds, deterministic=True
                )
                self._connection.create_function(
                    "alertd_checksum", -1, _checksum, deterministic=True
                )
                self._connection.create_function("alertd_change_marker", 0, self._file_times)
                yield
        except sqlite3.Error as error:
            raise self._explain(error) from None
        finally:
            self._connection = None

    def attempt(self) -> AbstractContextManager[None]:
        return nullcontext()

    def quote(self, name: str) -> str:
        # In double quotes, the name of a column that is gone would be taken for a string.
        return "`" + name.replace("`", "``") + "`"

    def tables(self) -> list[str]:
        names = self.rows(
            "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY 1"
        )
        return [name for (name,) in names]

    def checksum(self, values: Sequence[str]) -> str:
        return f"alertd_checksum({', '.join(f'CAST({value} AS BLOB)' for value in values)})"

    def checksum_input(self, term: Term) -> str:
        is_long = f"length(CAST({term.sql} AS BLOB)) > {CHECKSUM_LENGTH}"
        start = f"substr({term.sql}, 1, {CHECKSUM_LENGTH}) || length(CAST({term.sql} AS BLOB))"
        return (
            term.sql if term.type in ("integer", "time") else f"iif({is_long}, {start}, {term.sql})"
        )

    def begins_as_time(self, sql: str) -> str:
        return f"typeof({sql}) = 'text' AND {sql} GLOB '{ISO_START}*'"

    def change_marker(self, table: Table) -> str:
        return "alertd_change_marker()"

    def joined(self, *texts: str) -> str:
        return " || ".join(texts)

    def resolve(self, written: str) -> str:
        names = {name.lower(): name for name in self.tables()}
        schema_name, bare = split_name(written)
        name = names.get((bare if schema_name in ("", "main") else written).lower())
        if name is None:
            raise no_such_table(written, list(names.values()))
        return self.quote(name)

    def describe(self, written: str, rights: str = "SELECT") -> Table:
        name = self.resolve(written)
        literal = self.literal(unquote(name))
        is_view = self.rows(f"SELECT 1 FROM sqlite_master WHERE name = {literal} AND type = 'view'")
        indexes = self.rows(f"""
            SELECT max(CASE seqno WHEN 0 THEN part.name END), list."unique" AND count(*) = 1
            FROM pragma_index_list({literal}) list, pragma_index_info(list.name) part
            WHERE NOT list.partial GROUP BY list.name
        """)
        found = self.rows(
            f"SELECT name, upper(type), dflt_value, pk FROM pragma_table_xinfo({literal})"
        )
        key = tuple(column for column, *_, place in sorted(found, key=lambda c: c[3]) if place)
        columns = []
        for column, declared, default, _ in found:
            fitting = (type_ for part, type_ in _TYPES if part in declared)
            primary = key == (column,)
            columns.append(
                Column(
                    column,
                    next(fitting, "number" if declared else "text"),
                    declared,
                    primary=primary,
                    unique=primary or (column, 1) in indexes,
                    indexed=primary or column in dict(indexes),
                    serial=primary and declared == "INTEGER",
                    default=default or "",
                )
            )
        has_row_ids = self.rows(
            f"SELECT 1 FROM pragma_table_list({literal}) WHERE type = 'table' AND NOT wr"
        )
        row_id = "_rowid_" if has_row_ids else ""
        return Table(name, tuple(columns), is_view=bool(is_view), key=key, row_id=row_id)

    def definition(self, name: str) -> Rows:
        return self.rows(
            f"SELECT name, type FROM pragma_table_xinfo({self.literal(unquote(name))})"
        )

    def as_text(self, sql: str, type_: Type, length: int) -> str:
        # Any column may hold anything. Measured as a blob, since length() stops at a NUL.
        return (
            f"CASE WHEN length(CAST({sql} AS BLOB)) <= {length} THEN {sql}"
            f" WHEN typeof({sql}) = 'blob' OR length({sql}) <= {length}"
            f" THEN substr({sql}, 1, {length})"
            f" ELSE substr({sql}, 1, {length // 2}) || {self.literal(CUT)}"
            f" || substr({sql}, -{length // 2}) END"
        )

    def _file_times(self) -> str:
        """A text that changes whenever the file or its WAL does, from their modification times.

        A file's time is coarse, so it counts only once it has passed.
        """
        times, path = [], self.path.resolve()
        for file in (path, Path(f"{path}-wal")):
            with suppress(OSError):
                times.append(file.stat().st_mtime)
        return str(time.time() if abs(time.time() - max(times, default=0)) < 1 else times)

    def _should_stop(self) -> bool:
        """Whether the running statement has been aborted, or has run past its timeout."""
        return self._aborted or time.monotonic() > self._give_up

    def _explain(self, error: sqlite3.Error) -> DatabaseError:
        """alertd's error for one that SQLite has raised."""
        name = getattr(error, "sqlite_errorname", "SQLITE_ERROR")
        if name == "SQLITE_INTERRUPT":
            return TooSlow("a statement took too long", "An index may help.")
        if any(sign in str(error) for sign in _BAD_VALUES):
            return BadValue(str(error))
        if name == "SQLITE_ERROR":
            return DatabaseError(str(error))
        if name.startswith("SQLITE_BUSY"):
            return Locked("the application keeps the database locked")
        if name == "SQLITE_CONSTRAINT_TRIGGER" and "FOREIGN KEY" not in str(error):
            return BadValue(str(error))
        if name.startswith("SQLITE_CONSTRAINT"):
            return Held(str(error))
        return Unreachable(f"cannot use {self.path}: {error}")


@contextmanager
def _as_writer(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection to a SQLite file in an exclusive transaction, which is committed on success."""
    path = path.resolve()
    uri = f"{path.as_uri()}?mode=rw"
    with (
        sharing.using(path, writes=True),
        closing(sqlite3.connect(uri, uri=True, timeout=_WRITE_WAIT)) as connection,
    ):
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("BEGIN EXCLUSIVE")  # so that no reader can hold up the commit
        yield connection
        connection.set_progress_handler(None, 0)
        connection.commit()


def _checksum(*values: bytes | None) -> int:
    """The CRC-32 of some values, which SQL calls as `alertd_checksum`."""
    return zlib.crc32(b"|".join(value or b"" for value in values))
