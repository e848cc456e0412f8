"""The state in a SQLite file, for one host."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from alertd import access
from alertd.state import migrations
from alertd.state.directory import StateDirectory
from alertd.state.store import StateError, Transaction
from alertd.threads import Worker

T = TypeVar("T")

_IN_USE = "in-use"
_BUSY_TIMEOUT = 10.0  # seconds; the other daemons write to the same file
_FIXES = {
    "SQLITE_FULL": "Free some space on that disk.",
    "SQLITE_IOERR": "Check that its disk works and has space.",
    "SQLITE_READONLY": "Let alertd's user write to that file and its directory.",
    "SQLITE_CANTOPEN": "Check that its disk has space, and that alertd's user may write there.",
    "SQLITE_BUSY": "Close the program that holds it locked.",
    **dict.fromkeys(
        ("SQLITE_CORRUPT", "SQLITE_NOTADB"),
        "Restore it from a backup, or move it away to have every watch start anew.",
    ),
}


class SqliteStore:
    """A `Store` in one SQLite file.

    Its lease is the daemon's lock on the directory, which covers all of its jobs. Without `create`,
    a file that is not there reads as empty, and is not created.
    """

    def __init__(self, directory: Path, *, create: bool = True) -> None:
        self.path = directory / "state.db"
        self._create = create
        self._directory = StateDirectory(directory)
        self.failures: dict[str | None, StateError] = {}
        self._worker = Worker("state")
        self._connection: sqlite3.Connection | None = None

    def now(self) -> float:
        return time.time()

    def uptime(self) -> float:
        return time.clock_gettime(time.CLOCK_BOOTTIME)

    async def claim(self, job: str) -> int:
        return 0

    def report(self, job: str, outage: str | None) -> None:
        """Does nothing, since there are no other hosts to tell."""

    async def release(self, *jobs: str) -> None:
        """Does nothing, since the lock on the directory goes with the process."""

    async def set_aside(self) -> Path:
        """Closes the state's file and renames it, as after a move. Returns its new path."""
        await self._worker.call(self._disconnect)  # which leaves everything in the one file
        return self.path.rename(self.path.with_name(f"state.db.moved-{time.time():.0f}"))

    async def read(self, operation: Callable[[Transaction], T]) -> T:
        return await self._worker.call(partial(self._run, "BEGIN", operation))

    async def write(self, job: str | None, operation: Callable[[Transaction], T]) -> T:
        try:
            result = await self._worker.call(partial(self._run, "BEGIN IMMEDIATE", operation))
        except StateError as error:
            self.failures[job] = error
            raise
        self.failures.pop(job, None)
        return result

    def inspect(self) -> None:
        try:
            if self.path.exists():
                with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)) as state:
                    # SQLite takes a file that has been emptied for a new one.
                    if not self._version(state) and self._directory.time_of_stamp(_IN_USE):
                        raise self._damaged("it has been emptied")
        except (sqlite3.DatabaseError, OSError) as error:
            raise self._explain(error) from None

    def close(self) -> None:
        self._worker.retire(self._disconnect)

    def _run(self, begin: str, operation: Callable[[Transaction], T]) -> T:
        """Runs an operation in one transaction, which the statement `begin` starts."""
        try:
            connection = self._connection = self._connection or self._connect()
            connection.execute(begin)
            with connection:
                return operation(_Transaction(connection))
        except ValidationError:
            raise self._damaged("a record in it cannot be read") from None
        except (sqlite3.DatabaseError, OSError) as error:
            self._disconnect()  # what mends it, such as a change of owner, may take a fresh open
            raise self._explain(error) from None

    def _connect(self) -> sqlite3.Connection:
        """Opens the state's file, and creates it or brings it to today's format as needed."""
        self.inspect()  # before anything that writes, so that a newer state stays untouched
        if self._create and not self.path.exists():
            self._directory.stamp(_IN_USE, None)
            self.path.touch(0o600)  # SQLite would let everyone read it
        file = self.path if self.path.exists() else ":memory:"
        connection = sqlite3.connect(file, timeout=_BUSY_TIMEOUT, isolation_level=None)
        try:
            connection.executescript("""
                PRAGMA auto_vacuum = FULL;
                PRAGMA journal_mode = WAL;
                PRAGMA journal_size_limit = 4194304;
                PRAGMA synchronous = FULL;  -- a mail that went out must survive a power cut
            """)
            self._migrate(connection)
            if self.path.exists() and not self._directory.time_of_stamp(_IN_USE):
                self._directory.stamp(_IN_USE, time.time())
        except BaseException:
            connection.close()
            raise
        return connection

    def _migrate(self, connection: sqlite3.Connection) -> None:
        if self._version(connection) == len(migrations.steps()):
            return
        connection.execute("BEGIN IMMEDIATE")  # another daemon may be doing the same
        with connection:
            version = self._version(connection)
            for number, script in enumerate(migrations.steps()[version:], version + 1):
                # Not executescript, which would commit first.
                for statement in script.split(";\n"):
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {number}")
            migrations.convert(_Transaction(connection), version)

    def _version(self, connection: sqlite3.Connection) -> int:
        """The format of the stored state, or 0 if it is empty. A newer format is refused."""
        return migrations.known(connection.execute("PRAGMA user_version").fetchone()[0], self.path)

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _damaged(self, how: str) -> StateError:
        return StateError(f"the state in {self.path} is damaged: {how}", _FIXES["SQLITE_CORRUPT"])

    def _explain(self, error: Exception) -> Exception:
        """The `StateError`, with a fix, for an error of SQLite or the disk.

        An error that shows a bug is returned as it is.
        """
        if isinstance(error, OSError):
            cause, fix = error.strerror, _FIXES["SQLITE_CANTOPEN"]
        else:
            name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            cause, fix = str(error), _FIXES.get(name, "")
        if not fix:
            return error  # wrong SQL is a bug, not an outage
        fix = access.advice(self.path, write=True) or fix
        return StateError(f"cannot write the state in {self.path}: {cause}", fix)


@contextmanager
def in_memory() -> Iterator[Transaction]:
    """An empty state that is gone afterwards, for working out what would happen."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("".join(migrations.steps()))
        yield _Transaction(connection)


class _Transaction:
    """A `Transaction` on a SQLite connection."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def execute(self, sql: str, *parameters: object) -> list[Any]:
        return self._connection.execute(sql, parameters).fetchall()

    def execute_many(self, sql: str, parameters: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(sql, parameters)
