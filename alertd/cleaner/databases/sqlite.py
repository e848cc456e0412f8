"""Deleting from an application's SQLite file."""

import os
import pwd
import re
import shlex
import stat
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from alertd import access
from alertd.cleaner.databases import sqlite_relations
from alertd.cleaner.databases.deleter import Dependents, KeyedDeleter, SaveRows, json_line
from alertd.cleaner.databases.walks import KeyWalk, Walk
from alertd.config import schema
from alertd.databases.errors import DatabaseError, Unsafe
from alertd.databases.sqlite.session import SqliteSession
from alertd.databases.tables import Table, Term, unquote
from alertd.databases.times import Range


class SqliteDeleter(KeyedDeleter):
    """The `Deleter` for SQLite."""

    session: SqliteSession

    def identity(self) -> object:
        status = self.session.path.stat()
        return status.st_dev, status.st_ino

    def require_safe(self, table: Table, clean: schema.Clean) -> None:
        if table.is_view or re.match(r"(?i)\s*CREATE\s+VIRTUAL", self._definition(table)):
            raise Unsafe(
                f"{table.name} is not a plain table", "Name the table that holds the rows."
            )
        path = self.session.path.resolve()
        for each in (path.parent, path):
            if advice := access.advice(each, write=True):
                raise DatabaseError(f"cannot write to {each}", advice)
        _require_shared_side_files(path)

    def shrink_statement(self, table: Table) -> str:
        return "" if self.session.one("PRAGMA auto_vacuum") == 1 else "VACUUM;"

    def dependents(self, table: Table) -> Dependents:
        return sqlite_relations.dependents(self.session, table)

    def shares_rows(self, table: Table, watched: str) -> bool:
        return (
            watched == table.name
            or sqlite_relations.view_columns(self.session, table, watched) is not None
        )

    def source_column(self, table: Table, watched: str, column: str) -> tuple[str, str] | None:
        source = (sqlite_relations.view_columns(self.session, table, watched) or {}).get(column)
        return (source, "") if source else None

    def present_rows(self, table: Table) -> str:
        key = self.key(table)[0]
        last = self.session.one(f"SELECT max({key}) FROM {table.name}")
        return f"{key} <= {self.session.value(last)}"

    def reusable_row(self, table: Table) -> str | None:
        if self.key(table) != ["_rowid_"] or "AUTOINCREMENT" in self._definition(table).upper():
            return None
        return f"_rowid_ = (SELECT max(_rowid_) FROM {table.name})"

    def walk(self, table: Table, time: Term, ranges: Sequence[Range]) -> Walk:
        if ranges:
            stretches = [each.of(time.sql) for each in ranges]
            if ranges[0].low == "''":
                stretches.append(f"{time.sql} < ''")  # numbers, which sort before any text
            return KeyWalk(table.name, [time.sql, *self.key(table)], stretches)
        return KeyWalk(table.name, self.key(table))

    def among(self, table: Table, ids: Sequence[str]) -> str:
        return f"({', '.join(self.key(table))}) IN (VALUES {', '.join(ids)})"

    def writing(self, table: Table, timeout: float) -> AbstractContextManager[None]:
        return self.session.writing(timeout)

    def delete(self, table: Table, condition: str, save: SaveRows | None) -> int:
        if save is None:
            return self.session.change(f"DELETE FROM {table.name} WHERE {condition}")
        names = [column.name for column in table.columns]
        values = ", ".join([*self.key(table), *map(self.session.quote, names)])
        rows = self.session.stream(f"SELECT {values} FROM {table.name} WHERE {condition}")
        ids = []

        def lines() -> Iterator[str]:
            for row in rows:
                ids.append(self.row_id(row[: -len(names)]))
                yield json_line(names, row[-len(names) :])

        save(lines())  # exactly these rows go
        return self.delete(table, self.among(table, ids), None) if ids else 0

    def key(self, table: Table) -> list[str]:
        return [table.row_id] if table.row_id else [self.session.quote(each) for each in table.key]

    def _definition(self, table: Table) -> str:
        """The statement that created the table."""
        name = self.session.literal(unquote(table.name))
        return str(self.session.one(f"SELECT sql FROM sqlite_master WHERE name = {name}"))


def _require_shared_side_files(path: Path) -> None:
    """Raises `Unsafe` if the database's owner could not write to alertd's journal files.

    Writing to a SQLite database makes such files beside it, and the application needs them too.
    """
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
