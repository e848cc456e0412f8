"""What lies beside the store: leases, and stamps that can be set even on a full disk."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from alertd.errors import AlertdError

_FIX = "Run as the user that owns it, or set `directory` in [state] to a directory of your own."


class StateDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path

    def inspect(self) -> None:
        """Raises if this user could not keep state here."""
        nearest = next(path for path in (self.path, *self.path.parents) if os.path.lexists(path))
        if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
            raise AlertdError(f"cannot keep the state in {self.path}: no right to write", _FIX)

    def acquire(self, lease: str) -> bool:
        """Takes a lease until this process ends, however it does. False if another has it."""
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            descriptor = os.open(self.path / f"{lease}.lock", os.O_RDONLY | os.O_CREAT, 0o600)
        except OSError as error:
            raise AlertdError(
                f"cannot keep the state in {self.path}: {error.strerror}", _FIX
            ) from None
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return False
        return True

    def stamp(self, name: str, time: float | None) -> None:
        """Keeps a time, if at all possible, as the date of an empty file. None removes it."""
        path = self._stamp_path(name)
        with suppress(OSError):
            if time is None:
                path.unlink()
            else:
                path.touch(0o600)
                os.utime(path, (time, time))

    def stamped(self, name: str) -> float | None:
        try:
            return self._stamp_path(name).stat().st_mtime
        except OSError:
            return None

    def _stamp_path(self, name: str) -> Path:
        return self.path / quote(name, safe="@")
