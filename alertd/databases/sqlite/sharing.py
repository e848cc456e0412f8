"""How the threads of one process share an application's SQLite file.

SQLite's locks are POSIX locks, and closing any descriptor of a file drops all of those that the
process holds on it. The application would take a file in mid-transaction for unused, and remove
its WAL. SQLite puts its own closes off for that reason. alertd's are put off until the file has
been deleted.
"""

import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_guard = threading.Condition()
_spare: list[int] = []
_users = Counter[tuple[Path, bool]]()  # by file, and whether they write


@contextmanager
def descriptor(path: Path) -> Iterator[int]:
    """Lends a read-only descriptor of a file, which no other thread has meanwhile.

    It is to be given back without locks, and then stays open.
    """
    status = path.stat()
    with _guard:
        for deleted in [each for each in _spare if not os.fstat(each).st_nlink]:
            _spare.remove(deleted)
            os.close(deleted)
        fitting = [each for each in _spare if os.path.samestat(os.fstat(each), status)]
        lent = fitting[0] if fitting else os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        if fitting:
            _spare.remove(lent)
    try:
        yield lent
    finally:
        with _guard:
            _spare.append(lent)


@contextmanager
def using(path: Path, *, writes: bool) -> Iterator[None]:
    """A block in which this process's threads only read a SQLite file, or only write it.

    It waits until those that do the other have finished. Connections of one process share the index
    of a WAL, so one that has opened it read-only would leave a writer unable to write.
    """
    with _guard:
        _guard.wait_for(lambda: not _users[path, not writes])
        _users[path, writes] += 1
    try:
        yield
    finally:
        with _guard:
            _users[path, writes] -= 1
            _guard.notify_all()
