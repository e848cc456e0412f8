"""Following a watch's table from poll to poll, also as its columns change."""

import math
import time
from typing import Any

from alertd.config import schema
from alertd.databases.errors import DatabaseError, TooSlow, Unreachable
from alertd.databases.session import Session
from alertd.tables.batch import AnyPosition, Batch, Overfull, ReadProgress, Room
from alertd.tables.by_key import ByKey
from alertd.tables.by_time import ByTime
from alertd.tables.columns import choose_columns
from alertd.tables.layout import Layout

_FEWEST_ROWS, _FIRST_ROWS, _MOST_ROWS = 1, 500, 10_000
ROOM = 4_000_000  # characters in a batch
_LAYOUT_LIFE = 30.0  # seconds; a new column raises no error, so it has to be looked for


class Follower:
    def __init__(self, watch: schema.Watch, database: schema.Database) -> None:
        self._watch = watch
        self._url = database.url
        self._layout: Layout | None = None
        self._layout_expires = 0.0
        self._size = _FIRST_ROWS

    def read(
        self, session: Session, position: AnyPosition | None, now: float, room: int = ROOM
    ) -> Batch:
        """The next rows after `position`, which is None for a watch that has never read."""
        try:
            return self._read(session, position, now, room)
        except Unreachable:
            raise
        except TooSlow:
            self.shrink()
            raise
        except DatabaseError:
            self._layout_expires = 0  # the table may have changed since it was looked at
            return self._read(session, position, now, room)

    def shrink(self) -> None:
        """Makes the next batch much smaller."""
        self._resize(self._size // 8)

    def backlog(self, position: AnyPosition | None, most: int, session: Session) -> int:
        with session.reading():
            way, resumed = self._open(session, position, time.time())
            return int(way.backlog(resumed, most))

    def locate(self, position: AnyPosition | None, session: Session) -> ReadProgress:
        """As the next poll would find things, so at the start of a table that was truncated."""
        with session.reading():
            way, resumed = self._open(session, position, time.time())
            progress: ReadProgress = way.locate(resumed)
            return progress

    def _read(self, session: Session, position: AnyPosition | None, now: float, most: int) -> Batch:
        while True:
            room = Room(most if self._size > _FEWEST_ROWS else math.inf)
            try:
                with session.reading():
                    way, resumed = self._open(session, position, now)
                    batch: Batch = way.read(resumed, now, self._size, room)
            except Overfull:
                self._resize(min(room.fitting, self._size // 2))
            else:
                self._resize(min(room.fitting, self._size * 4) if batch.more else self._size)
                return batch

    def _open(self, session: Session, position: AnyPosition | None, now: float) -> tuple[Any, Any]:
        """A way of following the table, and the position of that way's own sort."""
        layout = self._layout
        if not (
            layout and time.monotonic() < self._layout_expires and _is_current(session, layout)
        ):
            layout = self._choose_columns(session, position)
        if position and not layout.continues(position.followed, is_named=bool(self._watch.key_)):
            position = None
        way: Any = (ByKey if layout.is_by_key else ByTime)(session, layout, self._watch)
        return way, way.resume(position, now)

    def _choose_columns(self, session: Session, position: AnyPosition | None) -> Layout:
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
        if not _is_current(session, layout):
            raise DatabaseError(f"{table.name} kept changing while it was read")
        self._layout, self._layout_expires = layout, time.monotonic() + _LAYOUT_LIFE
        return layout

    def _resize(self, rows: float) -> None:
        self._size = int(max(min(rows, _MOST_ROWS), _FEWEST_ROWS))


def _is_current(session: Session, layout: Layout) -> bool:
    session.rows(f"SELECT 1 FROM {layout.table.name} LIMIT 0")  # locks out TRUNCATE from here on
    return session.generation(layout.table) == layout.table.generation
