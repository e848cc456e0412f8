"""What a table looks like, in terms that all databases share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal, NamedTuple

from alertd.databases.errors import NoSuchTable
from alertd.display import quoted

Type = Literal["integer", "number", "text", "time", "json", "array", "binary", "other"]


class Generation(NamedTuple):
    """Values that change when a table is rebuilt. Each is empty where the database has none."""

    storage: str = ""  # by TRUNCATE, but also by harmless rewrites such as VACUUM FULL
    numbering: str = ""  # by restarting or re-creating the sequence
    creation: str = ""  # by dropping and creating the table, and in MySQL by most of ALTER TABLE


@dataclass(frozen=True)
class Column:
    """A column of a table or view, as the database's catalog describes it."""

    name: str
    type: Type
    declared: str  # the type, as the database calls it
    primary: bool = False  # the whole primary key
    unique: bool = False
    serial: bool = False  # the database numbers it
    readable: bool = True
    indexed: bool = False  # first in some index
    default: str = ""  # SQL
    precision: int | None = None  # of a time. A change to it rounds the values that are there
    on_update: bool = False  # the database sets it whenever the row is changed


@dataclass(frozen=True)
class Term:
    """A column or an SQL expression, which gives one value for each row of a table."""

    name: str
    sql: str
    type: Type = "other"
    column: Column | None = None


@dataclass(frozen=True)
class Table:
    """A table or view, as the database's catalog describes it."""

    name: str  # in full and quoted, so the same however the config spells it
    columns: tuple[Column, ...]
    generation: Generation = Generation()  # noqa: RUF009 (immutable)
    # The database's ids of whatever holds the rows, and of the sequences that number them.
    stores: tuple[int, ...] = ()
    sequences: tuple[int, ...] = ()
    is_view: bool = False
    key: tuple[str, ...] = ()  # the columns of its primary key
    row_id: str = ""  # SQLite's own number for a row, if it has one
    engine: str = ""  # MySQL's

    def column(self, written: str) -> Column | None:
        """The column with the name that a config has written, with or without quotes.

        Case matters only if several columns would fit.
        """
        name = unquote(written)
        exact = [column for column in self.columns if column.name == name]
        alike = [column for column in self.columns if column.name.casefold() == name.casefold()]
        if exact:
            return exact[0]
        return alike[0] if len(alike) == 1 else None


def unquote(written: str) -> str:
    """An identifier without the double quotes or backticks around it, if it has any."""
    quote = written[:1]
    if len(written) > 2 and quote in '"`' and written.endswith(quote):
        return written[1:-1].replace(quote * 2, quote)
    return written


def split_name(written: str) -> tuple[str, str]:
    """A table's name split into its schema, which may be empty, and its own name, unquoted."""
    match = re.fullmatch(r"""("(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`]+)\.(.+)""", written)
    return (unquote(match[1]), unquote(match[2])) if match else ("", unquote(written))


def as_typed(written: str) -> str:
    """A table's name from the config, quoted only where needed, for SQL that the user is to run."""
    parts = filter(None, split_name(written))
    return ".".join(p if re.fullmatch(r"[a-z_][a-z0-9_]*", p) else f'"{p}"' for p in parts)


def no_such_table(written: str, names: Sequence[str]) -> NoSuchTable:
    """The error for a table that is not there, which suggests similar ones among `names`."""
    close = get_close_matches(written, names, n=3)
    alike = " or ".join(map(quoted, close))
    fix = f"Did you mean {alike}?" if close else "Check `table`, and the database."
    return NoSuchTable(f"there is no table or view {quoted(written)}", fix)
