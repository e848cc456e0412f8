"""Deleting from an application's SQLite file."""

import json
import math
import os
import pwd
import re
import shlex
import stat
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from pathlib import Path

from alertd import access
from alertd.databases.eraser import Dependents, Eraser, Form
from alertd.databases.errors import DatabaseError, Unsafe
from alertd.databases.sqlite import relations
from alertd.databases.sqlite.session import SqliteSession
from alertd.databases.tables import Table, Term, unquote
from alertd.databases.values import unix_seconds_sql
from alertd.databases.walks import KeyWalk, Range, Walk


class SqliteEraser(Eraser):
    session: SqliteSession

    def identity(self) -> object:
        status = self.session.path.stat()
        return status.st_dev, status.st_ino

    def now(self) -> datetime:
        return datetime.now(UTC)  # SQLite has no clock but this host's

    def form(self, table: Table, time: Term) -> Form:
        """Any column may hold anything, so this goes by what it does hold."""
        some = f"SELECT typeof({time.sql}) AS type FROM {table.name} LIMIT 1000"
        types = {type_ for (type_,) in self.session.rows(f"SELECT DISTINCT type FROM ({some})")}
        return "number" if types & {"integer", "real"} and "text" not in types else "text"

    def text_seconds(self, sql: str, naive_shift: float, date_shift: float) -> str:
        # SQLite's own functions take 'now', '12:00', any number and February 31 for times.
        return (
            f"CASE typeof({sql}) WHEN 'text'"
            f" THEN alertd_seconds(CAST({sql} AS BLOB), {naive_shift}, {date_shift})"
            f" ELSE {unix_seconds_sql(sql)} END"
        )

    def vet(self, table: Table, *, archiving: bool) -> None:
        if table.is_view or re.match(r"(?i)\s*CREATE\s+VIRTUAL", self._definition(table)):
            raise Unsafe(
                f"{table.name} is not a plain table", "Name the table that holds the rows."
            )
        path = self.session.path.resolve()
        for each in (path.parent, path):
            if advice := access.advice(each, write=True):
                raise DatabaseError(f"cannot write to {each}", advice)
        _vet_side_files(path)

    def dependents(self, table: Table) -> Dependents:
        return relations.dependents(self.session, table)

    def shares_rows(self, table: Table, watched: str) -> bool:
        return watched == table.name or relations.trace(self.session, table, watched) is not None

    def lineage(self, table: Table, watched: str, column: str) -> tuple[str, str] | None:
        source = (relations.trace(self.session, table, watched) or {}).get(column)
        return (source, "") if source else None

    def present_rows(self, table: Table) -> str:
        key = self._key(table)[0]
        last = self._one(f"SELECT max({key}) FROM {table.name}")
        return f"{key} <= {self.session.value(last)}"

    def reusable_row(self, table: Table) -> str | None:
        if self._key(table) != ["_rowid_"] or "AUTOINCREMENT" in self._definition(table).upper():
            return None
        return f"_rowid_ = (SELECT max(_rowid_) FROM {table.name})"

    def walk(self, table: Table, time: Term, ranges: Sequence[Range]) -> Walk:
        if ranges:
            stretches = [each.of(time.sql) for each in ranges]
            if ranges[0].low == "''":
                stretches.append(f"{time.sql} < ''")  # numbers, which sort before any text
            return KeyWalk(table.name, [time.sql, *self._key(table)], stretches)
        return KeyWalk(table.name, self._key(table))

    def row_ids(self, table: Table, condition: str) -> list[str]:
        key = ", ".join(self._key(table))
        rows = self.session.rows(f"SELECT {key} FROM {table.name} WHERE {condition}")
        return [f"({', '.join(map(self.session.value, row))})" for row in rows]

    def among(self, table: Table, ids: Sequence[str]) -> str:
        return f"({', '.join(self._key(table))}) IN (VALUES {', '.join(ids)})"

    def writing(self, table: Table, timeout: float) -> AbstractContextManager[None]:
        return self.session.writing(timeout)

    def delete(self, table: Table, condition: str) -> int:
        return self.session.change(f"DELETE FROM {table.name} WHERE {condition}")

    def delete_as_json(self, table: Table, condition: str) -> Generator[str, None, None]:
        # No one else writes meanwhile. Deleting by key keeps to the rows that were read, even if
        # the condition depends on the time or on other rows.
        key, ids = self._key(table), []
        rows = self.session.exact_rows(
            f"SELECT {', '.join(key)}, * FROM {table.name} WHERE {condition}"
        )
        for row in rows:
            ids.append(f"({', '.join(self.session.value(v) for _, v in row[: len(key)])})")
            yield json.dumps({name: _plain(value) for name, value in row[len(key) :]})
        if ids:
            self.delete(table, self.among(table, ids))

    def _key(self, table: Table) -> list[str]:
        if re.search(r"(?is)\)[^)]*\bWITHOUT\s+ROWID[^)]*$", self._definition(table)):
            key = relations.primary_key(self.session, unquote(table.name))
            return [self.session.quote(column) for column in key]
        return ["_rowid_"]

    def _definition(self, table: Table) -> str:
        name = self.session.literal(unquote(table.name))
        return str(self._one(f"SELECT sql FROM sqlite_master WHERE name = {name}"))


def _plain(value: object) -> object:
    """As PostgreSQL writes what JSON lacks."""
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return value


def _vet_side_files(path: Path) -> None:
    """Writing makes files beside the database, which its owner has to be able to write too."""
    file, directory = path.stat(), path.parent.stat()
    if os.geteuid() in (0, file.st_uid):  # SQLite hands what root makes to the owner
        return
    shared = file.st_uid == 0
    with suppress(KeyError):
        owner = pwd.getpwuid(file.st_uid)
        shared |= file.st_gid in os.getgrouplist(owner.pw_name, owner.pw_gid)
    cause = "the application could not write to the journal files that cleaning makes"
    if not shared:
        raise Unsafe(cause, f"Give {path} a group that both its owner and alertd are in.")
    if not (directory.st_mode & stat.S_ISGID and directory.st_gid == file.st_gid):
        quoted = shlex.quote(str(path.parent))
        command = f"sudo chgrp {file.st_gid} {quoted} && sudo chmod g+s {quoted}"
        raise Unsafe(cause, f"Run `{command}`, so that they get the database's group.")
