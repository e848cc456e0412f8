"""Prints the records of `alertd.reports` as TypeScript, for panel/reports.d.ts."""

import dataclasses
import inspect
import json
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

from alertd import reports

HEADER = """\
// What `alertd … --json` prints. Times are Unix seconds, or as strings ISO 8601.
// Made from alertd/reports/ by scripts/generate. Do not edit.
"""
SCALARS = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    date: "string",
    datetime: "string",
    NoneType: "null",
}
RECORDS = [getattr(reports, name) for name in reports.__all__]


def typescript(hint: object) -> str:
    """The TypeScript type of the JSON that is printed for values of a Python type."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in SCALARS:
        return SCALARS[hint]
    if hint in RECORDS:
        return hint.__name__
    if origin is Literal:
        return " | ".join(map(json.dumps, arguments))
    if origin in (Union, UnionType):
        return " | ".join(dict.fromkeys(map(typescript, arguments)))
    if origin in (dict, Mapping):
        return f"Record<string, {typescript(arguments[1])}>"
    if origin in (list, Sequence) or (origin is tuple and arguments[-1] is ...):
        item = typescript(arguments[0])
        return f"({item})[]" if " | " in item else f"{item}[]"
    if origin is tuple:
        return f"[{', '.join(map(typescript, arguments))}]"
    raise TypeError(f"{hint} is no record of alertd.reports, and has no known form in JSON")


def interface(record: type) -> str:
    """The TypeScript interface of a record, which extends that of its base class."""
    [base] = record.__bases__
    extends = f" extends {typescript(base)}" if dataclasses.is_dataclass(base) else ""
    lines = [f"/** {record.__doc__.splitlines()[0]} */", f"interface {record.__name__}{extends} {{"]
    for name, hint in inspect.get_annotations(record).items():
        lines.append(f"  {name}: {typescript(NoneType if hint is None else hint)};")
    return "\n".join([*lines, "}\n"])


def declarations() -> str:
    """The whole text of panel/reports.d.ts."""
    return "\n".join([HEADER, *map(interface, RECORDS)])


if __name__ == "__main__":
    print(declarations(), end="")
