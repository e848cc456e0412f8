"""One poll of a table that has no rising key. See `time_position` for the method."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta, tzinfo

from alertd.config import schema
from alertd.databases.errors import BadValue, DatabaseError
from alertd.databases.halving import sift
from alertd.databases.session import Session
from alertd.model import Event
from alertd.tables import time_position
from alertd.tables.batch import Batch, ReadProgress, Room
from alertd.tables.layout import Layout, unreadable
from alertd.tables.time_position import (
    BEFORE_ALL,
    LOWEST_CHECKSUM,
    MOST_REMEMBERED,
    MOST_UNDATED,
    UNDATED,
    Mark,
    TimePosition,
)
from alertd.tables.timeline import MILLION
from alertd.times import instant

_HOUR = 3600 * MILLION
_HIGHEST_CHECKSUM = 2**32
_LOST = "it has committed late, among too many others to tell which it is"

Found = list[tuple[Mark, int]]


class ByTime:
    def __init__(self, session: Session, layout: Layout, watch: schema.Watch) -> None:
        self._session = session
        self._layout = layout
        self._watch = watch
        self._line = layout.timeline
        self._table = layout.table.name
        self._where = layout.where or "1 = 1"
        self._micros = self._line.micros(session) if self._line else "NULL"
        self._checksum = layout.checksum(session)

    def resume(self, position: TimePosition | None, now: float) -> TimePosition:
        layout = self._layout
        if position is None:
            position = TimePosition(layout.followed, BEFORE_ALL, basis=layout.basis)
            return self._at_end(position, now) if self._watch.start == "now" else position
        if position.basis != layout.basis:
            found = self._undated() + self._after(position.floor, 2 * MOST_REMEMBERED)[0]
            counts = time_position.carried_over(position.counts, found)
            position = replace(position, basis=layout.basis, followed=layout.followed)
            return position.remembering(counts, position.floor, now)
        return position

    def read(self, position: TimePosition, now: float, size: int, room: Room) -> Batch:
        seen = position.counts
        remembered = sum(seen.values())
        try:
            with self._session.attempt():
                undated, (dated, reached) = (
                    self._undated(),
                    self._after(position.floor, remembered + size),
                )
        except BadValue:  # `where` fails on some row, so it is applied only to those fetched
            self._where, position = "1 = 1", replace(position, sealed=None)
            undated, (dated, reached) = (
                self._undated(),
                self._after(position.floor, remembered + size),
            )
        seen = time_position.dated_since(seen, undated + dated)
        new, counts, stopped_at = time_position.compare(seen, undated + dated, size)
        if reached:  # beyond there nothing has been looked at
            counts |= {mark: count for mark, count in seen.items() if mark > reached}
        rows = sift(
            self._session,
            list(new),
            lambda marks: self._rows(marks, new, room),
            lambda mark, error: [unreadable(error.unquoted)] * new[mark],
        )
        more = bool(reached or stopped_at)
        if position.sealed and not more:
            position, lost = self._count_sealed(position, now)
            rows += [unreadable(_LOST)] * lost

        # While rows are left, the overlap ends where the reading has come to.
        ends = [mark[0] for mark in (reached, stopped_at) if mark]
        anchor = min([self._anchor(position, now, catching_up=more), *ends])
        moved = position
        if anchor > position.anchor:
            moved = replace(position, anchor=anchor, anchored_at=now)
        floor = self._floor(moved, now, caught_up=not more)
        moved = moved.remembering(counts, floor, now + self._watch.late_window)
        # A floor that has merely drifted is not worth a write to the disk.
        is_same = moved.seen == position.seen and moved.sealed == position.sealed
        is_near = moved.floor[0] - position.floor[0] <= self._watch.late_window * MILLION
        return Batch(self._layout, rows, position if is_same and is_near else moved, more)

    def backlog(self, position: TimePosition, most: int) -> int:
        total = self._count(self._above(position.floor, None), most) if self._line else 0
        total += self._count(self._undated_rows(), most) if self._layout.counts_undated else 0
        return most if total >= most else max(int(total) - sum(position.counts.values()), 0)

    def locate(self, position: TimePosition) -> ReadProgress:
        seen, line = position.counts, self._line
        dated, reached = self._after(position.floor, sum(seen.values()) + 1)
        unread = [(m, count) for m, count in self._undated() + dated if count > seen.get(m, 0)]
        newest = self._newest(None) or 0
        until = min((mark[0] for mark, _ in unread if mark[0] != UNDATED), default=newest + 1)
        until = min(until, reached[0]) if reached else until
        has_undated = any(mark[0] == UNDATED for mark, _ in unread)

        def read_sql(sql: str) -> str:
            assert line
            micros = line.micros(self._session, sql)
            return f"coalesce({micros} < {until}, {'1 = 0' if has_undated else '1 = 1'})"

        def has_read(item: tuple[Mark, int]) -> bool:
            mark, count = item
            return seen.get(mark, 0) >= count or BEFORE_ALL < mark <= position.floor

        goal = unread + ([((newest, LOWEST_CHECKSUM), 1)] if reached else [])
        return ReadProgress(self._layout, read_sql if line else None, goal, has_read)

    def _at_end(self, position: TimePosition, now: float) -> TimePosition:
        position = replace(position, anchor=self._anchor(position, now, True), anchored_at=now)
        floor = self._floor(position, now, caught_up=False)
        newest = (
            self._marks(self._above(floor, None), MOST_REMEMBERED + 1, "DESC") if self._line else []
        )
        floor = newest[-1][0] if len(newest) > MOST_REMEMBERED else floor
        return position.remembering(dict(self._undated() + newest), floor, now)

    def _anchor(self, position: TimePosition, now: float, catching_up: bool) -> int:
        """The newest time in the table, unless that lies in the future."""
        if not self._line:
            return 0
        clock, zone = self._session.times.now(), self._layout.zone
        in_utc = latest = round(clock.timestamp() * MILLION)
        if not self._line.has_zone and zone:
            latest = _wall(clock, zone)
        elif not self._line.has_zone:
            # In an unknown zone, what is future cannot be told. But no clock outruns the time.
            latest = min(in_utc, _wall(clock, clock.tzinfo))
            if position.anchor and not catching_up:
                paced = position.anchor + round((now - position.anchored_at) * MILLION)
                latest = min(latest, max(paced, in_utc - 12 * _HOUR))
        return max(self._newest(latest) or 0, position.anchor)

    def _floor(self, position: TimePosition, now: float, *, caught_up: bool) -> Mark:
        """The overlap shrinks while nothing is written, since late rows are only so late."""
        idle = max(now - position.anchored_at, 0) if caught_up else 0
        overlap = max(self._watch.late_window - idle, 0) * MILLION
        if self._line and not self._line.has_zone:
            overlap += _HOUR * _clocks_go_back(now, self._layout.zone)
        return max((position.anchor - round(overlap), LOWEST_CHECKSUM), BEFORE_ALL)

    def _count_sealed(self, position: TimePosition, now: float) -> tuple[TimePosition, int]:
        sealed = position.sealed
        assert sealed
        above = self._above(sealed.after, position.floor[0])
        rows = self._count(f"{above} AND NOT {self._past(position.floor)}", 2**62)
        still = sealed._replace(rows=rows) if now < sealed.until else None
        return replace(position, sealed=still), max(rows - sealed.rows, 0)

    def _after(self, floor: Mark, rows: int) -> tuple[Found, Mark | None]:
        """The marks of at least so many rows, and the last one if further rows may follow."""
        if not self._line:
            return [], None
        end = None
        if (
            self._layout.is_indexed and self._line.is_orderly
        ):  # or each page would sort all the rest
            first = f"SELECT {self._micros} AS alertd_time FROM {self._table} WHERE {self._where}"
            first += f" AND {self._above(floor, None)} ORDER BY {self._line.term.sql} LIMIT {rows}"
            [(count, last)] = self._session.rows(
                f"SELECT count(*), max(alertd_time) FROM ({first}) page"
            )
            if not count:
                return [], None
            end = last if count == rows else None
        found = self._marks(self._above(floor, end), rows)
        if len(found) == rows:
            return found, found[-1][0]
        return found, None if end is None else (end, _HIGHEST_CHECKSUM)

    def _undated(self) -> Found:
        if not self._layout.counts_undated:
            return []
        condition = self._undated_rows()
        if (count := self._count(condition, MOST_UNDATED + 1)) > MOST_UNDATED:
            raise DatabaseError(
                f"{self._table} has over {MOST_UNDATED:,} rows with neither rising key nor time",
                "Give it one of them, or leave those rows out with `where`.",
            )
        return self._marks(condition, MOST_UNDATED) if count else []

    def _undated_rows(self) -> str:
        return self._line.undated(self._session) if self._line else "1 = 1"

    def _newest(self, latest: int | None) -> int | None:
        if not self._line:
            return None
        rows = f"FROM {self._table} WHERE {self._line.around(self._session, 0, latest)}"
        rows += f" AND {self._micros} <= {latest or 2**62}"
        if self._line.is_orderly:
            rows += f" ORDER BY {self._line.term.sql} DESC LIMIT 1"
        newest = self._session.one(
            f"SELECT max(alertd_time) FROM (SELECT {self._micros} AS alertd_time {rows}) top"
        )
        return None if newest is None else int(newest)

    def _above(self, floor: Mark, end: int | None) -> str:
        assert self._line
        condition = f"{self._line.around(self._session, floor[0], end)} AND {self._past(floor)}"
        return condition if end is None else f"{condition} AND {self._micros} <= {end}"

    def _past(self, mark: Mark) -> str:
        if mark[1] == LOWEST_CHECKSUM:
            return f"({self._micros} >= {mark[0]})"
        time, beyond = self._micros, f"{self._checksum} > {mark[1]}"
        return f"({time} >= {mark[0]} AND ({time} > {mark[0]} OR {beyond}))"

    def _count(self, condition: str, most: int) -> int:
        rows = f"SELECT 1 FROM {self._table} WHERE {self._where} AND {condition} LIMIT {most}"
        return int(self._session.one(f"SELECT count(*) FROM ({rows}) counted"))

    def _marks(self, condition: str, limit: int, order: str = "") -> Found:
        rows = self._session.rows(f"""
            SELECT coalesce({self._micros}, {UNDATED}), {self._checksum}, count(*)
            FROM {self._table} WHERE {self._where} AND {condition}
            GROUP BY 1, 2 ORDER BY 1 {order}, 2 {order} LIMIT {limit}
        """)
        return [((time, checksum), count) for time, checksum, count in rows]

    def _rows(self, marks: Sequence[Mark], counts: dict[Mark, int], room: Room) -> list[Event]:
        """One row of each mark stands for all that have it."""
        times = [time for time, _ in marks if time != UNDATED]
        places = [self._undated_rows()] if len(times) < len(marks) else []
        places += [self._above((times[0], LOWEST_CHECKSUM), times[-1])] if times else []
        time, checksum, layout = (
            f"coalesce({self._micros}, {UNDATED})",
            self._checksum,
            self._layout,
        )
        values = ", ".join(
            f"{sql} AS alertd_{n}" for n, sql in enumerate(layout.values(self._session))
        )
        marked = f"{checksum} IN ({','.join(str(each) for _, each in marks)})"
        # CASE, so that `where` cannot fail on a row that is not asked for.
        wanted_rows = f"CASE WHEN {marked} THEN {layout.where or '1 = 1'} END"
        sql = f"""
            SELECT * FROM (
                SELECT {time} AS alertd_time, {checksum} AS alertd_checksum,
                    row_number() OVER (PARTITION BY {time}, {checksum}) AS alertd_twin, {values}
                FROM {self._table} WHERE ({" OR ".join(places)}) AND {wanted_rows}
            ) marked WHERE alertd_twin = 1 ORDER BY 1, 2
        """
        found, wanted = room.fetch(self._session, sql), set(marks)
        return self._layout.events(
            r[3:] for r in found if r[:2] in wanted for _ in range(counts[r[:2]])
        )


def _wall(time: datetime, zone: tzinfo | None) -> int:
    return round(instant(time.astimezone(zone).replace(tzinfo=None)) * MILLION)


def _clocks_go_back(now: float, zone: tzinfo | None) -> bool:
    """Around then, local times run through one hour twice. Without a zone, this host's counts."""
    moment, margin = datetime.fromtimestamp(now, UTC), timedelta(hours=2)
    before, after = ((moment + shift).astimezone(zone).utcoffset() for shift in (-margin, margin))
    return bool(before is not None and after is not None and before > after)
