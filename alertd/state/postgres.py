"""The state in a PostgreSQL schema that several hosts share.

Writes go one at a time, under one lock, as they do in SQLite. It belongs to the transaction, so a
pooler is no harm, and the server ends a transaction that stands idle, so a frozen host keeps no one
out.
"""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from alertd.config import schema
from alertd.databases.errors import DatabaseError
from alertd.databases.pool import Database, connect
from alertd.databases.postgres.session import PostgresSession
from alertd.databases.session import Session
from alertd.state import migrations
from alertd.state.directory import StateDirectory
from alertd.state.leases import Leases
from alertd.state.store import StateError, Transaction

T = TypeVar("T")

_PATIENCE = 10.0  # seconds; a restart of the server is not worth a notice
_WRITE_LOCK = "SELECT pg_advisory_xact_lock(hashtext({schema}))"


class PostgresStore:
    """A `Store` in a PostgreSQL schema, with leases that share the jobs among hosts.

    Without `create`, a schema that is not there reads as empty, and is not created.
    """

    def __init__(self, state: schema.State, *, create: bool = True) -> None:
        self.failures: dict[str | None, StateError] = {}
        self._config = schema.Database.model_construct(
            url=state.url, password_file=state.password_file
        )
        self._database = Database("state", self._config, repeat=False)
        self._schema = state.schema_
        self._create = create
        self._is_ready = False
        self._failing_since: float | None = None
        self._offset = 0.0
        self._leases = Leases(
            partial(self._run, True), state.host_name, StateDirectory(state.directory)
        )
        self.claim, self.release = self._leases.claim, self._leases.release
        self.report = self._leases.report

    def now(self) -> float:
        """The time by the database server's clock, so that hosts agree on budgets."""
        return time.monotonic() + self._offset if self._offset else time.time()

    def uptime(self) -> None:
        """Returns None, since the hosts have no uptime in common."""

    async def read(self, operation: Callable[[Transaction], T]) -> T:
        return await self._run(False, operation)

    async def write(self, job: str | None, operation: Callable[[Transaction], T]) -> T:
        fence = self._leases.fence(job)

        def fenced(tx: Transaction) -> T:
            fence(tx)
            return operation(tx)

        try:
            result = await self._run(True, fenced)
        except StateError as error:
            if self._failing_since and time.monotonic() - self._failing_since > _PATIENCE:
                self.failures[job] = error
            raise
        self.failures.pop(job, None)
        return result

    def inspect(self) -> None:
        try:
            session = connect(self._config)
            try:
                with session.reading():
                    self._version(session)
                    if not session.one(self._may_create(session)):
                        raise self._cannot_create()
            finally:
                session.close()
        except DatabaseError as error:
            raise _unusable(error) from None

    def close(self) -> None:
        self._leases.close()
        self._database.close()

    async def _run(self, writes: bool, operation: Callable[[Transaction], T]) -> T:
        """Runs an operation in a transaction on the database's thread.

        A failure is a `StateError`.
        """
        try:
            result = await self._database.run(partial(self._transact, writes, operation))
        except DatabaseError as error:
            self._failing_since = self._failing_since or time.monotonic()
            raise _unusable(error) from None
        if writes:
            if self._failing_since:  # also of jobs that have since passed to another host
                self.failures.clear()
            self._failing_since = None
        return result

    def _transact(self, writes: bool, operation: Callable[[Transaction], T], session: Session) -> T:
        """Runs an operation in one transaction, after any migration. A write takes the lock."""
        assert isinstance(session, PostgresSession)
        with session.transaction("READ WRITE"):
            setup = (
                f"SET LOCAL search_path = {session.quote(self._schema)};"
                " SET LOCAL lock_timeout = '8s';"
                " SET LOCAL idle_in_transaction_session_timeout = '3s';"
            )
            if writes or not self._is_ready:
                setup += _WRITE_LOCK.format(schema=session.literal(self._schema))
            session.rows(setup)
            if not self._is_ready:
                self._migrate(session)
            if not self._offset or writes:
                self._set_clock(session.one("SELECT date_part('epoch', clock_timestamp())"))
            result = operation(_Transaction(session))
        self._is_ready = self._is_ready or self._create
        return result

    def _set_clock(self, now: float) -> None:
        """Adjusts this store's clock to a time that the server has just given."""
        offset = now - time.monotonic()  # too low, by the time that the answer took
        if offset > self._offset or offset < self._offset - 60:
            self._offset = offset

    def _migrate(self, session: PostgresSession) -> None:
        """Creates the state's tables, or brings them to today's format."""
        version = self._version(session)
        if version == 0:
            if not self._create:  # tables that last only as long as this transaction
                session.rows("SET LOCAL search_path = pg_temp")
                for script in migrations.steps():
                    session.rows(
                        re.sub(r"(?s)(CREATE TABLE .*?\n\))", r"\1 ON COMMIT DROP", script)
                    )
                return
            if not session.one(self._may_create(session)):
                raise self._cannot_create()
            if not session.one(
                f"SELECT to_regnamespace({session.literal(session.quote(self._schema))})"
            ):
                session.rows(f"CREATE SCHEMA {session.quote(self._schema)}")
            session.rows("CREATE TABLE format (version integer); INSERT INTO format VALUES (0)")
        for number, script in enumerate(migrations.steps()[version:], version + 1):
            session.rows(f"{script}\nUPDATE format SET version = {number}")
        migrations.convert(_Transaction(session), version)

    def _version(self, session: Session) -> int:
        """The format of the stored state, or 0 if there is none. A newer format is refused."""
        table = f"{session.quote(self._schema)}.format"
        if not session.one(f"SELECT to_regclass({session.literal(table)})"):
            return 0
        return migrations.known(
            session.one(f"SELECT version FROM {table}"), f"the schema {self._schema}"
        )

    def _may_create(self, session: Session) -> str:
        """The SQL that asks whether this role may create the state's schema, or tables in it."""
        name = session.literal(self._schema)
        return f"""SELECT coalesce(
            (SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = {name}),
            has_database_privilege(current_database(), 'CREATE'))"""

    def _cannot_create(self) -> DatabaseError:
        role = self._config.url.user or "alertd"
        return DatabaseError(
            f"this role may not create the schema {self._schema}, or tables in it",
            f"As the database's owner, run: CREATE SCHEMA {self._schema} AUTHORIZATION {role};",
        )


class _Transaction:
    """A `Transaction` on a PostgreSQL session."""

    def __init__(self, session: PostgresSession) -> None:
        self._session = session

    def execute(self, sql: str, *parameters: object) -> list[Any]:
        return self._session.rows(self._bound(sql, parameters))

    def execute_many(self, sql: str, parameters: Iterable[Sequence[object]]) -> None:
        if statements := [self._bound(sql, each) for each in parameters]:
            self._session.rows(";".join(statements))

    def _bound(self, sql: str, parameters: Sequence[object]) -> str:
        """The statement with each `?` replaced by its parameter, as an SQL literal."""
        first, *rest = sql.split("?")
        values = map(self._session.value, parameters)
        return first + "".join(value + text for value, text in zip(values, rest, strict=True))


def _unusable(error: DatabaseError) -> StateError:
    return StateError(f"cannot write the state in PostgreSQL: {error.cause}", error.fix)
