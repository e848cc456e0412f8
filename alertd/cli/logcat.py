"""`alertd logcat`, which shows processes' output from the journal, and `alertd logclear`."""

import subprocess
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

import click

from alertd.cli import output
from alertd.cli.options import common, json_option, since_option
from alertd.display import printable, quoted
from alertd.errors import AlertdError
from alertd.processes import installed
from alertd.reports import OutputLine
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
        """The name of the process or daemon that wrote an entry, or None if it is not asked for."""
        name = naming.writer(entry, uids) or _daemon(entry)
        is_chosen = not wanted or name in whole or naming.label(entry["_SYSTEMD_UNIT"]) in wanted
        return name if is_chosen and (_is_error(entry) or not errors) else None

    with Journal(matches) as journal, suppress(KeyboardInterrupt):
        journal.watch()
        _seek(journal, since, lines, writer)
        while True:
            for entry in journal.entries(_FIELDS):
                if name := writer(entry):
                    line = _record_of(name, entry)
                    click.echo(output.json_line(line) if as_json else _as_text(line))
            if not follow:
                return
            journal.refresh(wait=0.5)


def _seek(
    journal: Journal, since: float | None, lines: int | None, is_shown: Callable[[Entry], object]
) -> None:
    """Moves the journal to the first entry to show.

    That is at `since`, or else after the last logclear. With `lines`, at most so many entries for
    which `is_shown` holds come after it.
    """

    def seek_start() -> None:
        """Moves the journal to `since`, or else to just after the last logclear."""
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
    """The name of the daemon that wrote a journal entry, or None if no daemon did."""
    name = entry["SYSLOG_IDENTIFIER"].removeprefix("alertd-")
    units = (systemctl.daemon_unit(name), f"alertd-{name}.service")
    return name if name in DAEMONS and entry["_SYSTEMD_UNIT"] in units else None


def _is_error(entry: Entry) -> bool:
    """Whether a journal entry counts as stderr: its priority is warning or worse."""
    return entry.priority <= naming.WARNING


def _record_of(name: str, entry: Entry) -> OutputLine:
    """The record of a journal entry that the process or daemon of this name has written."""
    unit = entry["_SYSTEMD_UNIT"]
    instance = int(naming.label(unit).partition("@")[2]) if naming.process_of(unit) else None
    return OutputLine(
        time=entry.time,
        process=name,
        instance=instance,
        error=_is_error(entry),
        message=entry["MESSAGE"],
    )


def _as_text(line: OutputLine) -> str:
    """A line of output for a terminal, after its time and its writer. An error is red."""
    writer = line.process if line.instance is None else f"{line.process}@{line.instance}"
    lead = f"{datetime.fromtimestamp(line.time):%F %T} {writer}"
    text = click.style(printable(line.message), fg="red" if line.error else None)
    return f"{click.style(lead, dim=True)} {text}"
