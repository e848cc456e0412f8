"""The notes in /run on what systemd forgets: how a run has ended, and what a person has asked."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from alertd.processes.units import LAST_EXITS
from alertd.systemd import naming

Verb = Literal["start", "stop"]


class Exit(NamedTuple):
    """How a unit's last run has ended."""

    time: float
    how: str  # such as "status 1" or "SIGKILL"

    @property
    def is_good(self) -> bool:
        return self.how == "status 0"


def last_exit(unit: str) -> Exit | None:
    """How an instance last ended since the boot. Its unit leaves a note."""
    with suppress(OSError, ValueError):
        note = LAST_EXITS / unit
        code, status = note.read_text().split()
        return Exit(
            note.stat().st_mtime, f"status {status}" if code == "exited" else f"SIG{status}"
        )
    return None


def latest_exit(process: str) -> Exit | None:
    """The last exit of any of a process's instances."""
    found = (last_exit(note.name) for note in LAST_EXITS.glob(naming.instance_unit(process, "*")))
    return max(filter(None, found), default=None)


def note_request(process: str, verb: Verb) -> None:
    """Notes that a person has started or stopped a process through alertd."""
    with suppress(PermissionError):  # then systemd will refuse too
        _request(process, verb).touch()


def asked_at(process: str, verb: Verb) -> float:
    """When a person last started or stopped a process through alertd since the boot, or 0."""
    with suppress(FileNotFoundError):
        return _request(process, verb).stat().st_mtime
    return 0


def _request(process: str, verb: Verb) -> Path:
    return Path(f"/run/alertd-{process}.{verb}")
