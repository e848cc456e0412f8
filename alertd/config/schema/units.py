"""The sections for systemd's units: `[process.NAME]` for the user's jobs, and `[journal.NAME]`."""

from pathlib import Path
from typing import Annotated, Literal, Self

from alertd.config import placeholders
from alertd.config import values as v
from alertd.config.schema.base import LogSource, Output, key
from alertd.levels import Level


class Journal(LogSource):
    """Units whose failures are mailed."""

    example_name = "web"

    units: Annotated[tuple[v.Text, ...], v.OneOrMore, v.NotEmpty] = key(
        "Their names, as globs. The config's own processes count if no one else hears of them.",
        ["*"],
    )
    priority: v.LevelName | None = key(
        "Their log lines of this level and worse are mailed too.", None, example="error"
    )
    match: Annotated[tuple[v.Pattern, ...], v.OneOrMore] = key(
        'Patterns. Only lines in which one is found are mailed, by default from "error" up.',
        [],
        example=["payment"],
    )

    @property
    def least_level(self) -> Level | None:
        """The lowest level of the units' log lines that are mailed, or None if no lines are."""
        return self.priority or (Level.ERROR if self.match or self.loud else None)


class Process(LogSource):
    """A job of your own, which systemd keeps running. After a change, run: alertd apply"""

    example_name = "queue"
    is_useful_without_recipient = True

    user: v.User = key("The user to run as.", example="www-data")
    command: v.Command | None = key(
        "A list of words, or text that is split as a shell would. No shell runs.",
        None,
        example="php artisan queue:work",
    )
    call: v.Call | None = key(
        "Instead of a command, a Python function to call.", None, example="jobs.py:tick"
    )
    interval: v.Seconds | None = key("How often to call it.", None, example="10min")
    directory: v.UnitPath | None = key(
        "Where it runs. By default, the user's home.", None, example="/srv/shop"
    )
    count: int = key(
        "How many instances run. Each has its number in ALERTD_INSTANCE.", 1, ge=1, le=256
    )
    placeholder: v.Placeholder | None = key(
        'With "n", each instance gets its own number for {n} in command, stop_command, environment '
        "and directory. {n:02} has at least two digits.",
        None,
        example="n",
    )
    first_number: int = key("The first instance's number in the placeholder.", 1, ge=0)
    environment: v.Environment = key(
        "Variables, which other users cannot read. Those of secret-looking names are masked.",
        {},
        example={"APP_ENV": "production"},
        repr=False,
    )
    environment_file: v.UnitPath | None = key(
        "A file of NAME=value lines, read at each start: by root if only root can change it, and "
        "else by the process's user.",
        None,
        example="/etc/default/shop",
    )
    umask: v.Umask | None = key(
        'The permissions that its new files lack, in octal. systemd\'s default is "022".',
        None,
        example="002",
    )
    open_files: int | None = key(
        "It may have at least this many files open.", None, example=65536, ge=1, le=2**30
    )
    cpu_limit: v.Seconds | None = key(
        "An instance is restarted once it and its children have used this much CPU time.",
        None,
        example="1h",
    )
    memory_limit: v.Size | None = key("Likewise for memory.", None, example="512M")
    stop_command: v.Command | None = key(
        "Runs instead of the signal, with the process's id in $MAINPID.",
        None,
        example="php artisan queue:restart",
    )
    stop_signal: Literal["TERM", "INT", "QUIT", "HUP", "KILL", "USR1", "USR2"] = key(
        "The signal that asks it to stop.", "TERM"
    )
    stop_as_group: bool = key(
        "With true, its children get the signal at the same time as it does.", False
    )
    restart: Literal["always", "on-failure", "never"] = key(
        'When an instance that has ended is started again: "always", "on-failure" or "never".',
        "always",
    )
    autostart: bool = key("With false, it runs only after: alertd start NAME", True)
    stop_timeout: v.Seconds = key("How long it has to stop.", "90s")
    schedule: v.Calendar | None = key(
        "Runs the command at these times instead of all the time: crontab's five fields, @daily "
        "and its like, or a calendar expression of systemd.time(7).",
        None,
        example="*/5 * * * *",
    )
    timezone: v.ScheduleZone | None = key(
        "The zone of the schedule's times. By default, the host's.", None, example="America/Lima"
    )
    overlap: bool = key(
        "With true, a scheduled run starts even if the last is still going, as with cron.", False
    )
    timeout: v.Seconds | None = key(
        "How long a scheduled run may take, with its background tasks.", None, example="4min"
    )
    watchdog: v.Seconds | None = key(
        "For a call (by default 10min) or a program that pings systemd: it is restarted when it "
        "hangs for longer.",
        None,
        example="1min",
    )
    mail_output: Output | None = key(
        '"errors" mails crashes, errors and warnings, "stderr" adds the rest of stderr, "all" adds '
        'stdout, and "never" mails nothing.',
        None,
        example="all",
    )
    for_: v.Seconds | None = key(
        "How long it has to fail before that is mailed. For a job, choose more than the time "
        "between its runs.",
        None,
        example="5min",
        alias="for",
    )

    def instances(self) -> list[Self]:
        """The settings of each instance, with its own number in place of the placeholder."""
        return [self._numbered(self.first_number + index) for index in range(self.count)]

    def _numbered(self, number: int) -> Self:
        """A copy of the process's settings with this number in place of the placeholder."""

        def fill(text: str) -> str:
            return placeholders.filled(text, self.placeholder, number) if self.placeholder else text

        return self.model_copy(
            update={
                "command": self.command and tuple(map(fill, self.command)),
                "stop_command": self.stop_command and tuple(map(fill, self.stop_command)),
                "environment": {name: fill(value) for name, value in self.environment.items()},
                "directory": self.directory and Path(fill(str(self.directory))),
            }
        )
