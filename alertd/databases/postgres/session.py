"""A connection to PostgreSQL.

It keeps no session state (no SET, no prepared statement), so a pooler may hand each of its
transactions to another server connection.
"""

import os
import socket
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from itertools import count
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import make_conninfo

from alertd import access
from alertd.config import schema
from alertd.databases.errors import DatabaseError
from alertd.databases.postgres import catalog, failures
from alertd.databases.postgres.results import one_by_one
from alertd.databases.postgres.times import PostgresTimes
from alertd.databases.session import (
    CHECKSUM_LENGTH,
    ISO_START,
    LOCK_TIMEOUT,
    PAGE,
    STATEMENT_TIMEOUT,
    Rows,
    Server,
    Session,
    password_of,
)
from alertd.databases.tables import Column, Generation, Table, Term, Type
from alertd.display import CUT

_CONNECT_TIMEOUT = 10
_CONNECTION_DEFAULTS = {
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
    "application_name": "alertd",
}

_AHEAD = 20  # pages that are asked for at once, so that the server works while one is unpacked

_SETTINGS = f"""
    SET LOCAL statement_timeout = {STATEMENT_TIMEOUT * 1000:.0f};
    SET LOCAL lock_timeout = {LOCK_TIMEOUT * 1000:.0f};
    SET LOCAL idle_in_transaction_session_timeout = '1min';
    SET LOCAL row_security = off;  -- rows that a policy hides become an error
    SET LOCAL jit = off;
    SET LOCAL bytea_output = hex;
    SET LOCAL cursor_tuple_fraction = 1;
    SET LOCAL DateStyle = ISO
"""


class _AnyBytes(Loader):
    """Decodes text from a SQL_ASCII database, and keeps the bytes that are not UTF-8."""

    def load(self, data: Buffer) -> str:
        return bytes(data).decode(errors="surrogateescape")


def _connect(conninfo: str) -> psycopg.Connection[Any]:
    """Opens a connection to PostgreSQL, which can also read any text of a SQL_ASCII database.

    The parameters come as text, so that no option of the URL is taken for an argument of psycopg's.
    """
    connection = psycopg.connect(conninfo, autocommit=True, prepare_threshold=None)
    if connection.info.parameter_status("server_encoding") == "SQL_ASCII":
        # Such a database holds any bytes, and asked for UTF-8 fails on one that is not.
        connection.close()
        conninfo = make_conninfo(conninfo, client_encoding="SQL_ASCII")
        connection = psycopg.connect(conninfo, autocommit=True, prepare_threshold=None)
        for type_ in (0, "text", "varchar", "bpchar", "name"):
            connection.adapters.register_loader(type_, _AnyBytes)
    return connection


class PostgresSession(Session):
    """A blocking connection to PostgreSQL."""

    def __init__(self, config: schema.Database) -> None:
        super().__init__(config)
        url = config.url
        self.times = PostgresTimes(self)
        password = password_of(config)
        given = {
            "host": ",".join(host for host, _ in url.servers),
            "port": ",".join(str(port or "") for _, port in url.servers),
            "dbname": url.name,
            "user": url.user,
            "connect_timeout": max(_CONNECT_TIMEOUT // len(url.servers), 2),  # for each server
        }
        parameters: dict[str, Any] = {
            **_CONNECTION_DEFAULTS,
            **{name: value for name, value in {**given, "password": password}.items() if value},
            **dict(url.options),
            "client_encoding": "UTF8",
        }
        try:
            self._connection = _connect(make_conninfo("", **parameters))
        except psycopg.Error as error:
            raise failures.at_connect(error, url, url.user or access.user_name()) from None
        # Ours to shut down from another thread, whatever libpq has done with its own.
        self._socket = socket.socket(fileno=os.dup(self._connection.fileno()))
        self._cursors = count()
        self.user = self._connection.info.user

    def _execute(self, sql: str) -> Rows:
        with self._explained():
            cursor = self._connection.execute(sql.encode())
            return cursor.fetchall() if cursor.description else []

    def column_names(self, sql: str) -> list[str]:
        with self._explained():
            return [each.name for each in self._connection.execute(sql.encode()).description or ()]

    def pages(self, sql: str) -> Generator[Rows, None, None]:
        name = f"alertd_{next(self._cursors)}"  # the end of the transaction closes it
        self.rows(f"DECLARE {name} NO SCROLL CURSOR FOR {sql}")
        fetch = f"FETCH {PAGE} FROM {name};"
        yield (page := self.rows(fetch))
        while len(page) == PAGE:
            with self._explained(), closing(one_by_one(self._connection, fetch * _AHEAD)) as pages:
                for page in pages:
                    self.last_heard = time.monotonic()
                    yield page

    def change(self, sql: str) -> int:
        """Runs a statement that changes rows, and returns how many it has changed."""
        with self._explained():
            return self._connection.execute(sql.encode()).rowcount

    def stream(self, sql: str) -> Generator[tuple[Any, ...], None, None]:
        statement = f"COPY ({sql}) TO STDOUT".encode()
        with self._explained(), self._connection.cursor().copy(statement) as copy:
            yield from copy.rows()
        self.last_heard = time.monotonic()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """A block in which psycopg's errors are raised as alertd's."""
        try:
            yield
        except psycopg.Error as error:
            raise failures.in_statement(error, lost=self._connection.closed) from None

    def literal(self, text: str) -> str:
        return "E" + super().literal(text.replace("\\", "\\\\"))

    def abort(self) -> None:
        # Cancelling would take a new connection, which a silent server would not answer either.
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._connection.close()
        self._socket.close()

    def reading(self) -> AbstractContextManager[None]:
        return self.transaction("READ ONLY")

    @contextmanager
    def transaction(self, mode: str) -> Iterator[None]:
        """A transaction with alertd's timeouts and settings. `mode` is READ ONLY or READ WRITE."""
        # Under a stricter level, a table that ALTER TABLE has just rewritten would look empty.
        self.rows(f"BEGIN ISOLATION LEVEL READ COMMITTED {mode}; {_SETTINGS}")
        try:
            yield
        except BaseException:
            if not self._connection.closed:
                self.rows("ROLLBACK")
            raise
        self.rows("COMMIT")

    @contextmanager
    def attempt(self) -> Iterator[None]:
        self.rows("SAVEPOINT attempt")
        try:
            yield
        except DatabaseError:
            if not self._connection.closed:
                self.rows("ROLLBACK TO attempt; RELEASE attempt")
            raise
        self.rows("RELEASE attempt")

    def tables(self) -> list[str]:
        return catalog.tables(self)

    def checksum(self, values: Sequence[str]) -> str:
        return f"(hashtext(concat_ws('|', {', '.join(values)}))::bigint + 2147483648)"

    def checksum_input(self, term: Term) -> str:
        if term.column and term.column.declared == "timestamp with time zone":
            return f"timestamptz_send({term.sql})"  # as text, it would be in the session's zone
        if term.type in ("integer", "number", "time", "other"):
            return term.sql
        # Neither of these fetches the rest of a large value.
        value = term.sql if term.type == "binary" else f"({term.sql})::text"
        return f"substr({value}, 1, {CHECKSUM_LENGTH}), octet_length({value})"

    def begins_as_time(self, sql: str) -> str:
        return f"{sql} ~ '^{ISO_START}'"

    def server(self) -> Server:
        [found] = self.rows("""
            SELECT system_identifier || ' ' || current_database(),
                extract(epoch FROM pg_postmaster_start_time())::text
            FROM pg_control_system()
        """)
        return Server(*found)

    def change_marker(self, table: Table) -> str:
        return catalog.change_marker(table)

    def value(self, value: object) -> str:
        return (
            f"decode('{value.hex()}', 'hex')" if isinstance(value, bytes) else super().value(value)
        )

    def readable(self, term: Term) -> str:
        if term.type != "array" or not term.column:
            return term.sql
        if "json" in term.column.declared:  # such as a job's attempts, of which the last counts
            return f"{term.sql}[array_upper({term.sql}, 1)]"
        return f"array_to_string({term.sql}, chr(10))"

    def resolve(self, written: str) -> str:
        return catalog.resolve(self, written)

    def describe(self, written: str, rights: str = "SELECT") -> Table:
        return catalog.describe(self, written, self.user, rights)

    def definition(self, name: str) -> Rows:
        return catalog.definition(self, name)

    def create_index(self, table: Table, column: Column) -> str:
        return f"CREATE INDEX CONCURRENTLY ON {table.name} ({failures.identifier(column.name)});"

    def generation(self, table: Table) -> Generation:
        return catalog.generation(self, table)

    def as_text(self, sql: str, type_: Type, length: int) -> str:
        if type_ == "binary":
            return f"substring({sql} for {length})"
        text = f"({sql})::text"
        if type_ in ("integer", "time"):
            return text
        # octet_length is known without fetching a large value; length is not.
        return (
            f"CASE WHEN octet_length({text}) <= {length} THEN {text}"
            f" WHEN length(left({text}, {length + 1})) <= {length} THEN {text}"
            f" ELSE left({text}, {length // 2}) || {self.literal(CUT)}"
            f" || right({text}, {length // 2}) END"
        )
