"""What a process is called in systemd and in the journal."""

import pwd
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from alertd.systemd.journal import Entry

# On what alertd's own scripts say about a process. Only believed from root.
REPORT = "6f1b0c5d2e7a4c39a1d84b7e90c35f62"
STDERR, STDOUT = 3, 6  # the priorities of a process's streams
WARNING = 4  # a line on stderr can name its own priority, and from this one up it is an error

_INSTANCE = re.compile(r"alertd-([\w-]+)@(\d+)\.service")


def identifier(process: str) -> str:
    return f"alertd-{process}"


def instance_unit(process: str, number: int | str) -> str:
    return f"alertd-{process}@{number}.service"


def timer_unit(process: str) -> str:
    return f"alertd-{process}.timer"


def instance_of(unit: str) -> tuple[str, int] | None:
    match = _INSTANCE.fullmatch(unit)
    return (match[1], int(match[2])) if match else None


def label(unit: str) -> str:
    """Such as queue@1."""
    return unit.removeprefix("alertd-").removesuffix(".service")


def is_called(unit: str, glob: str) -> bool:
    return fnmatchcase(unit, glob) or fnmatchcase(unit, f"{glob}.service")


def uid_of(user: str) -> int | None:
    try:
        return (pwd.getpwuid(int(user)) if user.isdigit() else pwd.getpwnam(user)).pw_uid
    except (KeyError, OverflowError):
        return None


def writer(entry: Entry, uids: Mapping[str, int | None]) -> str | None:
    """Which of these processes wrote the entry.

    Anyone can write under any identifier. journald knows the unit, except for stdout from a
    process that was gone when it looked; then the user has to do.
    """
    name = entry["SYSLOG_IDENTIFIER"].removeprefix("alertd-")
    if name not in uids:
        return None
    if unit := entry["_SYSTEMD_UNIT"]:
        return name if unit.startswith(f"alertd-{name}@") else None
    return name if entry["_UID"] == str(uids[name]) else None
