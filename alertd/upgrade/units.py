"""The units of 0.1.0 and 0.2.0, written as this release would write them.

What was last applied is read back from the units themselves. The config cannot tell that, since
it may have been edited since, and applying those edits is up to the admin.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from alertd.config import schedules, schema
from alertd.processes import checking, environment, installed, units
from alertd.systemd import calendar, naming, unitfile

# The lines of an older template that this release may write differently. It keeps all others.
# They are the order of starting, alertd's variables, the stop_command, and the hidden paths.
_REWRITTEN = re.compile(
    r"""After=network\.target
      | Environment=ALERTD_PROCESS=\S+\ ALERTD_INSTANCE=%i\ \S+\ ALERTD_STOP_TIMEOUT=\S+
      | ExecStop=/bin/sh\ \S+/scripts/stop\ .*
      | InaccessiblePaths=.*
    """,
    re.VERBOSE,
)
_LAUNCH = 2  # words before the arguments of one of alertd's scripts: the shell, and the script


@dataclass
class Upgrade:
    """The files to write, in order, and the templates to leave since a person has edited them."""

    files: dict[str, str] = field(default_factory=dict)
    edited: list[str] = field(default_factory=list)


def upgrade(configured_schedules: Mapping[str, str | None]) -> Upgrade:
    """Works out how to rewrite older releases' units on this machine in today's form.

    It writes nothing, and the new files change nothing about what the units run.
    `configured_schedules` has each process's schedule in the config.
    """
    result = Upgrade()
    for name in installed.processes():
        old, template = installed.files(name), units.template(name)
        if template not in old or units.FORMAT in old[template].split("\n"):
            continue
        try:
            new = rewritten(name, old, configured_schedules.get(name))
        except (ValueError, LookupError):  # a line is not as alertd wrote it
            result.edited.append(template)
            continue
        text = new.pop(template)
        result.files |= {file: new[file] for file in new if new[file] != old.get(file)}
        if _keeps_every_setting(old[template], text):
            result.files[template] = text  # last, since it shows that the process is done
        else:
            result.edited.append(template)
    return result


def rewritten(name: str, old: Mapping[str, str], configured_schedule: str | None) -> dict[str, str]:
    """Today's units for the process that an older release's files describe."""
    template, timer = old[units.template(name)], old.get(naming.timer_unit(name))
    variables = old.get(units.side_file(name, "environment"), "")
    keys = _program(name, template) | _behaviour(template)
    keys["environment"] = {
        key.decode(): value.decode() for key, value in environment.parse(variables.encode()).items()
    }
    keys["autostart"] = _values(timer or template, "WantedBy") != [units.NEVER_STARTED]
    calendars = [_path(each) for each in _values(timer or "", "OnCalendar")]
    is_configured = bool(configured_schedule and _has_times(configured_schedule, calendars))
    if timer and is_configured:
        keys["schedule"] = configured_schedule  # only the config says that it is crontab's
    elif timer:
        keys["schedule"] = calendars[0] if calendars else schedules.AT_BOOT
    process = schema.Process.model_construct(**keys)
    files = units.bundle(name, process, installed.DIRECTORY, _surroundings(name, template)).files
    if len(calendars) > 1 and not is_configured:  # no one schedule says that, so the timer stays
        return {units.template(name): files[units.template(name)]}
    return dict(files)


def _program(name: str, template: str) -> dict[str, Any]:
    """The config's keys for what a process runs, read from its template unit.

    A `call` comes back as its command.
    """
    [start] = _values(template, "ExecStart")
    launch = unitfile.arguments(start)[_LAUNCH:]
    # An environment_file that root does not read is loaded by: python -IS environment.py FILE NAMES
    is_loaded = launch[3:4] == [environment.__file__]
    before_command = launch[:6] if is_loaded else launch[:1]
    keys: dict[str, Any] = {"command": tuple(launch[len(before_command) :])}
    if is_loaded:
        keys["environment_file"] = Path(launch[4])
    elif files := _environment_files(name, template):
        keys["environment_file"] = files[0]
    for stop in _values(template, "ExecStop"):
        command = unitfile.arguments(stop)[_LAUNCH + 1 :]  # after the timeout
        if command[: len(before_command)] == before_command:  # 0.1.0 has the command alone
            command = command[len(before_command) :]
        keys["stop_command"] = tuple(command)
    [directory] = _values(template, "WorkingDirectory")
    if directory != "-~":
        keys["directory"] = Path(_path(directory))
    return keys


def _behaviour(template: str) -> dict[str, Any]:
    """The config's keys for how a process is run, restarted and stopped, read from its template."""
    [user] = _values(template, "User")
    [stop_timeout] = re.findall(r"(?m)^Environment=.* ALERTD_STOP_TIMEOUT=(.*)", template)
    keys: dict[str, Any] = {
        "user": user,
        "stop_timeout": float(stop_timeout),
        "overlap": bool(_values(template, "X-Overlap")),
    }
    for setting, key, read in (
        ("Restart", "restart", _restart),
        ("KillSignal", "stop_signal", lambda value: value.removeprefix("SIG")),
        ("RuntimeMaxSec", "timeout", _seconds),
        ("WatchdogSec", "watchdog", _seconds),
        ("MemoryMax", "memory_limit", int),
    ):
        for value in _values(template, setting):
            keys[key] = read(value)
    return keys


def _surroundings(name: str, template: str) -> units.Surroundings:
    """What has shaped a process's units beside its own section, read from its template."""
    [user] = _values(template, "User")
    hidden = unitfile.words(" ".join(_values(template, "InaccessiblePaths")))
    return units.Surroundings(
        has_one_stream=_values(template, "SyslogLevel") == [str(naming.STDOUT)],
        root_reads_environment_file=bool(_environment_files(name, template)),
        hidden_paths=[
            Path(each.removeprefix("-")) for each in hidden if checking.is_let_in_by_group(user)
        ],
    )


def _has_times(schedule: str, calendars: list[str]) -> bool:
    """Whether `calendars` are the expressions that an older release made of a crontab schedule."""

    def parts(expression: str) -> list[set[str]]:
        return [set(part.split(",")) for part in expression.split()]  # Sunday may come last

    if not schedules.parse(schedule):
        return False
    in_utc = calendar.expressions(schedule, ZoneInfo("UTC"), date.today().year)
    wanted = [each.removesuffix(" UTC") for each in in_utc]
    # 0.2.0 wrote a schedule that runs in every hour in UTC.
    found = [re.sub(r"^(\*-\*-\* \*:\S+) UTC$", r"\1", each) for each in calendars]
    return list(map(parts, wanted)) == list(map(parts, found))


def _keeps_every_setting(old: str, new: str) -> bool:
    """Whether a new template has every line of the old, but those that may be rewritten."""
    lost = set(old.split("\n")) - set(new.split("\n"))
    return all(map(_REWRITTEN.fullmatch, lost))


def _environment_files(name: str, template: str) -> list[Path]:
    """The files that a template has systemd read, but the one that holds the key `environment`."""
    own = installed.DIRECTORY / units.side_file(name, "environment")
    files = (Path(_path(each)) for each in _values(template, "EnvironmentFile"))
    return [file for file in files if file != own]


def _values(unit: str, setting: str) -> list[str]:
    """The value of each line in a unit's text that has a setting."""
    return re.findall(f"(?m)^{setting}=(.*)", unit)


def _path(value: str) -> str:
    """A setting's value with its doubled `%` made single again."""
    return value.replace("%%", "%")


def _restart(value: str) -> str:
    return {"always": "always", "on-failure": "on-failure", "no": "never"}[value]


def _seconds(value: str) -> float:
    return int(value[:-2]) / 1000 if value.endswith("ms") else float(value.removesuffix("s"))
