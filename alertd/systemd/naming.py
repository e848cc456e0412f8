"""What a process is called in systemd and in the journal."""

import pwd
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from alertd.systemd.journal import Entry

# The MESSAGE_ID of what alertd's own scripts say about a process. Only believed from root.
REPORT = "6f1b0c5d2e7a4c39a1d84b7e90c35f62"
STDERR, STDOUT = 3, 6  # the priorities of a process's streams
WARNING = 4  # a line on stderr can name its own priority, and from this one up it is an error

_INSTANCE = re.compile(r"alertd-([\w-]+)@\d+\.service")
_SU_SESSION = re.compile(r"session-c\d+\.scope")  # a person's login has no letter
# What systemd puts into the name of a unit that it makes for one connection, command or login,
# such as the "u12" of run-u12.service.
_SERIAL = re.compile(
    r"""(?x)
      (?<=@) \d+- (?:\d+-)? (?: \S+:\d+-\S+:\d+ | \d+(?:_\d+)?-\d+ ) (?=\.service$)  # Accept=yes
    | (?<=^run-) (?: u\d+ | r[0-9a-f]{32} | p\d+-i\d+ ) (?=\.)                       # systemd-run
    | (?<=^session-) c?\d+ (?=\.scope$)
    | (?<=-) [0-9a-f]{64} (?=\.scope$)                                              # a container
    """
)


def identifier(process: str) -> str:
    """The syslog identifier under which a process writes to the journal."""
    return f"alertd-{process}"


def instance_unit(process: str, number: int | str) -> str:
    return f"alertd-{process}@{number}.service"


def timer_unit(process: str) -> str:
    return f"alertd-{process}.timer"


def process_of(unit: str) -> str:
    """The name of the process of which a unit is an instance, or "" for any other unit."""
    return match[1] if (match := _INSTANCE.fullmatch(unit)) else ""


def label(unit: str) -> str:
    """An instance's name as people see it: "queue@1" for alertd-queue@1.service."""
    return unit.removeprefix("alertd-").removesuffix(".service")


def without_serial(unit: str) -> str:
    """A unit's name, less any number that systemd has made up for a single run of it."""
    return _SERIAL.sub("", unit)


def is_called(unit: str, glob: str) -> bool:
    """Whether a unit's name matches a glob, which may leave out ".service"."""
    return fnmatchcase(unit, glob) or fnmatchcase(unit, f"{glob}.service")


def uid_of(user: str) -> int | None:
    """The id of a user who is given by name or by number, or None if there is no such user."""
    try:
        return (pwd.getpwuid(int(user)) if user.isdigit() else pwd.getpwnam(user)).pw_uid
    except (KeyError, OverflowError):
        return None


def writer(entry: Entry, uids: Mapping[str, int | None]) -> str | None:
    """The process that wrote a journal entry, among those in `uids`, or None.

    `uids` has the id of each process's user.

    Anyone can write under any identifier. journald knows the unit, except for stdout from a process
    that was gone when it looked; then the user has to do. And `su` moves what it starts into a
    session.
    """
    name = entry["SYSLOG_IDENTIFIER"].removeprefix("alertd-")
    if name not in uids:
        return None
    if unit := entry["_SYSTEMD_UNIT"]:
        is_by_su = uids[name] == 0 and _SU_SESSION.fullmatch(unit)
        return name if is_by_su or process_of(unit) == name else None
    return name if entry["_UID"] == str(uids[name]) else None
