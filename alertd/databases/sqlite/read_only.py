"""Reading an application's SQLite file without leaving a trace beside it.

A reader of a WAL-mode file needs its `-wal` and `-shm` files. The application removes them when
it closes the database. Opening it then either fails or makes them anew, owned by the reader,
after which the application cannot write. So while they are absent the file is read as
`immutable`, and the result is thrown away if they have appeared meanwhile. A shared lock keeps
the application from removing them meanwhile, and from nothing else.
"""

import fcntl
import os
import sqlite3
import struct
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from alertd import access
from alertd.databases.errors import Unreachable
from alertd.databases.session import LOCK_TIMEOUT
from alertd.databases.sqlite import sharing

# The bytes that SQLite locks, from "The Lock-Byte Page" in its file format.
_PENDING = (0x40000000, 1)
_SHARED = (0x40000002, 510)
_WAL_VERSION = b"\x02"  # at offset 19 of the header


class OpenedMeanwhile(Unreachable):
    """The application opened its SQLite file while alertd was reading it as `immutable`."""


@contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection to a SQLite file inside a read-only transaction, which creates no side files."""
    path = path.resolve()  # side files lie beside the real file
    wal, shm = Path(f"{path}-wal"), Path(f"{path}-shm")
    with sharing.using(path, writes=False), keeping_side_files(path) as in_wal_mode:
        alone = in_wal_mode and not wal.exists()
        if in_wal_mode and not alone:
            _await_readable(wal, shm)
        uri = f"{path.as_uri()}?{'immutable=1' if alone else 'mode=ro&readonly_shm=1'}"
        with closing(sqlite3.connect(uri, uri=True, timeout=LOCK_TIMEOUT)) as connection:
            try:
                _begin(connection)
                yield connection
            finally:  # an error, too, may come of reading pages while they were written
                if alone and wal.exists():
                    raise OpenedMeanwhile(f"{path} kept changing while it was read")


@contextmanager
def keeping_side_files(path: Path) -> Iterator[bool]:
    """A block in which the application cannot remove a SQLite file's `-wal` and `-shm` files.

    It gives whether the file is in WAL mode.
    """
    try:
        with sharing.descriptor(path) as file:
            try:
                _lock_shared(file)
                in_wal_mode = os.pread(file, 1, 19) == _WAL_VERSION
                if not in_wal_mode:  # SQLite's own lock will do; two could deadlock with a writer
                    _lock(file, fcntl.F_UNLCK, _SHARED)
                yield in_wal_mode
            finally:
                _lock(file, fcntl.F_UNLCK, _SHARED)
    except OSError as error:
        raise _unreadable(Path(error.filename or path), error) from None


def _begin(connection: sqlite3.Connection) -> None:
    """Begins a read transaction, waiting briefly if the application is recovering its WAL."""
    give_up = time.monotonic() + LOCK_TIMEOUT
    connection.execute("BEGIN")
    while True:
        try:
            connection.execute("PRAGMA schema_version")  # the first read takes the snapshot
            return
        except sqlite3.OperationalError as error:
            # The application has just opened the file, and is building the index of its WAL.
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_READONLY:
                raise
            if time.monotonic() > give_up:
                raise Unreachable(
                    "a crash has left the database in need of recovery",
                    "The application does that when it next opens it.",
                ) from None
        time.sleep(0.005)


def _lock(fd: int, kind: int, region: tuple[int, int]) -> None:
    """Sets or removes a lock on some bytes of a file, without waiting."""
    # Unlike a POSIX lock, this one is the descriptor's, so SQLite's own unlocking leaves it.
    fcntl.fcntl(fd, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", kind, os.SEEK_SET, *region, 0))


def _lock_shared(fd: int) -> None:
    """Takes SQLite's shared lock on a file, waiting for up to the lock timeout.

    Like SQLite it goes through the pending byte, so that a waiting writer goes first.
    """
    give_up = time.monotonic() + LOCK_TIMEOUT
    while True:
        try:
            _lock(fd, fcntl.F_RDLCK, _PENDING)
            _lock(fd, fcntl.F_RDLCK, _SHARED)
            return
        except BlockingIOError:
            if time.monotonic() > give_up:
                raise Unreachable("the application keeps the database locked") from None
        finally:
            _lock(fd, fcntl.F_UNLCK, _PENDING)
        time.sleep(0.005)


def _await_readable(wal: Path, shm: Path) -> None:
    """Waits briefly for the `-shm` file, and raises an `OSError` unless both files are readable."""
    for _ in range(20):  # the application creates one just after the other
        if shm.exists():
            break
        time.sleep(0.005)
    for side_file in (wal, shm):
        # Not by opening it, since closing it again would drop this process's locks on it.
        if not os.access(side_file, os.R_OK):
            side_file.stat()
            raise PermissionError(13, "Permission denied", str(side_file))


def _unreadable(path: Path, error: OSError) -> Unreachable:
    """The error, with a fix, for a SQLite file or side file that cannot be read."""
    if path.name.endswith("-shm"):
        fix = "The application makes it when it next opens the database."
    else:
        fix = "Check the path in the url: an absolute one follows four slashes."
    return Unreachable(f"cannot read {path}: {error.strerror}", access.advice(path) or fix)
