"""SQL for a drop-in. People edit that, so it has no more quotes and casts than it needs."""

import re
from dataclasses import dataclass

from alertd.databases.session import Session
from alertd.databases.tables import Column


@dataclass(frozen=True)
class Sql:
    session: Session
    backend: str

    def name(self, column: Column) -> str:
        """For a column that was found by its name, none of which is a reserved word."""
        is_plain = re.fullmatch("[a-z_]+", column.name)
        return column.name if is_plain else self.session.quote(column.name)

    def text(self, column: Column) -> str:
        if column.type == "text" or self.backend == "sqlite":
            return self.name(column)
        return f"CAST({self.name(column)} AS {'char' if self.backend == 'mysql' else 'text'})"

    def literal(self, text: str) -> str:
        return f"'{text}'" if re.fullmatch(r"[\w !-]*", text) else self.session.literal(text)

    def concat(self, *parts: str) -> str:
        return f"concat({', '.join(parts)})" if self.backend == "mysql" else " || ".join(parts)

    def with_display_name(self, trace: Column, payload: Column) -> str:
        """A trace's first line, and the job's name, which Laravel keeps only in the payload."""
        text, json = self.name(trace), self.text(payload)
        name = f"json_extract({json}, '$.displayName')"
        if self.backend == "postgresql":  # whose JSON refuses the \u0000 in PHP's objects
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
