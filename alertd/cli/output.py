"""Printing tables and JSON. No text from a row or a server acts on the terminal."""

import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass
from datetime import date
from typing import TYPE_CHECKING

import click

from alertd.display import one_line

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.table import Table

_UNLIMITED = 10_000  # columns, for output that is piped: lines stay whole for grep


def print_json(report: object) -> None:
    """Prints a record of `alertd.reports`, or a list of them, as indented JSON."""
    click.echo(json.dumps(report, indent=2, default=_for_json))


def json_line(record: object) -> str:
    """A record of `alertd.reports` as one line of JSON, for commands that keep printing."""
    return json.dumps(record, default=_for_json)


def columns() -> int:
    """The width of stdout's terminal in characters, or a very large one if stdout is piped."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNLIMITED


def console(*, stderr: bool = False) -> "Console":
    """A rich console that takes text literally, and wraps lines only in a terminal."""
    from rich.console import Console  # here, since the daemons have no use for it

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _UNLIMITED
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def show(*parts: "RenderableType") -> None:
    """Prints tables and texts, without the spaces that fill each line of a table to its width."""
    screen = console()
    with screen.capture() as capture:
        for part in parts:
            screen.print(part)
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> "Table":
    """A table without borders, for `show`. A heading that ends in `>` aligns its column right."""
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False, header_style="bold")
    for heading in headings:
        grid.add_column(
            heading.rstrip(">"),
            justify="right" if heading.endswith(">") else "left",
            no_wrap=heading != headings[-1],
            overflow="fold",
        )
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else one_line(str(cell)) for cell in row))
    return grid


def _for_json(value: object) -> object:
    """What JSON has in place of a value that it does not know: a record's fields, or text."""
    if is_dataclass(value):
        return vars(value)
    return value.isoformat() if isinstance(value, date) else str(value)
