"""Opening a file whose path someone else can replace, with a link, a FIFO or a device."""

import errno
import os
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from alertd.logs.rotation import earlier_names

# Given where a path really leads, and what is there: why it may not be read, or nothing.
PathCheck = Callable[[str, os.stat_result], str]

NOT_REGULAR = "it is no regular file"


def open_regular(path: str | Path, path_check: PathCheck) -> BinaryIO:
    """Raises `OSError`, also for an path_check."""
    # O_PATH opens nothing. To close a real descriptor of a SQLite file would drop its locks.
    handle = os.open(path, os.O_PATH)
    try:
        link, status = f"/proc/self/fd/{handle}", os.fstat(handle)
        is_regular = stat.S_ISREG(status.st_mode)
        if why := path_check(os.readlink(link), status) if is_regular else NOT_REGULAR:
            raise OSError(errno.EINVAL, why)
        return open(link, "rb", buffering=0)
    finally:
        os.close(handle)


def refuse_outside(directory: Path) -> PathCheck:
    real = Path(os.path.realpath(directory))

    def path_check(path: str, status: os.stat_result) -> str:
        is_borrowed = status.st_nlink > 1 and status.st_uid != Path(path).parent.stat().st_uid
        is_inside = Path(path).is_relative_to(real) and not is_borrowed
        return "" if is_inside else f"it leads out of {directory}"

    return path_check


class OwnFiles:
    """The path_check to alertd's config, secrets and state, by whatever name they are reached."""

    def __init__(self, files: Iterable[Path], directories: Iterable[Path]) -> None:
        self._files = {os.path.realpath(file) for file in files}
        self._directories = [os.path.realpath(directory) for directory in directories]

    def __call__(self, path: str, status: os.stat_result) -> str:
        directory, name = os.path.split(path)
        names = {os.path.join(directory, each) for each in (name, *earlier_names(name))}
        is_own = (
            names & self._files
            or any(path.startswith(f"{each}/") for each in self._directories)
            or (status.st_nlink > 1 and self._has_another_name(status))
        )
        return "it is alertd's own config or state, or a database" if is_own else ""

    def _has_another_name(self, status: os.stat_result) -> bool:
        inside = (str(path) for each in self._directories for path in Path(each).glob("*"))
        for path in (*self._files, *inside):
            with suppress(OSError):
                if os.path.samestat(os.stat(path), status):
                    return True
        return False
