"""Whether this machine can run what the config asks for. It imports and runs none of it."""

import grp
import os
import pwd
import re
import stat
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from zoneinfo import ZoneInfo

from alertd import access
from alertd.config import Config, schedules, schema
from alertd.config.files import drop_in_directory
from alertd.display import quoted
from alertd.errors import AlertdError
from alertd.processes import environment, units
from alertd.systemd import calendar, naming, unitfile


def problems(config: Config) -> list[str]:
    """Why this machine cannot run the config's processes: a message for each problem."""
    return [
        f"{config.origin('process', name, key)}: [process.{name}] {key}: {problem}"
        for name, process in config.process.items()
        for key, problem in problems_of(process)
    ]


def unsafe_files(config: Config) -> list[str]:
    """A message for each of the config's files and directories that others than root can write.

    Whoever can write the config can have any command run as root.
    """
    found = []
    given = [*config.files, drop_in_directory(config.path)]
    for path in sorted({place for each in given for place in access.paths_leading_to(each)}):
        status = path.stat()
        is_shared = status.st_mode & stat.S_ISVTX and path not in (*given, config.path.parent)
        if not (access.is_roots_alone(path) or (is_shared and status.st_uid == 0)):
            found.append(
                f"{path}: others than root can write here, and so could run anything as root; "
                f"run: chown root {path} && chmod go-w {path}"
            )
    return found


def is_let_in_by_group(user: str) -> bool:
    """Whether a user other than root is in the group that may read alertd's files.

    The others are kept out by the files' modes. Root is not kept out at all: that would take
    mounts of its own, and so leave its backups incomplete and its mounts unseen by the host.
    """
    account = pwd.getpwuid(naming.uid_of(user) or 0)
    with suppress(KeyError):
        groups = os.getgrouplist(account.pw_name, account.pw_gid)
        return account.pw_uid != 0 and grp.getgrnam("alertd").gr_gid in groups
    return False


def problems_of(process: schema.Process) -> Iterator[tuple[str, str]]:
    """Yields what keeps a process from running here: each key, with what is wrong with it."""
    if process.schedule and (problem := _schedule_problem(process.schedule, process.timezone)):
        yield "schedule", problem
    instances = process.instances() if process.placeholder else [process]
    yield from dict.fromkeys(found for each in instances for found in _instance_problems(each))


def _instance_problems(process: schema.Process) -> Iterator[tuple[str, str]]:
    """Yields the keys that are wrong for one instance, each with what is wrong with it."""
    uid = naming.uid_of(process.user)
    if uid is None:
        yield (
            "user",
            f"there is no user {quoted(process.user)}; use adduser, or name another",
        )
    elif uid == naming.uid_of("alertd"):
        yield "user", "alertd's own user could read its passwords; name another"
    elif process.directory and not _may(uid, "-x", process.directory, directory=True):
        yield "directory", f"{process.directory} is no directory that {process.user} may enter"
    else:
        file = process.environment_file
        try:
            variables = _read_environment(file, uid) if file else {}
        except ValueError as error:
            yield "environment_file", str(error)
        else:
            search = process.environment.get("PATH") or os.fsdecode(
                variables.get(b"PATH", unitfile.PATH)
            )
            yield from _program_problems(process, uid, search.split(":"))


def _read_environment(file: Path, uid: int) -> dict[bytes, bytes]:
    """The variables of an environment_file, read as the user who will read it at each start.

    It raises `ValueError` if the file is unsafe, unreadable, or not as systemd expects.
    """
    reader, fix = 0, ""
    if not units.is_read_by_root(file):
        reader, fix = uid, "move it to where only root can change it, such as /etc/default"
        if uid == 0:
            raise ValueError(f"root would read whatever others make of {file}; {fix}")
        fix = f"; let the process's user read it, or {fix}"
    if not _may(reader, "-r", file):
        raise ValueError(f"there is no file {quoted(file)} that can be read{fix}")
    content = _run_as(reader, "/usr/bin/timeout", "5", "/usr/bin/head", "-c1M", str(file)).stdout
    if content.startswith(b"\xef\xbb\xbf"):
        raise ValueError("its first line would be skipped; save it without a BOM")
    if odd := re.search(rb"""(?m)^[ \t]*(export\s|\w+=(["']).*\2[ \t]+#)""", content):
        line = content.count(b"\n", 0, odd.start()) + 1
        raise ValueError(f"line {line}: systemd knows no `export`, and no comment after a value")
    return environment.parse(content)


def _program_problems(
    process: schema.Process, uid: int, search: list[str]
) -> Iterator[tuple[str, str]]:
    """Yields each key whose program or file the user cannot use, with a message.

    `search` has the directories of the process's PATH.
    """
    home = Path(pwd.getpwuid(uid).pw_dir)
    directory = process.directory or (home if home.is_dir() else Path("/"))
    if process.call and not _may(uid, "-r", file := directory / process.call.rpartition(":")[0]):
        yield "call", f"{file} is no file that {process.user} may read"
    for key, command in (
        ("call" if process.call else "command", units.arguments(process)),
        ("stop_command", process.stop_command),
    ):
        if not command:
            continue
        program = command[0]
        places = [program] if "/" in program else [f"{each}/{program}" for each in search]
        if not any(_may(uid, "-x", directory / place) for place in places):
            where = f"as {directory / program}" if "/" in program else f"in {':'.join(search)}"
            yield key, f"there is no program {quoted(program)} that {process.user} may run, {where}"


def _may(uid: int, test: str, path: Path, *, directory: bool = False) -> bool:
    """Whether a file or directory is there, and passes a `test` flag such as "-r" for a user."""
    if not (os.path.isdir if directory else os.path.isfile)(path):
        return False
    # Only root can ask as another user.
    return os.geteuid() != 0 or not _run_as(uid, "/usr/bin/test", test, str(path)).returncode


def _run_as(uid: int, *command: str) -> subprocess.CompletedProcess[bytes]:
    """Runs a command and captures its output: as the given user, if this is root."""
    if os.geteuid() != 0:
        return subprocess.run(command, capture_output=True)
    account = pwd.getpwuid(uid)
    groups = os.getgrouplist(account.pw_name, account.pw_gid)
    return subprocess.run(
        command, capture_output=True, user=uid, group=account.pw_gid, extra_groups=groups
    )


def _schedule_problem(schedule: str, zone: ZoneInfo | None) -> str | None:
    try:
        if schedule.lower() != schedules.AT_BOOT:
            calendar.next_time(schedule, time.time(), zone)
    except AlertdError as error:
        return error.cause
    return None
