"""Reports, for people and for programs. Nothing from a row or a server acts on the terminal."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from alertd.display import clock_time, one_line
from alertd.findings import Finding

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.table import Table

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_UNLIMITED = 10_000  # columns, for output that is piped: lines stay whole for grep


def print_json(report: object) -> None:
    click.echo(json.dumps(report, indent=2, default=_as_text))


def print_findings(findings: Iterable[Finding], *, as_json: bool) -> bool:
    """Whether none of them is a failure."""
    findings = list(dict.fromkeys(findings))
    if as_json:
        print_json([asdict(finding) for finding in findings])
    else:
        width = max((len(finding.subject) for finding in findings), default=0)
        columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNLIMITED
        margin = "\n" + " " * (width + 11)
        for finding in findings:
            verdict = click.style(f"{finding.verdict:7}", fg=_COLOURS[finding.verdict])
            lines = textwrap.wrap(one_line(finding.text), max(columns - len(margin), 40))
            fix = [click.style(one_line(finding.fix), bold=True)] if finding.fix else []
            click.echo(f"{verdict}  {finding.subject:{width}}  {margin.join(lines + fix)}")
    return all(finding.verdict != "failed" for finding in findings)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console  # here, since the daemons have no use for it

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _UNLIMITED
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def show(*parts: "RenderableType") -> None:
    """Without the spaces that fill each line of a table to its width."""
    screen = console()
    with screen.capture() as capture:
        for part in parts:
            screen.print(part)
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> "Table":
    """Headings that end in `>` are of columns aligned right."""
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


def clock(moment: float) -> str:
    return clock_time(datetime.fromtimestamp(moment, UTC))


def _as_text(value: object) -> str:
    return value.isoformat() if isinstance(value, datetime) else str(value)
