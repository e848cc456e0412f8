"""Whether this machine can run what the config asks for. It imports and runs none of it."""

import grp
import os
import pwd
import re
import stat
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from alertd.config import Config, schema
from alertd.config.files import drop_in_directory
from alertd.processes import units
from alertd.systemd import naming

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"  # what systemd gives a unit


def problems(config: Config) -> list[str]:
    return [
        f"{config.origin('process', name, key)}: [process.{name}] {key}: {problem}"
        for name, process in config.process.items()
        for key, problem in _problems(process)
    ]


def unsafe_files(config: Config) -> list[str]:
    """Whoever can write the config can have any command run as root."""
    found = []
    given = [*config.files, drop_in_directory(config.path)]
    places = {each for path in given for p in (path, path.resolve()) for each in (p, *p.parents)}
    for path in sorted(place for place in places if place.exists()):
        status = path.stat()
        is_shared = status.st_mode & stat.S_ISVTX and path not in (*given, config.path.parent)
        if status.st_uid != 0 or (status.st_mode & 0o022 and not is_shared):
            found.append(
                f"{path}: others than root can write here, and so could run anything as root; "
                f"run: chown root {path} && chmod go-w {path}"
            )
    return found


def is_privileged(user: str) -> bool:
    """Whether the modes of alertd's files would let this user in."""
    account = pwd.getpwuid(naming.uid_of(user) or 0)
    with suppress(KeyError):
        if grp.getgrnam("alertd").gr_gid in os.getgrouplist(account.pw_name, account.pw_gid):
            return True
    return account.pw_uid == 0


def _problems(process: schema.Process) -> Iterator[tuple[str, str]]:
    if process.schedule and (problem := _schedule_problem(process.schedule)):
        yield "schedule", problem
    if file := process.environment_file:
        try:
            content = file.read_bytes()
            if content.startswith(b"\xef\xbb\xbf"):
                yield "environment_file", "systemd would skip its first line; save it without a BOM"
            if odd := re.search(rb"""(?m)^[ \t]*(export\s|\w+=(["']).*\2[ \t]+#)""", content):
                line = content.count(b"\n", 0, odd.start()) + 1
                yield (
                    "environment_file",
                    f"line {line}: systemd knows no `export`, and no comment after a value",
                )
        except OSError as error:
            yield "environment_file", f"cannot read {file}: {error.strerror}"
    uid = naming.uid_of(process.user)
    if uid is None:
        yield "user", f"there is no user {process.user}; make one with adduser, or name another"
    elif uid == naming.uid_of("alertd"):
        yield "user", "alertd's own user could read its passwords; name another"
    elif process.directory and not _may(uid, "-x", process.directory, directory=True):
        yield "directory", f"{process.directory} is no directory that {process.user} may enter"
    else:
        yield from _program_problems(process, uid)


def _program_problems(process: schema.Process, uid: int) -> Iterator[tuple[str, str]]:
    home = Path(pwd.getpwuid(uid).pw_dir)
    directory = process.directory or (home if home.is_dir() else Path("/"))
    if process.call and not _may(uid, "-r", file := directory / process.call.rpartition(":")[0]):
        yield "call", f"{file} is no file that {process.user} may read"
    search = _search_path(process).split(":")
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
            yield key, f"there is no program {program} that {process.user} may run, {where}"


def _search_path(process: schema.Process) -> str:
    lines = []
    with suppress(OSError):
        file = process.environment_file
        lines = file.read_text("utf-8", "replace").splitlines() if file else []
    in_file = [line[5:].strip("\"' ") for line in map(str.strip, lines) if line.startswith("PATH=")]
    return process.environment.get("PATH") or (in_file[-1] if in_file else _PATH)


def _may(uid: int, test: str, path: Path, *, directory: bool = False) -> bool:
    if not (os.path.isdir if directory else os.path.isfile)(path):
        return False
    if os.geteuid() != 0:
        return True  # only root can ask as another user
    account = pwd.getpwuid(uid)
    groups = os.getgrouplist(account.pw_name, account.pw_gid)
    command = ["/usr/bin/test", test, str(path)]
    return subprocess.call(command, user=uid, group=account.pw_gid, extra_groups=groups) == 0


def _schedule_problem(schedule: str) -> str | None:
    try:
        done = subprocess.run(["systemd-analyze", "calendar", "--", schedule], capture_output=True)
    except FileNotFoundError:
        return "this takes systemd, which is not installed"
    if done.returncode:
        return (
            f'"{schedule}" is no systemd calendar expression; write one like "daily", '
            '"Mon *-*-* 08:00" or, for every five minutes, "*:0/5"'
        )
    return f'"{schedule}" never comes; correct the date' if b"never" in done.stdout else None
