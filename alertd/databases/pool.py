"""A few connections to one database, for async code to use without ever blocking."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from alertd.config import Config, schema
from alertd.databases.errors import Unreachable
from alertd.databases.session import SILENCE_TIMEOUT, Session
from alertd.text import span
from alertd.threads import Worker

T = TypeVar("T")

_CONNECTIONS = 4


def connect(config: schema.Database) -> Session:
    # Imported here, since a driver costs memory even when unused.
    if config.url.backend == "postgresql":
        from alertd.databases.postgres.session import PostgresSession

        return PostgresSession(config)
    if config.url.backend == "mysql":
        from alertd.databases.mysql.session import MysqlSession

        return MysqlSession(config)
    from alertd.databases.sqlite.session import SqliteSession

    return SqliteSession(config)


class Database:
    def __init__(self, name: str, config: schema.Database, *, repeat: bool = True) -> None:
        """With `repeat`, work must be safe to do twice, and gets past a stale connection."""
        self._repeat = repeat
        self.name = name
        self.config = config
        self._slots = asyncio.Semaphore(_CONNECTIONS)
        self._idle: list[_Line] = []
        self._last_outage: Unreachable | None = None

    async def run(self, work: Callable[[Session], T]) -> T:
        """Calls `work` on a thread."""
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
        """Like `run`, inside a read-only transaction."""

        def work(session: Session) -> T:
            with session.reading():
                return question(session)

        return await self.run(work)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _run(self, work: Callable[[Session], T]) -> T:
        was_idle = bool(self._idle)
        line = self._idle.pop() if was_idle else _Line(self.name, self.config)
        try:
            result = await line.run(work)
        except Unreachable:
            line.close()
            self.close()
            if self._repeat and was_idle and not line.silent:  # the server hung up meanwhile
                return await self._run(work)
            raise
        except asyncio.CancelledError:
            line.close()
            raise
        except Exception:
            self._idle.append(line)
            raise
        self._idle.append(line)
        return result


@contextmanager
def opened(config: Config) -> Iterator[dict[str, Database]]:
    """All databases of the config. None is connected to before it is used."""
    databases = {name: Database(name, each) for name, each in config.database.items()}
    try:
        yield databases
    finally:
        for database in databases.values():
            database.close()


class _Line:
    """One connection, and the thread that it lives on."""

    def __init__(self, name: str, config: schema.Database) -> None:
        self._config = config
        self._worker = Worker(f"database.{name}")
        self._session: Session | None = None
        self.silent = False

    async def run(self, work: Callable[[Session], T]) -> T:
        began = time.monotonic()
        call = self._worker.call(partial(self._work, work))
        try:
            while not call.done():
                heard = max(began, self._session.last_heard if self._session else 0)
                patience = heard + SILENCE_TIMEOUT - time.monotonic()
                if patience <= 0:
                    self.silent = True
                    raise Unreachable(f"the database has not answered in {span(SILENCE_TIMEOUT)}")
                await asyncio.wait([call], timeout=patience)
            return call.result()
        finally:
            if call.cancel() and self._session:
                self._session.abort()

    def close(self) -> None:
        self._worker.retire(lambda: self._session and self._session.close())

    def _work(self, work: Callable[[Session], T]) -> T:
        self._session = self._session or connect(self._config)
        return self._session.perform(work)
