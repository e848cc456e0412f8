"""Following a table by its rising key, so that each committed row is read once."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from alertd.config import schema
from alertd.databases import gaps
from alertd.databases.errors import BadValue, DatabaseError, TooSlow, Unreachable
from alertd.databases.gaps import Gap
from alertd.databases.layout import Layout, Row, lay_out
from alertd.databases.position import BEFORE_ALL, Position, Witness, resume_point, worth_keeping
from alertd.databases.session import Session

_FEWEST_ROWS, _FIRST_ROWS, _MOST_ROWS = 10, 500, 5_000
_BATCH_CHARACTERS = 4_000_000
_LAYOUT_LIFE = 30.0  # seconds; a new column raises no error, so it has to be looked for
_START_DEPTH = 100_000  # rows among which `start = "now"` looks for writers in flight


@dataclass(frozen=True)
class Batch:
    layout: Layout
    rows: list[Row]
    position: Position
    more: bool  # further rows are waiting
    abandoned: Sequence[Gap] = ()  # gaps that there was no room to keep


@dataclass(frozen=True)
class Whereabouts:
    layout: Layout
    position: Position  # as the next poll would find it, so at the start of a truncated table
    unread: list[int]  # once these keys are read, so is all that is there now


class Follower:
    def __init__(self, watch: schema.Watch, database: schema.Database) -> None:
        self._watch = watch
        self._url = database.url
        self._layout: Layout | None = None
        self._layout_expires = 0.0
        self._size = _FIRST_ROWS

    def read(self, session: Session, position: Position | None, now: float) -> Batch:
        """The next rows after `position`, which is None for a watch that has never read."""
        try:
            return self._read(session, position, now)
        except Unreachable:
            raise
        except TooSlow:
            self._size = max(self._size // 8, _FEWEST_ROWS)
            raise
        except DatabaseError:
            self._layout = None  # the table may have changed since it was looked at
            return self._read(session, position, now)

    def backlog(self, position: Position | None, most: int, session: Session) -> int:
        with session.reading():
            table = self._open(session)
            return table.count_after(self._resume(table, position, 0).cursor, most)

    def locate(self, position: Position | None, session: Session) -> Whereabouts:
        with session.reading():
            table = self._open(session)
            position = self._resume(table, position, 0)
            top = table.top(-BEFORE_ALL - 1)
            unread = table.keys_within(position.gaps, _MOST_ROWS) + ([top.key] if top else [])
            return Whereabouts(table.layout, position, unread)

    def _read(self, session: Session, stored: Position | None, now: float) -> Batch:
        with session.reading():
            table = self._open(session)
            position = self._resume(table, stored, now)
            open_gaps, fence = position.gaps, position.fence

            # Writers first, gaps second: what a writer that is gone has committed will be seen.
            closing, due = -math.inf, gaps.due(open_gaps, now, self._watch.late_window)
            if fence or due is not None:
                closing, fence = gaps.advance(fence, due, session.writers(table.layout.table))
            # Whatever the clock says, gaps that open now are younger than those being closed.
            now = max(now, math.nextafter(fence.before if fence else closing, math.inf))
            late = table.keys_within(open_gaps, self._size)
            fresh = table.keys_after(position.cursor, self._size)
            rows, late, fresh = table.rows(late, fresh)

            left = gaps.fill(open_gaps, late, now)
            if len(late) < self._size and table.complete:
                left = gaps.close(left, closing)
            left += gaps.between(position.cursor, fresh, now)
            position = replace(
                position,
                cursor=fresh[-1] if fresh else position.cursor,
                gaps=tuple(left[-gaps.MOST :]),
                fence=fence,
            )
            if late or fresh:
                position = position.witnessed_by(table.witnesses(worth_keeping(late + fresh)))
        more = max(len(late), len(fresh)) >= self._size or not table.complete
        if more:
            self._resize(rows)
        return Batch(table.layout, rows, position, more, left[: -gaps.MOST])

    def _open(self, session: Session) -> "_Queries":
        if self._layout and time.monotonic() < self._layout_expires:
            table = _Queries(session, self._layout)
            if session.generation(self._layout.table) == self._layout.table.generation:
                return table
        layout = lay_out(session, self._watch)
        table = _Queries(session, layout)
        # Also with no row to read, a mistake in the config should show now.
        session.rows(f"{layout.select_rows(session)} WHERE {layout.where or '1 = 1'} LIMIT 0")
        if session.generation(layout.table) != layout.table.generation:
            raise DatabaseError(f"{layout.table.name} kept changing while it was read")
        self._layout, self._layout_expires = layout, time.monotonic() + _LAYOUT_LIFE
        return table

    def _resume(self, table: "_Queries", position: Position | None, now: float) -> Position:
        layout = table.layout
        origin = (self._url.backend, self._url.name, layout.table.name, layout.key.name)
        marks = layout.mark_names
        generation = layout.table.generation
        if position is None or position.origin != origin:
            position = Position(origin, marks=marks, generation=generation)
            return table.at_end(position, now) if self._watch.start == "now" else position

        top = table.top(position.cursor)
        unchanged = (position.generation, position.marks) == (generation, marks)
        if unchanged and generation.storage and (top,) == position.witnesses[-1:]:
            return position
        found = {row.key: row for row in table.witnesses([w.key for w in position.witnesses])}
        cursor = resume_point(position, top, found, generation, comparable=position.marks == marks)
        seen = [row for row in (*found.values(), top) if row and row.key <= cursor]
        position = position.rewound(cursor).witnessed_by(seen)
        return replace(position, marks=marks, generation=generation)

    def _resize(self, rows: list[Row]) -> None:
        texts = (value for row in rows[::20] for value in (row.message, *row.extra))
        characters = 20 * sum(len(text) for text in texts if isinstance(text, str | bytes))
        fitting = self._size * _BATCH_CHARACTERS // max(characters, 1)
        self._size = max(min(fitting, self._size * 4, _MOST_ROWS), _FEWEST_ROWS)


class _Queries:
    """The statements of one transaction."""

    def __init__(self, session: Session, layout: Layout) -> None:
        self.layout = layout
        self.complete = True  # false if `rows` left some of its keys for the next time
        self._session = session
        self._key = layout.key.sql
        self._keys = f"SELECT {self._key} FROM {layout.table.name}"
        session.rows(f"{self._keys} LIMIT 0")  # locks out TRUNCATE before anything is looked at

    def top(self, cursor: int) -> Witness | None:
        rows = self._marks(f"{self._key} <= {cursor} ORDER BY {self._key} DESC LIMIT 1")
        return rows[0] if rows else None

    def witnesses(self, keys: Sequence[int]) -> list[Witness]:
        return self._marks(self._among(keys)) if keys else []

    def keys_after(self, cursor: int, limit: int) -> list[int]:
        return self._integers(f"WHERE {self._key} > {cursor} ORDER BY 1 LIMIT {limit}")

    def count_after(self, cursor: int, most: int) -> int:
        unread = f"{self._keys} WHERE {self._key} > {cursor} ORDER BY 1 LIMIT {most}"
        return int(self._session.rows(f"SELECT count(*) FROM ({unread}) unread")[0][0])

    def keys_within(self, open_gaps: Sequence[Gap], limit: int) -> list[int]:
        if not open_gaps:
            return []
        ranges = [(gap.low, gap.high) for gap in open_gaps]
        return sorted(self._session.keys_within(self.layout.table, self._key, ranges, limit))

    def at_end(self, position: Position, now: float) -> Position:
        """Past every row that is there, but not past those that are still being written."""
        known = f"WHERE {self._key} IS NOT NULL ORDER BY 1"
        keys = self._integers(f"{known} DESC LIMIT {_START_DEPTH}")[::-1]
        if not keys:
            return position
        skipped = gaps.between(keys[0] - 1 if len(keys) == _START_DEPTH else BEFORE_ALL, keys, now)
        position = replace(position, cursor=keys[-1], gaps=tuple(skipped[-gaps.CROWDED :]))
        first = self._integers(f"{known} LIMIT 1")
        return position.witnessed_by(self.witnesses(worth_keeping(first + keys)))

    def rows(self, late: list[int], fresh: list[int]) -> tuple[list[Row], list[int], list[int]]:
        """The wanted rows among these keys, and the keys that are thereby dealt with."""
        if not late and not fresh:
            return [], late, fresh
        try:
            with self._session.attempt():
                rows = self._rows(self._among(late)) if late else []
                if fresh:
                    # A row that has committed since the keys were read is left to its gap.
                    known = set(fresh)
                    between = self._rows(f"{self._key} BETWEEN {fresh[0]} AND {fresh[-1]}")
                    rows += [row for row in between if row.key in known]
                return rows, late, fresh
        except BadValue:
            self.complete = max(len(late), len(fresh)) <= _FIRST_ROWS
            late, fresh = late[:_FIRST_ROWS], fresh[:_FIRST_ROWS]
            return self._sift(late + fresh), late, fresh

    def _sift(self, keys: list[int]) -> list[Row]:
        """Halves its way to the rows that make the statement fail, and reports those as such."""
        try:
            with self._session.attempt():
                return self._rows(self._among(keys))
        except BadValue as error:
            if len(keys) == 1:
                return [Row.unreadable(keys[0], error, self.layout)]
            return self._sift(keys[: len(keys) // 2]) + self._sift(keys[len(keys) // 2 :])

    def _rows(self, condition: str) -> list[Row]:
        select, where = self.layout.select_rows(self._session), self.layout.where
        found = self._session.rows(
            f"{select} WHERE {condition} {where and f'AND {where}'} ORDER BY 1"
        )
        return [Row(row[0], row[1], row[2], row[3], row[4:]) for row in found]

    def _marks(self, condition: str) -> list[Witness]:
        select = self.layout.select_marks(self._session)
        return [Witness.of(*row) for row in self._session.rows(f"{select} WHERE {condition}")]

    def _among(self, keys: Sequence[int]) -> str:
        return f"{self._key} IN ({','.join(map(str, keys))})"

    def _integers(self, clauses: str) -> list[int]:
        keys: list[Any] = [key for (key,) in self._session.rows(f"{self._keys} {clauses}")]
        if not all(type(key) is int for key in keys):
            raise DatabaseError(
                f"the key {self.layout.key.name} is not always an integer",
                "Set `key` to an integer column that rises with each row.",
            )
        return keys
