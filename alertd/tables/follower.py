"""Following a watch's table from poll to poll, also as its columns change."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from alertd.config import schema
from alertd.databases.errors import DatabaseError, TooSlow, Unreachable
from alertd.databases.session import Session
from alertd.tables import format4
from alertd.tables.account import Account
from alertd.tables.columns import choose_columns
from alertd.tables.comparing import Comparer
from alertd.tables.layout import Layout
from alertd.tables.marks import FIRST, STRAY, STRAYS, Mark, address_of, mark_of
from alertd.tables.pace import Pace
from alertd.tables.poll import Poll, Reading, Sizes
from alertd.tables.position import Adoption, Position
from alertd.tables.room import ROOM
from alertd.tables.statements import Statements

MOST_IDLE = 60.0  # seconds of rest that the audit can save up, as between runs with --once
_LAYOUT_LIFE = 30.0  # seconds; a new column raises no error, so it has to be looked for


@dataclass(frozen=True)
class ReadProgress:
    """Which rows a watch has read, so that the cleaner may delete them."""

    layout: Layout
    unread: list[Mark]  # the first few
    until: Mark  # before this, it has read all others


class Follower:
    def __init__(
        self, watch: schema.Watch, database: schema.Database, *, from_beginning: bool = False
    ) -> None:
        self._watch = watch
        self._skips_old = watch.start == "now" and not from_beginning
        self._url = database.url
        self._layout: Layout | None = None
        self._layout_expires = 0.0
        self._sizes = Sizes()

    def read(
        self,
        position: Position | None,
        account: Account,
        now: float,
        session: Session,
        *,
        begins_pass: bool = True,
        room: int = ROOM,
        idle: float = MOST_IDLE,
    ) -> Reading:
        """`position` is None for a watch that has never read. Neither it nor `account` changes."""

        def work() -> Reading:
            poll = self._open(session, position, account, now)
            return poll.make(now, room, idle, begins_pass=begins_pass)

        return self._with_current_columns(work)

    def shrink(self) -> None:
        """Makes the next statements much smaller."""
        self._sizes = Sizes(self._sizes.batch // 8 + 1, Pace(self._sizes.audit.rows // 8 + 1))

    def backlog(self, position: Position | None, most: int, session: Session) -> int | None:
        """How many rows lie past the cursor. None for a table that has none."""
        poll = self._open(session, position, Account(), time.time())
        if not poll.table.layout.followed_by:
            return None
        return 0 if poll.position.adoption else poll.table.count(poll.position.cursor, most)

    def progress(
        self, position: Position | None, account: Account, most: int, session: Session
    ) -> ReadProgress:
        """Compares the whole table with the account, until it has found so many unread rows."""
        poll = self._open(session, position, account, time.time())
        top, unread = poll.table.top(), list(islice(poll.unread(), most))
        until = min(top, unread[-1]) if len(unread) == most else top
        return ReadProgress(poll.table.layout, unread, until)

    def _with_current_columns(self, work: Callable[[], Reading]) -> Reading:
        try:
            return work()
        except Unreachable:
            raise
        except TooSlow:
            self.shrink()
            raise
        except DatabaseError:
            self._layout_expires = 0  # the table may have changed since it was looked at
            return work()

    def _open(
        self, session: Session, position: Position | None, account: Account, now: float
    ) -> Poll:
        with session.reading():
            layout = self._layout
            is_fresh = layout and time.monotonic() < self._layout_expires
            if not (layout and is_fresh and _is_current(session, layout)):
                layout = self._choose_columns(session, position)
        table, draft = Statements(session, layout), account.draft()
        position = self._resume(session, table, layout, position, draft)
        comparer = Comparer(table, draft, position.adoption, now)
        return Poll(table, draft, comparer, position, self._sizes)

    def _resume(
        self,
        session: Session,
        table: Statements,
        layout: Layout,
        old: Position | None,
        account: Account,
    ) -> Position:
        """The position in the table as it is now, and under the watch as that is now."""
        generation = layout.table.generation
        new = Position(layout.followed, layout.basis, layout.where, generation=generation)
        if not (old and layout.continues(old.followed, is_named=bool(self._watch.key_))):
            account.clear()
            return _adopting(new, table.top()) if self._skips_old else new
        if not old.basis:  # it is of format 4, and its adoption finds the cursor too
            return replace(new, adoption=format4.adoption_of(old, table), audited=old.audited)
        is_rebuilt = all(was != now for was, now in zip(old.generation, generation, strict=True))
        if is_rebuilt and layout.is_by_key and not layout.time:
            account.clear()  # nothing else could tell its rows from the old ones
            return new
        if old.basis != layout.basis:
            return _marking_anew(new, old, account, table)
        if old.where != layout.where and old.where:
            adopting = _adopting(new, old.cursor)
            with suppress(DatabaseError), session.reading():  # a column of it may be gone
                session.rows(f"SELECT 1 FROM {layout.table.name} WHERE {old.where} LIMIT 0")
                return adopting if old.adoption else _adopting(new, old.cursor, unless=old.where)
            return adopting
        return replace(old, followed=layout.followed, where=layout.where)

    def _choose_columns(self, session: Session, position: Position | None) -> Layout:
        table = session.describe(self._watch.table)
        try:
            layout = choose_columns(
                session, table, self._watch, self._url, position.followed if position else None
            )
            old = self._layout
            if (
                old
                and layout.message != old.message
                and layout.message.column in old.table.columns
                and not table.column(old.message.name)
            ):
                raise DatabaseError("it was the message", "Set `message` to another.")
        except DatabaseError as error:
            known = self._layout.table.columns if self._layout else ()
            if gone := [column.name for column in known if not table.column(column.name)]:
                raise DatabaseError(
                    f"the column {gone[0]} is gone: {error.cause}", error.fix
                ) from None
            raise
        # Also with no row to read, a mistake in the config should show now.
        session.rows(f"{layout.select_rows(session)} WHERE {layout.where or '1 = 1'} LIMIT 0")
        self._layout, self._layout_expires = layout, time.monotonic() + _LAYOUT_LIFE
        return layout


def _adopting(position: Position, cursor: Mark, unless: str = "") -> Position:
    """What is there up to the cursor is no news."""
    adoption = Adoption(address_of(max(cursor, FIRST) - 1), unless)
    return replace(position, cursor=cursor, adoption=adoption, audited=STRAYS)


def _marking_anew(new: Position, old: Position, account: Account, table: Statements) -> Position:
    """Where rows may have been added since the last poll, only as many are old as were counted."""
    was, now = old.basis.partition(";")[0], table.layout.axis_basis
    if was.split()[:1] != now.split()[:1]:  # the old cursor means nothing
        account.clear()
        return _adopting(new, table.top())
    last = address_of(max(old.cursor, FIRST) - 1)
    counts = {a: account.digest(mark_of(a), mark_of(a + 1)).rows for a in (STRAY, last)}
    adoption = old.adoption or Adoption(last - 1, only_known=was == now, counts=counts)
    return replace(new, cursor=old.cursor, adoption=adoption, audited=STRAYS)


def _is_current(session: Session, layout: Layout) -> bool:
    return session.generation(layout.table) == layout.table.generation
