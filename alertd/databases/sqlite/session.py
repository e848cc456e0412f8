"""A SQLite file. It is open only during a transaction, so a replaced file is followed."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from alertd.config import schema
from alertd.databases.errors import BadValue, DatabaseError, TooSlow, Unreachable
from alertd.databases.session import STATEMENT_TIMEOUT, Rows, Session
from alertd.databases.sqlite.guest import visit
from alertd.databases.tables import Column, Table, Type, no_such_table, split_name
from alertd.text import CUT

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
_BAD_VALUES = ("malformed JSON", "integer overflow", "too big")


class SqliteSession(Session):
    def __init__(self, config: schema.Database) -> None:
        super().__init__()
        self._path = Path(config.url.name)
        self._connection: sqlite3.Connection | None = None
        self._give_up = 0.0
        self._aborted = False

    def _execute(self, sql: str) -> Rows:
        assert self._connection, "outside a transaction"
        self._give_up = time.monotonic() + STATEMENT_TIMEOUT
        try:
            return self._connection.execute(sql).fetchall()
        except sqlite3.Error as error:
            raise self._explain(error) from None

    def abort(self) -> None:
        self._aborted = True

    def close(self) -> None:
        """Nothing is open between transactions."""

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            with visit(self._path) as self._connection:
                self._connection.text_factory = lambda raw: raw.decode(errors="replace")
                self._connection.set_progress_handler(self._should_stop, 100_000)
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

    def describe(self, written: str) -> Table:
        types: dict[str, str] = dict(
            self.rows("SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view')")
        )
        names = {name.lower(): name for name in types}
        schema_name, bare = split_name(written)
        name = names.get((bare if schema_name in ("", "main") else written).lower())
        if name is None:
            raise no_such_table(written, list(names.values()))
        literal = self.literal(name)
        indexes = self.rows(f"""
            SELECT max(CASE seqno WHEN 0 THEN part.name END), list."unique" AND count(*) = 1
            FROM pragma_index_list({literal}) list, pragma_index_info(list.name) part
            WHERE NOT list.partial GROUP BY list.name
        """)
        found = self.rows(f"SELECT name, upper(type), pk FROM pragma_table_xinfo({literal})")
        one_key = sum(bool(in_key) for _, _, in_key in found) == 1
        columns = []
        for column, declared, in_key in found:
            fitting = (type_ for part, type_ in _TYPES if part in declared)
            primary = bool(in_key) and one_key
            columns.append(
                Column(
                    column,
                    next(fitting, "number" if declared else "text"),
                    declared,
                    primary=primary,
                    unique=primary or (column, 1) in indexes,
                    indexed=primary or column in dict(indexes),
                    serial=primary and declared == "INTEGER",
                )
            )
        return Table(self.quote(name), tuple(columns), is_view=types[name] == "view")

    def as_text(self, sql: str, type_: Type, length: int) -> str:
        # Any column may hold anything. Measured as a blob, since length() stops at a NUL.
        return (
            f"CASE WHEN length(CAST({sql} AS BLOB)) <= {length} THEN {sql}"
            f" WHEN typeof({sql}) = 'blob' OR length({sql}) <= {length}"
            f" THEN substr({sql}, 1, {length})"
            f" ELSE substr({sql}, 1, {length // 2}) || {self.literal(CUT)}"
            f" || substr({sql}, -{length // 2}) END"
        )

    def keys_within(
        self, table: Table, key: str, ranges: Sequence[tuple[int, int]], limit: int
    ) -> list[int]:
        values = ",".join(f"({low},{high})" for low, high in ranges)
        rows = self.rows(f"""
            WITH alertd_gap (alertd_low, alertd_high) AS (VALUES {values})
            SELECT {key} FROM alertd_gap CROSS JOIN {table.name}
            WHERE {key} BETWEEN alertd_low AND alertd_high LIMIT {limit}
        """)
        return [key for (key,) in rows]

    def _should_stop(self) -> bool:
        return self._aborted or time.monotonic() > self._give_up

    def _explain(self, error: sqlite3.Error) -> DatabaseError:
        name = getattr(error, "sqlite_errorname", "SQLITE_ERROR")
        if name == "SQLITE_INTERRUPT":
            return TooSlow("a statement took too long", "Check that the key has an index.")
        if any(sign in str(error) for sign in _BAD_VALUES):
            return BadValue(str(error))
        if name == "SQLITE_ERROR":
            return DatabaseError(str(error))
        return Unreachable(f"cannot read {self._path}: {error}")
