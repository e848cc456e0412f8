"""The cases in which Debian's cron runs less than a crontab seems to say.

Other crons accept much of what it ignores.
"""

import codecs
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from alertd.config import schedules
from alertd.systemd.naming import uid_of

_LONGEST_COMMAND = 998  # bytes
_NOTE = "Debian's cron {}, so these jobs may not run now. They will after the import."


def schedule_as_run(schedule: str) -> str | None:
    """A schedule without its ranges that run backwards, or None if it then names no time.

    Debian's cron takes such a range for an empty one, and to it Sunday in `mon-sun` is 0.
    """
    fields = schedule.split()
    if len(fields) != len(schedules.FIELDS):
        return schedule
    minute, hour, day, month, weekday = map(_without_empty_ranges, schedules.FIELDS, fields)
    # Without a star in either, the day or the weekday is enough.
    if (day or weekday) and not (day.startswith("*") or weekday.startswith("*")):
        day, weekday = day or "*", weekday or "*"
    kept = (minute, hour, day, month, weekday)
    return " ".join(kept) if all(kept) else None


def _without_empty_ranges(field: schedules.Field, written: str) -> str:
    """One field of a schedule, without the ranges in it that run backwards."""
    kept = ",".join(item for item in written.split(",") if not field.runs_backwards(item))
    if written.startswith("*"):
        return kept
    # A star that has moved to the front would change what the field means.
    return re.sub(r"^\*", f"{field.values[0]}-{field.values[-1]}", kept)


def job_faults(line: str, schedule: str, user: str, command: str) -> Iterator[str]:
    """What in a job's line makes Debian's cron ignore the whole file."""
    if line.startswith("-"):
        yield "a - before the schedule"
    if schedule.startswith("@"):
        if schedule != schedule.lower():
            yield f"a nickname in capitals ({schedule})"
    else:
        for item in re.split("[ ,]", schedule):
            if re.fullmatch(r"\w+/\d+", item):
                yield f"a step without a range ({item})"
            elif re.search("[A-Za-z]{4}", item):
                yield f"a name of more than three letters ({item})"
    if uid_of(user) is None or user.isdigit():
        yield f"the unknown user {user}"
    if len(command.encode()) > _LONGEST_COMMAND:
        yield f"a command of more than {_LONGEST_COMMAND} bytes"


def variable_faults(value: str) -> Iterator[str]:
    """What in a variable's value, as it is written, makes Debian's cron ignore the whole file."""
    if not value:
        yield "an empty value without quotes (before Debian 13)"
    elif value[0] in "'\"" and value.find(value[0], 1) != len(value) - 1:
        yield "a quoted value that does not end with its closing quote"


def line_note(number: int, fault: str) -> str:
    """The warning that Debian's cron may not run a crontab because of a fault in this line."""
    return _NOTE.format(f"ignores or misreads a file with {fault}, as in line {number}")


def file_notes(path: Path, text: str) -> Iterator[str]:
    """The reasons for which Debian's cron may not run a file, apart from what its lines say."""
    last_line = text.rpartition("\n")[2].strip()
    if last_line and not last_line.startswith("#"):
        yield _NOTE.format("ignores a file whose last line has no line break")
    if not path.is_file():  # a pipe
        return
    content = path.read_bytes()
    if content.startswith(codecs.BOM_UTF8) or b"\r" in content:
        yield _NOTE.format("misreads a file with a BOM or with Windows' line ends")
    if path.parent.name == "cron.d" and not re.fullmatch(r"[\w-]+", path.name, re.ASCII):
        yield _NOTE.format("ignores a file of this name")
    if path.parent == Path("/etc/cron.d") or path == Path("/etc/crontab"):
        status = path.stat()
        if status.st_uid != 0 or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            yield _NOTE.format("ignores a file that others than root can write")
        if status.st_nlink != 1:
            yield _NOTE.format("ignores a file that has hard links")
