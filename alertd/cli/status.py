"""`alertd status`"""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from alertd.cli import installation, output
from alertd.cli.options import common, config_path, json_option, try_config
from alertd.cli.status_report import gather
from alertd.display import one_line, plural, span
from alertd.mailer.sources.source import MOST_BACKLOG
from alertd.runtime.work import Report

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.text import Text


_REFRESH = 2.0  # seconds


@click.command()
@click.option("--watch", "-w", is_flag=True, help="Keep it up to date, until Ctrl-C.")
@json_option
@common
def status(watch: bool, as_json: bool) -> None:
    """Show what runs, what waits, and the reason for any trouble. Exits 1 when unhealthy."""
    from rich.console import Group
    from rich.live import Live

    config, problems = try_config()
    installation.become_service(config)
    report = gather(config_path(), config, problems)
    console = output.console()
    if as_json and not watch:
        output.print_json(report)
    elif not watch:
        output.show(*_panel(report))
    else:
        with suppress(KeyboardInterrupt), Live(console=console, auto_refresh=False) as live:
            while True:
                if as_json:
                    print(json.dumps(report), file=sys.__stdout__, flush=True)
                elif console.is_terminal:
                    live.update(Group(*_panel(report)), refresh=True)
                else:
                    console.print(Group(*_panel(report), ""))
                time.sleep(_REFRESH)
                report = gather(config_path(), *try_config())
    sys.exit(0 if report["healthy"] else 1)


def _panel(report: Report) -> Iterator["RenderableType"]:
    """Tables hold what is short. Reasons follow them, where they have the whole line."""
    from rich.text import Text

    for part, (headings, cells) in _TABLES.items():
        if items := report[part]:
            rows = [list(cells(item)) for item in items]
            if "owner" in items[0]:
                headings = [headings[0], "Owner", *headings[1:]]
                for row, item in zip(rows, items, strict=True):
                    row.insert(1, item["owner"] or "-")
            yield output.table(headings, rows)
            for item in items:
                name = item.get("name") or item["address"]
                if item["error"]:
                    yield Text(f"  {name}: {one_line(item['error'])}", "red")
                elif part == "daemons" and (last := item["last_error"]):
                    yield Text(
                        f"  {name}: last error, {_when(last['time'])}: {one_line(last['text'])}",
                        "dim",
                    )
            yield ""
    for problem in report["problems"]:
        yield Text(one_line(problem), "red")
    yield Text("Healthy", "bold green") if report["healthy"] else Text("Unhealthy", "bold red")


def _daemon(item: Report) -> Sequence[object]:
    return (
        item["name"],
        _state(item["state"], item),
        _when(item["last_success"]),
        _when(item["next_run"]),
        item["summary"],
    )


def _process(item: Report) -> Sequence[object]:
    def shown(field: str, form: Callable[[Any], str]) -> str:
        return "-" if item[field] is None else form(item[field])

    next_run = f"Next run {_when(item['next_run'])}" if item["next_run"] else ""
    return (
        item["name"],
        _state(item["state"], item),
        shown("pid", str),
        shown("uptime", span),
        shown("cpu_seconds", span),
        shown("memory_bytes", lambda size: f"{size / 2**20:.0f}M"),
        item["restarts"],
        shown("last_exit", str),
        next_run or ("" if item["error"] else item["summary"]),
    )


def _source(item: Report) -> Sequence[object]:
    size, unit = item["backlog"], item["unit"]
    return (
        item["name"],
        _state(item["silenced"] or ("ok" if item["last_success"] else "-"), item),
        _when(item["last_success"]),
        _when(item["next_run"]),
        "-"
        if size is None
        else "over " * (unit == "row" and size >= MOST_BACKLOG) + plural(size, unit),
        _when(item.get("last_audit")),
    )


def _recipient(item: Report) -> Sequence[object]:
    amounts = {
        "event": item["waiting_events"],
        "message": 0 if item["waiting_events"] else item["waiting_kinds"],
        "unsent mail": item["unsent_mails"],
        "refused mail": item["refused_mails"],
    }
    waiting = [plural(amount, noun) for noun, amount in amounts.items() if amount]
    return (
        item["address"],
        _state("ok" if item["last_success"] else "-", item),
        f"{item['budget']} of {item['capacity']} ({item['limit']})" if item["limit"] else "removed",
        _when(item["next_run"] if item["error"] else item["next_mail"]),
        ", ".join(waiting) or "nothing",
    )


def _table(item: Report) -> Sequence[object]:
    waiting = f"waiting for {item['waiting']}; " if item["state"] == "waiting" else ""
    return (
        item["name"],
        _state(item["state"], item),
        _when(item["last_run"]),
        _when(item["next_run"]),
        waiting + item["outcome"],
    )


_TABLES: dict[str, tuple[Sequence[str], Callable[[Report], Sequence[object]]]] = {
    "daemons": (("Daemon", "State", "Last success", "Next run", "Doing"), _daemon),
    "processes": (
        ("Process", "State", "PID>", "Up>", "CPU>", "Memory>", "Restarts>", "Last exit", ""),
        _process,
    ),
    "sources": (("Source", "State", "Last read", "Next read", "Backlog", "Audited"), _source),
    "recipients": (("Recipient", "State", "Budget", "Next mail", "Waiting"), _recipient),
    "tables": (("Table", "State", "Last run", "Next run", "Result"), _table),
}


def _state(state: str, item: Report) -> "Text":
    from rich.text import Text

    if item["error"]:
        return Text("failing" if state in ("ok", "-", "cleaning", "interrupted") else state, "red")
    return Text(
        state, "green" if state in ("ok", "running", "timer", "cleaning", "scheduled") else "yellow"
    )


def _when(moment: float | None) -> str:
    if moment is None:
        return "-"
    ahead = moment - time.time()
    return "now" if abs(ahead) < 1 else f"in {span(ahead)}" if ahead > 0 else f"{span(-ahead)} ago"
