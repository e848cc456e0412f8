"""A few connections to one database, for async code to use without ever blocking."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from alertd import lazy
from alertd.config import Config, schema
from alertd.databases.errors import NoSuchLogin, Unreachable
from alertd.databases.session import SILENCE_TIMEOUT, Session
from alertd.databases.tables import as_typed
from alertd.display import span
from alertd.threads import Worker

T = TypeVar("T")
Needs = Sequence[tuple[str, str]]  # rights, each with the table that they are needed on

_CONNECTIONS = 4
_SESSIONS = {
    "postgresql": "alertd.databases.postgres.session:PostgresSession",
    "mysql": "alertd.databases.mysql.session:MysqlSession",
    "sqlite": "alertd.databases.sqlite.session:SqliteSession",
}


def connect(config: schema.Database) -> Session:
    """Opens a blocking session with a database, and loads its driver if need be."""
    session: Session = lazy.load(_SESSIONS[config.url.backend])(config)
    return session


class Database:
    """A pool of a few connections to one database, each on a thread of its own.

    With `repeat`, work must be safe to do twice, and gets past a stale connection. `needs` are the
    rights to suggest if the login does not exist.
    """

    def __init__(
        self, name: str, config: schema.Database, *, repeat: bool = True, needs: Needs = ()
    ) -> None:
        self._needs = needs
        self._repeat = repeat
        self.name = name
        self.config = config
        self._slots = asyncio.Semaphore(_CONNECTIONS)
        self._idle: list[_Connection] = []
        self._last_outage: Unreachable | None = None

    async def run(self, work: Callable[[Session], T]) -> T:
        """Calls `work` with a session on that session's thread, and returns its result."""
        known_outage = self._last_outage
        async with self._slots:
            # Those who queued behind a dead connection need not each wait to find that out.
            if self._last_outage is not known_outage:
                assert self._last_outage
                raise self._last_outage.with_traceback(None)
            try:
                return await self._run(work)
            except Unreachable as outage:
                self._last_outage = outage
                raise

    async def ask(self, question: Callable[[Session], T]) -> T:
        """Calls `question` with a session on its thread, inside a read-only transaction."""

        def work(session: Session) -> T:
            with session.reading():
                return question(session)

        return await self.run(work)

    def close(self) -> None:
        """Closes the connections that are idle."""
        while self._idle:
            self._idle.pop().close()

    async def _run(self, work: Callable[[Session], T]) -> T:
        """Runs `work` on an idle or a new connection, which is kept for later unless it is lost.

        With `repeat`, work that meets a stale connection is run again on a new one.
        """
        was_idle = bool(self._idle)
        connection = self._idle.pop() if was_idle else _Connection(self.name, self.config)
        try:
            result = await connection.run(work)
        except Unreachable as error:
            connection.close()
            self.close()
            if isinstance(error, NoSuchLogin) and self._needs:
                raise error.with_grants(self._needs) from None
            if self._repeat and was_idle and not connection.silent:  # the server hung up meanwhile
                return await self._run(work)
            raise
        except asyncio.CancelledError:
            connection.close()
            raise
        except Exception:
            self._idle.append(connection)
            raise
        self._idle.append(connection)
        return result


@contextmanager
def opened(config: Config) -> Iterator[dict[str, Database]]:
    """A pool for each database of the config, by name, all closed on leaving.

    None is connected to before it is used.
    """
    databases = {
        name: Database(name, each, needs=_needs(config, name))
        for name, each in config.database.items()
    }
    try:
        yield databases
    finally:
        for database in databases.values():
            database.close()


def _needs(config: Config, database: str) -> Needs:
    """The rights that the config's sections need in a database, each with its table."""
    rights = {"watch": "SELECT", "query": "SELECT", "clean": "SELECT, DELETE"}
    return [
        (rights[name.section], as_typed(getattr(config.section_of(name), "table", "its_tables")))
        for name in config.sources
        if config.database_of(name) == database
    ]


class _Connection:
    """One connection, and the thread that it lives on."""

    def __init__(self, name: str, config: schema.Database) -> None:
        self._config = config
        self._worker = Worker(f"database.{name}")
        self._session: Session | None = None
        self.silent = False

    async def run(self, work: Callable[[Session], T]) -> T:
        """Calls `work` on the connection's thread, and gives up if the server stays silent."""
        began = time.monotonic()
        call = self._worker.call(partial(self._work, work))
        try:
            while not call.done():
                heard = max(began, self._session.last_heard if self._session else 0)
                time_left = heard + SILENCE_TIMEOUT - time.monotonic()
                if time_left <= 0:
                    self.silent = True
                    raise Unreachable(f"the database has not answered in {span(SILENCE_TIMEOUT)}")
                await asyncio.wait([call], timeout=time_left)
            return call.result()
        finally:
            if call.cancel() and self._session:
                self._session.abort()

    def close(self) -> None:
        self._worker.retire(lambda: self._session and self._session.close())

    def _work(self, work: Callable[[Session], T]) -> T:
        """Connects if that has not been done yet, and calls `work` with the session."""
        self._session = self._session or connect(self._config)
        return self._session.perform(work)
