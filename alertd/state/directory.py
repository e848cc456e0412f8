"""What lies beside the store: leases, pauses, and stamps that can be set even on a full disk."""

import fcntl
import os
import zlib
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from alertd import access
from alertd.errors import AlertdError


class StateDirectory:
    """The state's directory on this host, with its lock files, pause marks and time stamps."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._leases: dict[str, int] = {}

    def inspect(self) -> None:
        """Raises if this user could not keep state in the directory."""
        nearest = next(path for path in (self.path, *self.path.parents) if os.path.lexists(path))
        if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
            raise self._unusable("it cannot be written")

    def create(self) -> None:
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise self._unusable(str(error.strerror)) from None

    def acquire(self, lease: str) -> bool:
        """Takes a lease by locking its file, and returns False if another process has it.

        The lease lasts until it is released, or until this process ends, however it does.
        """
        if lease not in self._leases:
            descriptor = self._open(f"{lease}.lock")
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(descriptor)
                return False
            self._leases[lease] = descriptor
        return True

    def release(self, lease: str) -> None:
        if lease in self._leases:
            os.close(self._leases.pop(lease))

    def identity(self) -> str:
        """A text that tells this directory from those of other hosts that have the same name."""
        status = self.path.stat()
        with suppress(OSError):
            return f"{Path('/etc/machine-id').read_text()[:8]} {status.st_dev} {status.st_ino}"
        return f"{status.st_dev} {status.st_ino}"

    def set_paused(self, daemon: str, paused: bool) -> None:
        self.inspect()
        if paused:
            os.close(self._open(f"paused-{daemon}"))
        else:
            (self.path / f"paused-{daemon}").unlink(missing_ok=True)

    def is_paused(self, daemon: str) -> bool:
        return self.time_of_stamp(f"paused-{daemon}") is not None

    def stamp(self, name: str, time: float | None) -> None:
        """Keeps a time under a name, if at all possible, as the date of an empty file.

        A `time` of None removes the file.
        """
        path = self._stamp_path(name)
        with suppress(OSError):
            if time is None:
                path.unlink()
            else:
                path.touch(0o600)
                os.utime(path, (time, time))

    def time_of_stamp(self, name: str) -> float | None:
        """The time that `stamp` has kept under a name, or None."""
        try:
            return self._stamp_path(name).stat().st_mtime
        except OSError:
            return None

    def note_archive(self, archive: Path) -> None:
        """Leaves a link to an archive of rows, by which `apt purge` says where archives stay."""
        with suppress(OSError):
            (self.path / f"archive-{zlib.crc32(bytes(archive)):08x}").symlink_to(archive)

    def _stamp_path(self, name: str) -> Path:
        return self.path / quote(name, safe="@")

    def _open(self, name: str) -> int:
        """The descriptor of a file in the directory. Both are created if they are missing."""
        self.create()
        try:
            return os.open(self.path / name, os.O_RDONLY | os.O_CREAT, 0o600)
        except OSError as error:
            raise self._unusable(str(error.strerror)) from None

    def _unusable(self, reason: str) -> AlertdError:
        """The error that the state cannot be kept in this directory, with its fix."""
        fix = access.advice(self.path, write=True) if access.in_sandbox() else ""
        return AlertdError(
            f"cannot keep the state in {self.path}: {reason}",
            fix or "Use sudo, or set `directory` in [state] to a directory of your own.",
        )
