"""One poll of a table that has a rising key. See `gaps` and `key_position` for the method."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from alertd.config import schema
from alertd.databases.errors import BadValue, DatabaseError
from alertd.databases.halving import sift
from alertd.databases.session import Session
from alertd.model import Event
from alertd.tables import gaps
from alertd.tables.batch import Batch, ReadProgress, Room
from alertd.tables.gaps import Fence, Gap
from alertd.tables.key_position import BEFORE_ALL, KeyPosition, Witness, resume_point, worth_keeping
from alertd.tables.layout import Layout, unreadable

_START_DEPTH = 100_000  # rows among which `start = "now"` looks for writers in flight
_MOST_PROBED = 16  # gaps
_MOST_SIFTED = 500  # rows in a poll, when some of them make the statement fail


class ByKey:
    def __init__(self, session: Session, layout: Layout, watch: schema.Watch) -> None:
        assert layout.key
        self._session = session
        self._layout = layout
        self._watch = watch
        self._key = layout.key.sql
        self._keys = f"SELECT {self._key} FROM {layout.table.name}"

    def resume(self, position: KeyPosition | None, now: float) -> KeyPosition:
        layout = self._layout
        marks, generation = layout.mark_names, layout.table.generation
        if position is None:
            position = KeyPosition(layout.followed, marks=marks, generation=generation)
            return self._at_end(position, now) if self._watch.start == "now" else position

        top = self._top(position.cursor)
        unchanged = (position.generation, position.marks, position.followed) == (
            generation,
            marks,
            layout.followed,
        )
        if unchanged and generation.storage and (top,) == position.witnesses[-1:]:
            return position
        found = {row.key: row for row in self._witnesses([w.key for w in position.witnesses])}
        cursor = resume_point(position, top, found, generation, comparable=position.marks == marks)
        seen = [row for row in (*found.values(), top) if row and row.key <= cursor]
        position = position.rewound(cursor).witnessed_by(seen)
        return replace(position, marks=marks, generation=generation, followed=layout.followed)

    def read(self, position: KeyPosition, now: float, size: int, room: Room) -> Batch:
        # Writers first, gaps second: what a writer that is gone has committed will be seen.
        closing, fence = self._fence(position, now)
        # Whatever the clock says, gaps that open now are younger than those being closed.
        now = max(now, math.nextafter(fence.before if fence else closing, math.inf))
        late = self._keys_within(position.gaps, size)
        fresh = self._keys_after(position.cursor, size)
        more = max(len(late), len(fresh)) >= size
        late, fresh = (list(dict.fromkeys(keys)) for keys in (late, fresh))  # a view may repeat one
        try:
            rows = self._rows_of(late, fresh, room)
        except BadValue:
            more |= max(len(late), len(fresh)) > _MOST_SIFTED
            late, fresh = late[:_MOST_SIFTED], fresh[:_MOST_SIFTED]
            rows = sift(
                self._session,
                late + fresh,
                lambda keys: self._rows(self._among(keys), room),
                lambda key, error: [unreadable(error.unquoted, key)],
            )

        left = gaps.fill(position.gaps, late, now)
        if len(late) < min(size, _MOST_SIFTED):  # so every gap has been read to its end
            left = gaps.close(left, closing)
        left += gaps.between(position.cursor, fresh, now)
        cursor = fresh[-1] if fresh else position.cursor
        position = replace(position, cursor=cursor, gaps=tuple(left[-gaps.MOST :]), fence=fence)
        if late or fresh:
            position = position.witnessed_by(self._witnesses(worth_keeping(late + fresh)))
        return Batch(self._layout, rows, position, more, left[: -gaps.MOST], self._probe(position))

    def backlog(self, position: KeyPosition, most: int) -> int:
        unread = f"{self._keys} WHERE {self._key} > {position.cursor} ORDER BY 1 LIMIT {most}"
        return int(self._session.one(f"SELECT count(*) FROM ({unread}) unread"))

    def locate(self, position: KeyPosition) -> ReadProgress:
        top = self._top(2**64)
        goal = self._keys_within(position.gaps, gaps.CROWDED) + ([top.key] if top else [])
        return ReadProgress(self._layout, position.read_sql, goal, position.has_read)

    def _probe(self, position: KeyPosition) -> str | None:
        table, key = self._layout.table, self._key
        # SQLite gives keys out again, so there the highest says nothing.
        is_fit = (
            self._layout.followed.backend != "sqlite"
            and self._layout.is_indexed
            and not table.is_view
        )
        if not is_fit or len(position.gaps) > _MOST_PROBED:
            return None
        # In order, so that each is a look into the index whatever the planner expects.
        hits = (
            f"({self._keys} WHERE {key} BETWEEN {gap.low} AND {gap.high} ORDER BY 1 LIMIT 1)"
            for gap in position.gaps
        )
        any_hit = f"coalesce({', '.join([*hits, 'NULL'])}) IS NOT NULL"
        return f"(SELECT max({key}) FROM {table.name}), {any_hit}"

    def _fence(self, position: KeyPosition, now: float) -> tuple[float, Fence | None]:
        fence, due = position.fence, gaps.due(position.gaps, now, self._watch.late_window)
        if fence is None and due is None:
            return -math.inf, None
        oldest = max(fence.before if fence else -math.inf, -math.inf if due is None else due)
        waiting = [
            (g.low, g.high) for g in position.gaps if g.since is not None and g.since <= oldest
        ]
        return gaps.advance(
            fence, due, self._session.writers(self._layout.table, self._key, waiting)
        )

    def _at_end(self, position: KeyPosition, now: float) -> KeyPosition:
        """Past every row that is there, but not past those that are still being written."""
        known = f"WHERE {self._key} IS NOT NULL ORDER BY 1"
        newest = self._integers(f"{known} DESC LIMIT {_START_DEPTH}")
        if not (keys := sorted(set(newest))):
            return position
        skipped = gaps.between(
            keys[0] - 1 if len(newest) == _START_DEPTH else BEFORE_ALL, keys, now
        )
        position = replace(position, cursor=keys[-1], gaps=tuple(skipped[-gaps.CROWDED :]))
        first = self._integers(f"{known} LIMIT 1")
        return position.witnessed_by(self._witnesses(worth_keeping(first + keys)))

    def _rows_of(self, late: list[int], fresh: list[int], room: Room) -> list[Event]:
        if not late and not fresh:
            return []
        with self._session.attempt():
            rows = self._rows(self._among(late), room) if late else []
            if fresh:
                # A row that has committed since the keys were read is left to its gap.
                between = self._rows(f"{self._key} BETWEEN {fresh[0]} AND {fresh[-1]}", room)
                if fresh[-1] - fresh[0] >= len(fresh):
                    known = set(fresh)
                    between = [row for row in between if row.key in known]
                rows += between
            return rows

    def _rows(self, condition: str, room: Room) -> list[Event]:
        select, where = self._layout.select_rows(self._session), self._layout.where or "1 = 1"
        return self._layout.events(
            room.fetch(self._session, f"{select} WHERE {condition} AND {where} ORDER BY 1")
        )

    def _top(self, cursor: int) -> Witness | None:
        rows = self._marks(
            f"{self._key} <= {min(cursor, 2**63 - 1)} ORDER BY {self._key} DESC LIMIT 1"
        )
        return rows[0] if rows else None

    def _witnesses(self, keys: Sequence[int]) -> list[Witness]:
        return self._marks(self._among(keys)) if keys else []

    def _marks(self, condition: str) -> list[Witness]:
        select = self._layout.select_marks(self._session)
        return [Witness.of(*row) for row in self._session.rows(f"{select} WHERE {condition}")]

    def _keys_after(self, cursor: int, limit: int) -> list[int]:
        clauses = f"WHERE {self._key} > {cursor} ORDER BY 1 LIMIT {limit}"
        column = self._layout.key and self._layout.key.column
        if limit > _MOST_SIFTED and column and column.unique:
            # In a storm they mostly run without a gap, and then need not be fetched one by one.
            ends = f"count(*), min({self._key}), max({self._key})"
            [(count, low, high)] = self._session.rows(
                f"SELECT {ends} FROM ({self._keys} {clauses}) fresh"
            )
            if not count or (type(low) is type(high) is int and high - low + 1 == count):
                return list(range(low, high + 1)) if count else []
        return self._integers(clauses)

    def _keys_within(self, open_gaps: Sequence[Gap], limit: int) -> list[int]:
        if not open_gaps:
            return []
        ranges = [(gap.low, gap.high) for gap in open_gaps]
        return sorted(self._session.keys_within(self._layout.table, self._key, ranges, limit))

    def _among(self, keys: Sequence[int]) -> str:
        return f"{self._key} IN ({','.join(map(str, keys))})"

    def _integers(self, clauses: str) -> list[int]:
        keys: list[Any] = [key for (key,) in self._session.rows(f"{self._keys} {clauses}")]
        if not all(type(key) is int for key in keys):
            raise DatabaseError(
                f"the key {self._key} is not always an integer",
                "Set `key` to a column that rises with each row, or to the time.",
            )
        return keys
