"""A SQLite table's foreign keys, triggers and views, read from the schema."""

import re
import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from itertools import chain, repeat

from alertd.cleaner.databases.deleter import Dependents, Reference
from alertd.cleaner.databases.foreign_keys import reach
from alertd.databases.session import Session
from alertd.databases.tables import Table, unquote

# The definition of a trigger that fires on a delete: DELETE ON comes before its BEGIN.
_ON_DELETE = re.compile(r"(?is)(?:(?!\bBEGIN\b).)*\bDELETE\s+ON\b")


def dependents(session: Session, table: Table) -> Dependents:
    """The foreign keys, other tables and triggers that a delete from the table involves."""
    own = unquote(table.name).lower()
    # The pairs of columns in each foreign key, by its table, number, parent and action.
    keys: dict[tuple[str, int, str, str], list[tuple[str, str | None]]] = defaultdict(list)
    for name, number, parent, action, here, there in session.rows("""
        SELECT lower(name), id, lower(key."table"), on_delete, key."from", key."to"
        FROM sqlite_master, pragma_foreign_key_list(name) key WHERE type = 'table' ORDER BY seq
    """):
        keys[name, number, parent, action].append((here, there))
    references, quote = [], session.quote
    for (name, _, parent, action), pairs in keys.items():
        if parent == own:
            # A foreign key that names no columns refers to the primary key.
            key_columns = chain(table.key, repeat("rowid"))
            join = " AND ".join(
                f"alertd_other.{quote(here)} = {table.name}.{quote(there or implied)}"
                for (here, there), implied in zip(pairs, key_columns, strict=False)
            )
            rows = f"SELECT 1 FROM {session.quote(name)} alertd_other WHERE {join}"
            references.append(Reference.of(name, action, is_self_reference=name == own, rows=rows))
    reached, circular = reach(own, [(name, parent, action) for name, _, parent, action in keys])
    triggers = session.rows(
        "SELECT name, sql FROM sqlite_master"
        f" WHERE type = 'trigger' AND lower(tbl_name) = {session.literal(own)}"
    )
    on_delete = [name for name, sql in triggers if _ON_DELETE.match(sql)]
    return Dependents(references, reached, triggers=on_delete, circular=circular)


def view_columns(session: Session, table: Table, watched: str) -> dict[str, str] | None:
    """For each column of the view `watched` that simply shows a column of `table`, that column.

    Returns None if the view does not read the table, and no columns if they cannot be told.

    A view's column inherits the declared type of the one that it shows. So the schema is built
    again in memory, with a type of its own for each column of the table.
    """
    read: set[str] = set()

    def note_read(action: int, name: str | None, *_: str | None) -> int:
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
            copy.set_authorizer(note_read)
            copy.execute(f"EXPLAIN SELECT * FROM {watched}")
        except sqlite3.Error:
            return {}  # it may well read the table
    if own not in read:
        return None
    if any(re.search(r"(?i)\bunion\b", views.get(name, "")) for name in read):
        return {}  # the types would be those of only one branch
    return {
        name: table.columns[int(marker[1])].name
        for name, type_ in shown
        if (marker := re.fullmatch(r"alertd(\d+)", type_))
    }
