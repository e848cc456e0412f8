"""The guards that keep a run from deleting rows that a watch has yet to read."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product

from alertd.cleaner.databases import deleter_for
from alertd.cleaner.databases.deleter import Dependents
from alertd.config import Config
from alertd.databases.errors import DatabaseError, NoSuchTable, Unreachable, Unsafe
from alertd.databases.pool import Database
from alertd.databases.session import Session
from alertd.databases.tables import Table, split_name
from alertd.model import SourceName
from alertd.state import accounts, sources
from alertd.state.store import Store
from alertd.stored import from_json
from alertd.tables.counted_rows import CountedRows
from alertd.tables.follower import Follower, ReadProgress
from alertd.tables.marks import NO_ORDINAL, ordinal_of
from alertd.tables.position import Position

NOTHING = "1 = 0"  # SQL for no rows

_MOST_UNREAD = 2_000  # rows that are spared one by one; past them, all are
_CATCH_UP = 5.0  # seconds beyond its interval for a watch to read what is there now


@dataclass(frozen=True)
class Guard:
    """A condition that keeps some expired rows from being deleted, with the reason to show."""

    why: str  # completes "N expired rows stay: ..."
    deletable: str  # SQL for the rows that it does not keep
    # Takes SQL for some deletable rows, and returns SQL for those that are still so just now.
    recheck: Callable[[Session, str], str] | None = None


class Guards:
    """Builds the guards for a table, from how far each of the config's watches has read."""

    def __init__(self, config: Config, databases: Mapping[str, Database], store: Store) -> None:
        self._config = config
        self._databases = databases
        self._store = store

    async def of(self, table: Table, database: Database) -> list[Guard]:
        """The guards that keep a table's unread rows: one for each watch that may show them.

        In a watched SQLite table, one more may keep the newest row, so that its key is not reused.
        """
        guards = []
        for name in self._config.watch:
            if await self._watches(name, table, database):
                guards.append(await self._guard_of(name, table, database))
        if guards and (row := await database.ask(lambda s: deleter_for(s).reusable_row(table))):
            guards.append(Guard("SQLite would give the newest row's key out again", f"NOT ({row})"))
        return guards

    async def of_cascade(self, dependents: Dependents, database: Database) -> list[Guard]:
        """The guards that keep rows whose deletion would take another table's unread rows along.

        Raises `Unsafe` if such rows cannot be told from the others.
        """
        guards: list[Guard] = []
        for other, name in product(dependents.reached, self._config.watch):
            table = await database.ask(partial(_look_up, other))
            if await self._watches(name, table, database):
                keys = [each for each in dependents.references if each.table == other]
                if not keys or not all(each.rows for each in keys):
                    raise Unsafe(
                        f"deletes cascade to {other}, and alertd cannot spare the rows there that "
                        f"watch.{name} has yet to read",
                        "Let it SELECT from a table that refers to this one directly, or make the "
                        "foreign key ON DELETE RESTRICT.",
                    )
                guard = await self._guard_of(name, table, database)
                unread = f"({guard.deletable}) IS NOT TRUE"
                why = f"watch.{name} has not read rows that would go with them"
                guards += (Guard(why, f"NOT EXISTS ({each.rows} AND {unread})") for each in keys)
        return guards

    async def _watches(self, name: str, table: Table, ours: Database) -> bool:
        """Whether `[watch.NAME]` may show rows of `table`, which is in the database `ours`.

        Raises `DatabaseError` if it might, but its database cannot be reached to find out.
        """
        watch = self._config.watch[name]
        theirs = self._databases[watch.database_name]
        if theirs.config.url.backend != ours.config.url.backend:
            return False

        same_table = split_name(watch.table)[1].lower() == split_name(table.name)[1].lower()

        def identity(session: Session) -> object:
            return deleter_for(session).identity()

        try:
            if theirs is not ours and await theirs.ask(identity) != await ours.ask(identity):
                return False
            # With the watch's login, since its search path decides what the name means.
            watched = await theirs.ask(lambda session: session.resolve(watch.table))
        except NoSuchTable:
            return same_table  # perhaps it only lacks the schema
        except Unreachable as error:
            same_name = theirs.config.url.name == ours.config.url.name
            if not (same_name or same_table):
                return False
            raise DatabaseError(
                f"cannot tell which rows watch.{name} has read: {error.cause}", error.fix
            ) from None
        return await ours.ask(lambda session: deleter_for(session).shares_rows(table, watched))

    async def _guard_of(self, name: str, table: Table, ours: Database) -> Guard:
        """The guard that keeps those rows of the table which `[watch.NAME]` has not read.

        It keeps all rows if that cannot be told.
        """
        guard = partial(Guard, f"watch.{name} has not read them")
        present, sees_changes = await ours.ask(
            lambda s: (deleter_for(s).present_rows(table), deleter_for(s).sees_changes)
        )
        try:
            progress = await self._read_progress(name)
        except DatabaseError:
            return guard(NOTHING)  # a watch that is broken reads nothing, and the mailer says why
        if progress.layout.table.name == table.name and not sees_changes:
            key = self._config.key_of(SourceName.of("watch", name))
            counted = CountedRows(progress.layout, accounts.opener(self._store, key))
            guard = partial(guard, recheck=counted.among)

        def read_rows_sql(session: Session) -> str | None:
            """SQL for the table's rows that the watch has read, or None if no column tells that."""
            layout = progress.layout
            if not (by := layout.followed_by):
                return None
            if layout.table.name == table.name:
                return _read_sql(layout.axis.ordinal, progress)
            deleter = deleter_for(session)
            source = by.column and deleter.source_column(table, layout.table.name, by.name)
            if not source:
                return None
            column, shown = source
            read = _read_sql(layout.axis.ordinal.replace(by.sql, session.quote(column)), progress)
            return f"(NOT {shown} OR {read})" if shown else read

        # A row that comes or changes from now on has not been compared with the account.
        if read := await ours.ask(read_rows_sql):
            return guard(f"{read} AND {present}")
        return guard(present if await self._catches_up(name, progress) else NOTHING)

    async def _catches_up(self, name: str, first: ReadProgress) -> bool:
        """Waits briefly for a watch to read the rows unread at `first`, and says whether it did.

        This is for a view whose keys say nothing about the table's rows.
        """
        interval = self._config.watch[name].interval or self._config.mailer.interval
        give_up, unread = time.monotonic() + min(interval, 60) + _CATCH_UP, first.unread
        while len(unread) == _MOST_UNREAD or set(unread) & set(first.unread):
            if time.monotonic() > give_up:
                return False
            await asyncio.sleep(0.25)
            again = await self._read_progress(name)
            unread = again.unread
            if len(first.unread) == _MOST_UNREAD:  # that list was cut short, so start from this one
                first = again
        return True

    async def _read_progress(self, name: str) -> ReadProgress:
        """How far `[watch.NAME]` has read, by its stored position and account and its table."""
        watch, key = self._config.watch[name], self._config.key_of(SourceName.of("watch", name))
        database = self._databases[watch.database_name]
        text, known = await self._store.read(
            lambda tx: (sources.position(tx, key), accounts.summaries(tx, key))
        )
        position = from_json(Position, text) if text else None
        account = accounts.opened(self._store, key, known)
        # What `start` skips is the mailer's to say, since a renamed watch has a position to come.
        follower = Follower(watch, database.config, from_beginning=True)
        return await database.run(partial(follower.progress, position, account, _MOST_UNREAD))


def _read_sql(ordinal: str, progress: ReadProgress) -> str:
    """SQL for the rows that a watch has read, given SQL for a row's ordinal.

    A row that shares its ordinal with an unread one counts as unread too.
    """
    unread = {ordinal_of(mark) for mark in progress.unread}
    read = f"{ordinal} < {max(ordinal_of(progress.until), 1 - 2**63)}"
    if others := ", ".join(map(str, sorted(unread - {NO_ORDINAL}))):
        read += f" AND {ordinal} NOT IN ({others})"
    return f"coalesce({read}, {'1 = 0' if NO_ORDINAL in unread else '1 = 1'})"


def _look_up(name: str, session: Session) -> Table:
    """The description of the table of this name, without columns if the login may not read it."""
    full_name = session.resolve(name)
    try:
        return session.describe(full_name)
    except Unreachable:
        raise
    except DatabaseError:
        return Table(full_name, ())
