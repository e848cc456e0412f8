"""`alertd logcat` and `alertd logclear`"""

import json
import subprocess
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

import click

from alertd.cli.options import common, json_option, since_option
from alertd.display import printable, quoted
from alertd.errors import AlertdError
from alertd.processes import installed
from alertd.runtime.daemons import DAEMONS
from alertd.systemd import naming, systemctl
from alertd.systemd.journal import Entry, Journal, require_access

_CLEARED = Path("/var/cache/alertd/logclear")  # holds the cursor at which logcat begins
_FIELDS = ("MESSAGE", "PRIORITY", "SYSLOG_IDENTIFIER", "_SYSTEMD_UNIT", "_UID")


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--follow", "-f", is_flag=True, help="Go on with what is written next.")
@click.option("--errors", "-e", is_flag=True, help="Show stderr alone.")
@click.option("--lines", "-n", type=click.IntRange(0), help="Show only the last so many.")
@since_option
@json_option
@common
def logcat(
    names: tuple[str, ...],
    follow: bool,
    errors: bool,
    lines: int | None,
    since: float | None,
    as_json: bool,
) -> None:
    """Show what all processes, or those named, have written since the last logclear."""
    wanted = {name for name in names if "@" in name}  # single instances
    whole = {name for name in names if "@" not in name}
    names = tuple(dict.fromkeys(name.partition("@")[0] for name in names))
    uids = installed.uids()
    if unknown := [name for name in names if name not in uids and name not in DAEMONS]:
        known = ", ".join([*uids, *DAEMONS])
        raise click.UsageError(f"there is no {quoted(unknown[0])}; there is {known}")
    if not (chosen := names or tuple(uids)):
        raise AlertdError(
            "no process has been applied", "Add a [process.NAME], and run `alertd apply`."
        )
    require_access("Use sudo, or join the group systemd-journal.")
    matches = [[f"SYSLOG_IDENTIFIER={naming.identifier(name)}"] for name in chosen]

    def writer(entry: Entry) -> str | None:
        """Of an entry that is asked for."""
        name = naming.writer(entry, uids) or _daemon(entry)
        is_chosen = not wanted or name in whole or naming.label(entry["_SYSTEMD_UNIT"]) in wanted
        return name if is_chosen and (_is_error(entry) or not errors) else None

    with Journal(matches) as journal, suppress(KeyboardInterrupt):
        journal.watch()
        _seek(journal, since, lines, writer)
        while True:
            for entry in journal.entries(_FIELDS):
                if name := writer(entry):
                    _print(name, entry, as_json)
            if not follow:
                return
            journal.refresh(wait=0.5)


def _seek(
    journal: Journal, since: float | None, lines: int | None, is_shown: Callable[[Entry], object]
) -> None:
    def seek_start() -> None:
        journal.seek_time(since or 0)
        with suppress(FileNotFoundError):
            if since is None:
                journal.seek_after(_CLEARED.read_text())

    seek_start()
    if lines is not None and (first := next(journal.entries(()), None)):
        journal.seek_end()
        earlier = islice(filter(is_shown, journal.entries(_FIELDS, backwards=True)), lines, None)
        if (last_left_out := next(earlier, None)) and last_left_out.time >= first.time:
            journal.seek_after(journal.cursor())
        else:
            seek_start()


@click.command()
@common
def logclear() -> None:
    """Start logcat afresh. The journal itself is left alone."""
    try:
        _CLEARED.parent.mkdir(0o755, exist_ok=True)
        _CLEARED.touch(0o644)
        subprocess.run(["journalctl", "--sync"])  # so that what has been written counts as past
        with Journal() as journal:
            _CLEARED.write_text(journal.last_cursor() or "")
    except PermissionError:
        raise AlertdError("only root can do that", "Use sudo.") from None
    click.echo("logcat starts from here.")


def _daemon(entry: Entry) -> str | None:
    name = entry["SYSLOG_IDENTIFIER"].removeprefix("alertd-")
    units = (systemctl.daemon_unit(name), f"alertd-{name}.service")
    return name if name in DAEMONS and entry["_SYSTEMD_UNIT"] in units else None


def _is_error(entry: Entry) -> bool:
    return entry.priority <= naming.WARNING


def _print(name: str, entry: Entry, as_json: bool) -> None:
    unit = entry["_SYSTEMD_UNIT"]
    label = naming.label(unit) if naming.process_of(unit) else name
    if as_json:
        number = label.partition("@")[2]
        about = {"time": entry.time, "process": name, "instance": int(number) if number else None}
        click.echo(json.dumps({**about, "error": _is_error(entry), "message": entry["MESSAGE"]}))
        return
    lead = f"{datetime.fromtimestamp(entry.time):%F %T} {label}"
    text = click.style(printable(entry["MESSAGE"]), fg="red" if _is_error(entry) else None)
    click.echo(f"{click.style(lead, dim=True)} {text}")
