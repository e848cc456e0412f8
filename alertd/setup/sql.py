"""Writing SQL for a drop-in.

People edit that SQL, so it has no more quotes and casts than it needs.
"""

import re
from dataclasses import dataclass

from alertd.databases.session import Session
from alertd.databases.tables import Column


@dataclass(frozen=True)
class Sql:
    """Writes SQL expressions for one database, with as few quotes and casts as it allows."""

    session: Session
    backend: str

    def name(self, column: Column) -> str:
        """A column's name in SQL, which is quoted unless it has only small letters and underscores.

        It is only for columns that were found by their names, none of which is a reserved word.
        """
        is_plain = re.fullmatch("[a-z_]+", column.name)
        return column.name if is_plain else self.session.quote(column.name)

    def text(self, column: Column) -> str:
        """SQL for a column's value as text, with a cast only if one is needed."""
        if column.type == "text" or self.backend == "sqlite":
            return self.name(column)
        return f"CAST({self.name(column)} AS {'char' if self.backend == 'mysql' else 'text'})"

    def literal(self, text: str) -> str:
        """The text as an SQL string, in plain quotes if it has nothing to escape."""
        return f"'{text}'" if re.fullmatch(r"[\w !-]*", text) else self.session.literal(text)

    def concat(self, *parts: str) -> str:
        """SQL that joins these SQL expressions into one text."""
        return f"concat({', '.join(parts)})" if self.backend == "mysql" else " || ".join(parts)

    def with_display_name(self, trace: Column, payload: Column) -> str:
        """SQL for the first line of a job's trace, followed by a line with the job's name.

        Laravel keeps that name only in the payload, as `displayName`.
        """
        text, json = self.name(trace), self.text(payload)
        name = f"json_extract({json}, '$.displayName')"
        if self.backend == "postgresql":  # its JSON functions refuse the \u0000 in PHP's objects
            newline, first = "chr(10)", f"split_part({text}, chr(10), 1)"
            name = f"""substring({json} from '"displayName": ?"([^"]*)"')"""
            name = f"replace({name}, repeat(chr(92), 2), chr(92))"
        elif self.backend == "mysql":
            newline, first = r"'\n'", rf"substring_index({text}, '\n', 1)"
            name = f"if(json_valid({json}), json_unquote({name}), NULL)"
        else:
            newline = "char(10)"
            first = f"substr({text}, 1, instr({text} || char(10), char(10)) - 1)"
            name = f"CASE WHEN json_valid({json}) THEN {name} END"
        job = self.concat(newline, "'job: '", name)
        return self.concat(first, f"coalesce({job}, '')")
