"""Stops a unit's processes from the top down, as the unit's ExecStop=.

The main process gets the stop signal first, and any other once its parent has gone too. So a
program can let its children finish, and the child of a wrapper is asked to stop in its turn.
systemd keeps the time. When that is over it signals all that is left, this script included.

It runs as root, and uses only the standard library.

Usage: stopping.py UNIT
"""

import os
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_POLL = 0.05  # seconds
# Seconds. What gets the signal this early has had all its time when systemd's is over.
_EARLY = 1.0
_SHELLS = ("sh", "dash", "bash", "ash", "ksh", "mksh", "zsh", "busybox")
# Where systemd keeps its control groups: with cgroup v2, and with v1.
_HIERARCHIES = (Path("/sys/fs/cgroup"), Path("/sys/fs/cgroup/systemd"))


class Process(NamedTuple):
    """What /proc says of a process."""

    pid: int
    parent: int
    age: float  # seconds
    ignores_signal: bool
    handles_signal: bool
    is_shell: bool
    is_in_foreground: bool


def _topmost(processes: list[Process], main_pid: int | None) -> list[Process]:
    """The processes to signal next: the main one while it lasts, then those with no parent left."""
    pids = {each.pid for each in processes}
    if main_pid in pids:
        return [each for each in processes if each.pid == main_pid]
    return [each for each in processes if each.parent not in pids]


def _with_commands(process: Process, processes: list[Process], stop_signal: int) -> list[int]:
    """A process's id, and those of the commands that have to get the signal with it."""
    commands = _foreground_commands(process, processes)
    if commands and _is_held_up(process, commands[-1], stop_signal):
        return [process.pid, *(each.pid for each in commands)]
    return [process.pid]


def _foreground_commands(process: Process, processes: list[Process]) -> list[Process]:
    """The command that a shell waits for, and that command's in turn if it is a shell."""
    if process.is_shell:
        for child in processes:
            if child.parent == process.pid and child.is_in_foreground:
                return [child, *_foreground_commands(child, processes)]
    return []


def _is_held_up(shell: Process, command: Process, stop_signal: int) -> bool:
    """Whether a shell will neither leave nor pass the signal on until its command gets it too.

    A shell acts on SIGINT, and runs a trap, only once its command has ended. A script may count
    on that to let a task finish. But a command that has run for most of the script's life, and
    that has a handler for the signal, is a worker and will not end by itself.
    """
    if shell.ignores_signal or stop_signal == signal.SIGINT:
        return True
    return shell.handles_signal and command.handles_signal and command.age > shell.age / 2


def _read(pid: int, stop_signal: int) -> Process | None:
    """What /proc says of a process, or None if it has ended."""
    directory = Path(f"/proc/{pid}")
    try:
        # The fields of proc_pid_stat(5) from the third on. The name before them may hold anything.
        fields = (directory / "stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None
    state, parent, threads, started, ignored, handled = (
        fields[number - 3] for number in (3, 4, 20, 22, 33, 34)
    )
    if state == b"Z" and int(threads) == 1:
        return None
    is_shell = is_in_foreground = False
    with suppress(OSError):
        is_shell = (directory / "exe").readlink().name.removesuffix(" (deleted)") in _SHELLS
        # `scripts/launch` opens stdin for writing too. A shell hands that on only to the command
        # that it waits for, and opens /dev/null afresh, for reading, for those in the background.
        stdin = directory / "fd/0"
        is_in_foreground = bool(stdin.lstat().st_mode & stat.S_IWUSR)
    bit = 1 << (stop_signal - 1)
    return Process(
        pid,
        int(parent),
        age=time.clock_gettime(time.CLOCK_BOOTTIME) - int(started) / os.sysconf("SC_CLK_TCK"),
        ignores_signal=bool(int(ignored) & bit),
        handles_signal=bool(int(handled) & bit),
        is_shell=is_shell,
        is_in_foreground=is_in_foreground,
    )


def _processes(control_group: str, main_pid: int | None, stop_signal: int) -> list[Process]:
    """All of a unit's processes, but for this script's own.

    The main one is always among them, since `su` moves even that out of the control group.
    """
    pids = {main_pid} if main_pid else set()
    for hierarchy in _HIERARCHIES:
        for listing in (hierarchy / control_group.lstrip("/")).rglob("cgroup.procs"):
            with suppress(OSError):
                pids.update(map(int, listing.read_text().split()))
    pids -= {os.getpid(), 0}  # 0 stands for any in another PID namespace
    return [process for pid in sorted(pids) if (process := _read(pid, stop_signal))]


def _send(pids: Iterable[int], *signals: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            for each in signals:
                os.kill(pid, each)


def _settings(unit: str) -> dict[str, str]:
    """A unit's control group, kill mode and stop signal, with the user's own drop-ins applied."""
    wanted = "--property=ControlGroup,KillMode,KillSignal"
    shown = subprocess.check_output(["/bin/systemctl", "show", wanted, "--", unit], text=True)
    return dict(line.split("=", 1) for line in shown.splitlines())


def main(unit: str) -> None:
    """Signals a unit's processes from the top down, and waits until all have ended."""
    settings = _settings(unit)
    if settings["KillMode"] != "control-group" or not settings["ControlGroup"]:
        return
    stop_signal, main_pid = int(settings["KillSignal"]), int(os.environ.get("MAINPID", 0)) or None
    signal.pthread_sigmask(signal.SIG_BLOCK, [stop_signal])
    began = time.monotonic()
    signalled: dict[int, float] = {}  # by id, the seconds after which each got the signal
    while processes := _processes(settings["ControlGroup"], main_pid, stop_signal):
        # Those that have ended are forgotten, since their ids may be used again.
        signalled = {each.pid: signalled[each.pid] for each in processes if each.pid in signalled}
        for process in _topmost(processes, main_pid):
            if process.pid not in signalled:
                pids = _with_commands(process, processes, stop_signal)
                _send(pids, stop_signal, signal.SIGCONT)
                signalled |= dict.fromkeys(pids, time.monotonic() - began)
        if signal.sigtimedwait([stop_signal], _POLL):
            _send((pid for pid, at in signalled.items() if at < _EARLY), signal.SIGKILL)
            break
    # The rest has the signal from systemd, which would send it again if this ended first.
    while _processes(settings["ControlGroup"], main_pid, stop_signal):
        time.sleep(_POLL)


if __name__ == "__main__":
    main(*sys.argv[1:])
