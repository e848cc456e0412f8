"""How a table hangs together with others: foreign keys, triggers and views."""

import re
import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from itertools import chain, repeat

from alertd.cleaner.databases.deleter import Dependents, Reference
from alertd.cleaner.databases.foreign_keys import reach
from alertd.databases.session import Session
from alertd.databases.tables import Table, unquote

_ON_DELETE = re.compile(r"(?is)(?:(?!\bBEGIN\b).)*\bDELETE\s+ON\b")


def dependents(session: Session, table: Table) -> Dependents:
    own = unquote(table.name).lower()
    keys: dict[tuple[str, int, str, str], list[tuple[str, str | None]]] = defaultdict(list)
    for *key, here, there in session.rows("""
        SELECT lower(name), id, lower(key."table"), on_delete, key."from", key."to"
        FROM sqlite_master, pragma_foreign_key_list(name) key WHERE type = 'table' ORDER BY seq
    """):
        keys[key[0], key[1], key[2], key[3]].append((here, there))
    references, quote = [], session.quote
    for (name, _, parent, action), pairs in keys.items():
        if parent == own:
            join = " AND ".join(
                f"alertd_other.{quote(here)} = {table.name}.{quote(there or implied)}"
                for (here, there), implied in zip(
                    pairs, chain(table.key, repeat("rowid")), strict=False
                )
            )
            rows = f"SELECT 1 FROM {session.quote(name)} alertd_other WHERE {join}"
            references.append(Reference.of(name, action, name == own, rows))
    reached, circular = reach(own, [(name, parent, action) for name, _, parent, action in keys])
    triggers = session.rows(
        "SELECT name, sql FROM sqlite_master"
        f" WHERE type = 'trigger' AND lower(tbl_name) = {session.literal(own)}"
    )
    on_delete = [name for name, sql in triggers if _ON_DELETE.match(sql)]
    return Dependents(references, reached, on_delete, circular)


def trace(session: Session, table: Table, watched: str) -> dict[str, str] | None:
    """Which columns of a view are which of the table's. None if it does not read the table.

    A view's column inherits the declared type of the one that it shows. So the schema is built
    again in memory, with a type of its own for each column of the table.
    """
    read: set[str] = set()

    def note(action: int, name: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_READ and name:
            read.add(name.lower())
        return sqlite3.SQLITE_OK

    own = unquote(table.name).lower()
    objects = session.rows(
        "SELECT type, name, sql FROM sqlite_master WHERE type IN ('table', 'view')"
    )
    views = {name.lower(): sql for type_, name, sql in objects if type_ == "view"}
    with closing(sqlite3.connect(":memory:")) as copy:
        for _, name, sql in objects:
            with suppress(sqlite3.Error):  # SQLite's own tables, and those of missing extensions
                if name.lower() == own:
                    marked = (
                        f"{session.quote(c.name)} alertd{n}" for n, c in enumerate(table.columns)
                    )
                    sql = f"CREATE TABLE {table.name} ({', '.join(marked)})"
                copy.execute(sql)
        try:
            shown = copy.execute(
                "SELECT name, type FROM pragma_table_info(?)", [unquote(watched)]
            ).fetchall()
            copy.set_authorizer(note)
            copy.execute(f"EXPLAIN SELECT * FROM {watched}")
        except sqlite3.Error:
            return {}  # it may well read the table
    if own not in read:
        return None
    if any(re.search(r"(?i)\bunion\b", views.get(name, "")) for name in read):
        return {}  # only one branch would have its say
    return {
        name: table.columns[int(marker[1])].name
        for name, type_ in shown
        if (marker := re.fullmatch(r"alertd(\d+)", type_))
    }
