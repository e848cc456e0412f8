"""A connection to MySQL or MariaDB."""

import os
import socket
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import pymysql
from pymysql.cursors import SSCursor

from alertd.config import schema
from alertd.databases.errors import DatabaseError
from alertd.databases.mysql import catalog, connecting
from alertd.databases.mysql.times import MysqlTimes
from alertd.databases.mysql.values import rows_of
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
from alertd.databases.tables import Generation, Table, Term, Type
from alertd.display import CUT

_SERVER = "@@hostname, @@port, @@server_id"
_CREATED = "SELECT unix_timestamp(create_time) FROM information_schema.tables"


class MysqlSession(Session):
    """A blocking connection to MySQL or MariaDB."""

    def __init__(self, config: schema.Database) -> None:
        super().__init__(config)
        self.times = MysqlTimes(self, self._type_of)
        self._connection = connecting.connect(config.url, password_of(config))
        # Ours to shut down from another thread. PyMySQL has no public way to it.
        self._socket = socket.socket(fileno=os.dup(self._connection._sock.fileno()))  # type: ignore[attr-defined]
        self._timeout = 0.0
        [(version, login, logs_statements)] = self.rows(
            "SELECT version(), current_user(), @@log_bin AND @@binlog_format = 'STATEMENT'"
        )
        self.is_mariadb = "MariaDB" in version
        self.account = connecting.account(*login.rsplit("@", 1))
        # READ COMMITTED locks no gaps, so a delete never holds up an insert. A log of statements
        # does not allow it.
        self._level = "REPEATABLE READ" if logs_statements else "READ COMMITTED"
        # Whatever the server's mode, backslashes and quotes mean what alertd takes them to.
        self.rows(
            f"SET sql_mode = '', lock_wait_timeout = {LOCK_TIMEOUT:.0f},"
            f" innodb_lock_wait_timeout = {0 if self.is_mariadb else 1}"  # the least allowed
        )
        # Or a table's time of change is a day old. MariaDB skips the comment.
        self.rows("SET @alertd = 0 /*!80000 , information_schema_stats_expiry = 0 */")
        self.rows(f"SET SESSION TRANSACTION ISOLATION LEVEL {self._level}")

    def _execute(self, sql: str) -> Rows:
        with self._explained(), self._connection.cursor() as cursor:
            cursor.execute(sql)
            return list(rows_of(cursor, "replace"))

    def column_names(self, sql: str) -> list[str]:
        with self._explained(), self._connection.cursor() as cursor:
            cursor.execute(sql)
            return [column[0] for column in cursor.description]

    def change(self, sql: str) -> int:
        """Runs a statement that changes rows, and returns how many it has changed."""
        limit = nullcontext() if self.is_mariadb else self._stopped_at_timeout()
        with limit, self._explained(), self._connection.cursor() as cursor:
            return int(cursor.execute(sql))

    @contextmanager
    def _stopped_at_timeout(self) -> Iterator[None]:
        """A block whose statement is killed from a second session if it runs past the timeout.

        MySQL itself times out only SELECTs.
        """
        [(thread, *server)] = self.rows(f"SELECT connection_id(), {_SERVER}")

        ended = threading.Event()

        def stop() -> None:
            if ended.wait(self._timeout):
                return
            with suppress(DatabaseError), closing(MysqlSession(self.config)) as other:
                is_same = other.rows(f"SELECT {_SERVER}") == [tuple(server)]  # behind a proxy
                while is_same and not ended.wait(0.01):
                    with suppress(DatabaseError):  # within a trigger, it counts as the definer's
                        other.rows(f"KILL QUERY {thread}")

        stopper = threading.Thread(target=stop, daemon=True)
        stopper.start()
        try:
            yield
        finally:
            ended.set()
            stopper.join()  # lest it stop the next statement

    def stream(self, sql: str) -> Generator[tuple[Any, ...], None, None]:
        """Yields a query's rows one by one, with text that is not UTF-8 kept whole."""
        return self._stream(sql, "surrogateescape")

    def pages(self, sql: str) -> Generator[Rows, None, None]:
        with closing(self._stream(sql, "replace")) as rows:
            yield from iter(lambda: list(islice(rows, PAGE)), [])

    def _stream(self, sql: str, errors: str) -> Generator[tuple[Any, ...], None, None]:
        """Yields a query's rows as they arrive. `errors` is for bad text, as in `bytes.decode`."""
        with self._explained(), self._connection.cursor(SSCursor) as cursor:
            cursor.execute(sql)
            yield from rows_of(cursor, errors)

    def _type_of(self, table: Table, sql: str) -> int:
        """MySQL's code for the type of an SQL expression over a table."""
        with self._explained(), self._connection.cursor() as cursor:
            cursor.execute(f"SELECT {sql} FROM {table.name} LIMIT 0")
            return int(cursor.description[0][1])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """A block in which PyMySQL's errors are raised as alertd's."""
        try:
            yield
        except pymysql.Error as error:
            raise connecting.in_statement(error, lost=not self._connection.open) from None

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def literal(self, text: str) -> str:
        return super().literal(text.replace("\\", "\\\\"))

    def abort(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        with suppress(pymysql.Error):
            self._connection.close()
        self._socket.close()

    def reading(self) -> AbstractContextManager[None]:
        return self.transaction("READ ONLY", STATEMENT_TIMEOUT)

    @contextmanager
    def transaction(self, mode: str, timeout: float) -> Iterator[None]:
        """A transaction whose statements may each take `timeout` seconds.

        `mode` is READ ONLY or READ WRITE.
        """
        if timeout != self._timeout:
            in_mysql = f"max_execution_time = {timeout * 1000:.0f}"
            self.rows(f"SET {f'max_statement_time = {timeout}' if self.is_mariadb else in_mysql}")
            self._timeout = timeout
        self.rows(f"START TRANSACTION {mode}")
        try:
            yield
        except BaseException:
            if self._connection.open:
                self.rows("ROLLBACK")
            raise
        self.rows("COMMIT")

    def attempt(self) -> AbstractContextManager[None]:
        return nullcontext()

    def tables(self) -> list[str]:
        return [name for _, name in catalog.names(self)]

    def resolve(self, written: str) -> str:
        return catalog.resolve(self, written, self._grant("SELECT"))

    def describe(self, written: str, rights: str = "SELECT") -> Table:
        grant = self._grant(rights)
        table = catalog.describe(self, catalog.resolve(self, written, grant), grant)
        if self._is_dump_placeholder(table):
            raise DatabaseError(
                f"the view {table.name} is the stand-in that a restore begins with",
                "Let the restore finish, or create the view again.",
            )
        return replace(table, generation=self.generation(table))

    def _is_dump_placeholder(self, table: Table) -> bool:
        """Whether a view is the placeholder that a restore from mysqldump creates first.

        That has one row, of ones or of NULLs.
        """
        types = {column.type for column in table.columns}
        if not table.is_view or len(types) > 1 or "text" in types:
            return False
        names = ", ".join(self.quote(column.name) for column in table.columns if column.readable)
        rows = self.rows(f"SELECT {names} FROM {table.name} LIMIT 2")
        return len(rows) == 1 and set(rows[0]) in ({1}, {None})

    def definition(self, name: str) -> Rows:
        this = catalog.about(self, name)
        return self.rows(f"""
            SELECT column_name, column_type, ({_CREATED} WHERE {this})
            FROM information_schema.columns WHERE {this} ORDER BY ordinal_position
        """)

    def generation(self, table: Table) -> Generation:
        found = self.rows(f"{_CREATED} WHERE {catalog.about(self, table.name)}")
        return Generation(creation=str(found[0][0]) if found else "")

    def _grant(self, rights: str) -> str:
        """The statement that gives this login some rights, with a place for {table}."""
        return f"GRANT {rights} ON {{table}} TO {self.account};"

    def as_text(self, sql: str, type_: Type, length: int) -> str:
        if type_ == "binary":
            return f"left({sql}, {length})"
        if type_ == "integer":
            return sql
        text = f"convert({sql} USING utf8mb4)"
        return (
            f"CASE WHEN char_length({text}) <= {length} THEN {text} ELSE concat("
            f"left({text}, {length // 2}), {self.literal(CUT)}, right({text}, {length // 2})) END"
        )

    def readable(self, term: Term) -> str:
        # As text, a TIMESTAMP would not say which zone it is in.
        is_zoned = term.column and term.column.declared == "timestamp"
        return f"unix_timestamp({term.sql})" if is_zoned else term.sql

    def checksum(self, values: Sequence[str]) -> str:
        return f"crc32(concat_ws('|', {', '.join(f'cast({each} AS BINARY)' for each in values)}))"

    def checksum_input(self, term: Term) -> str:
        if term.type in ("integer", "number", "time"):
            return self.readable(term)
        return f"concat(left({term.sql}, {CHECKSUM_LENGTH}), length({term.sql}))"

    def begins_as_time(self, sql: str) -> str:
        return f"convert({sql} USING utf8mb4) COLLATE utf8mb4_bin REGEXP '^{ISO_START}'"

    def change_marker(self, table: Table) -> str | None:
        """SQL for the times of a table's creation and last change, or None unless it is InnoDB's.

        The time of a change is in whole seconds, so it counts only once it has passed.
        """
        if table.engine != "InnoDB":
            return None
        return f"""(
            SELECT concat_ws(' ', create_time, if(update_time > now() - INTERVAL 2 SECOND, now(6),
                update_time))
            FROM information_schema.tables WHERE {catalog.about(self, table.name)}
        )"""

    def integer(self, sql: str) -> str:
        return f"cast({sql} AS SIGNED)"

    def server(self) -> Server:
        return Server(self.one(f"SELECT concat_ws(' ', {_SERVER}, database())"), "")

    def is_read_only(self) -> bool:
        """Whether the server has `read_only` set, as a replica usually has."""
        return bool(self.one("SELECT concat(@@read_only) NOT IN ('0', 'OFF')"))
