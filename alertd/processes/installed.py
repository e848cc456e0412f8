"""What `apply` has left on this machine."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from alertd import atomic
from alertd.config import Config
from alertd.processes import units
from alertd.processes.units import MARK
from alertd.systemd import naming

DIRECTORY = Path("/etc/systemd/system")
APPLIED = "applied"  # the file beside a process's template with the checksum of its section

_OURS = re.compile(r"alertd-([\w-]+?)(@\.service|\.service|\.timer)")


def is_ours(file: Path) -> bool:
    """Whether a file begins with the mark that `apply` writes. A link never counts."""
    with suppress(OSError):
        return not file.is_symlink() and file.read_bytes().startswith(MARK.encode())
    return False


def names() -> list[str]:
    """The names of the applied processes, and of the limits' timer if there is one."""
    matches = (_OURS.fullmatch(file.name) for file in DIRECTORY.glob("alertd-*") if is_ours(file))
    return sorted({match[1] for match in matches if match})


def processes() -> list[str]:
    return [name for name in names() if name != units.LIMITS]


def files(name: str) -> dict[str, str]:
    """The text of each file that `apply` has written for a process, by its relative path."""
    marked = [units.template(name), f"alertd-{name}.service", naming.timer_unit(name)]
    found = [each for each in marked if is_ours(DIRECTORY / each)]
    secrets = units.side_file(name, "environment")
    if found and (DIRECTORY / secrets).exists():
        found.append(secrets)
    for place in sorted(DIRECTORY.glob(f"{naming.instance_unit(name, '[0-9]*')}.d")):
        drop_in, secrets = units.instance_files(place.stem)
        if is_ours(DIRECTORY / drop_in):
            found += [each for each in (secrets, drop_in) if (DIRECTORY / each).exists()]
    return {each: (DIRECTORY / each).read_bytes().decode() for each in found}


def enabled(name: str) -> list[str]:
    """The enabled units of a process: its instances in order, or its timer."""
    links = [*DIRECTORY.glob(f"*.wants/{naming.instance_unit(name, '*')}")]
    links += DIRECTORY.glob(f"*.wants/{naming.timer_unit(name)}")
    return sorted({link.name for link in links}, key=lambda unit: (len(unit), unit))


def is_scheduled(name: str) -> bool:
    return is_ours(DIRECTORY / naming.timer_unit(name))


def setting(name: str, key: str) -> str:
    """The value of a setting in a process's template unit, or "" if it has none."""
    match = re.search(f"(?m)^{key}=(.*)", (DIRECTORY / units.template(name)).read_text("utf-8"))
    return match[1] if match else ""


def uids() -> dict[str, int | None]:
    """The id of each applied process's user, or None where there is no such user."""
    return {name: naming.uid_of(setting(name, "User")) for name in processes()}


def is_manual(name: str) -> bool:
    """Whether a process runs only once a person has started it."""
    return any(DIRECTORY.glob(f"{units.NEVER_STARTED}.wants/{naming.identifier(name)}[@.]*"))


def write(files: Mapping[str, str]) -> None:
    """Writes files into the directory of units. Those without alertd's mark are for root alone."""
    for name, text in files.items():
        file = DIRECTORY / name
        file.parent.mkdir(0o755, exist_ok=True)
        with atomic.writing(file, 0o644 if text.startswith(MARK) else 0o600) as stream:
            stream.write(text.encode())


def remove(name: str) -> None:
    """Removes a file from the directory of units, and its drop-in directory if that is empty."""
    file = DIRECTORY / name
    file.unlink(missing_ok=True)
    if file.parent != DIRECTORY:
        with suppress(OSError):  # the user's own drop-ins stay
            file.parent.rmdir()


def note_applied(name: str, config: Config, group: int | None) -> None:
    """Stores the checksum of the section that a process now runs on, for `group` to read.

    No one else may, since they could test guesses at the section's secrets against it.
    """
    if _applied(name) != (checksum := config.checksums[f"process.{name}"]):
        file = DIRECTORY / units.side_file(name, APPLIED)
        file.parent.mkdir(0o755, exist_ok=True)
        with atomic.writing(file, 0o640) as stream:
            os.fchown(stream.fileno(), -1, -1 if group is None else group)
            stream.write(checksum.encode())


def is_in_force(name: str, config: Config) -> bool:
    """Whether a process was applied from the section that the config has. If in doubt, it was."""
    return _applied(name) in (None, config.checksums[f"process.{name}"])


def _applied(name: str) -> str | None:
    """The checksum of the section that a process was applied from, or None if it is unknown."""
    with suppress(OSError):
        return (DIRECTORY / units.side_file(name, APPLIED)).read_text()
    return None


def has_flag(name: str, flag: str) -> bool:
    """Whether a process has a flag, such as "paused": an empty file beside its template."""
    return (DIRECTORY / units.side_file(name, flag)).exists()


def set_flag(name: str, flag: str, value: bool) -> None:
    file = units.side_file(name, flag)
    if value:
        write({file: ""})
    else:
        remove(file)
