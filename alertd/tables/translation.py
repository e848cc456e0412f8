"""Carrying an account over to a followed time that has changed its type.

Every row then has another ordinal, and how the old one was converted cannot be asked. But whatever
the types and zones were, a row's time has moved by whole quarters of an hour, give or take the
rounding. So each row of the table is paired with the earliest old mark that can have been its own.
The rows that find one make up the new account, and the others are unread.

Nothing is stored until it is done, so after a crash it begins again.
"""

import time
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from alertd.tables.account import Account, Chunk
from alertd.tables.axis import seconds_at
from alertd.tables.layout import Layout
from alertd.tables.marks import END, ORDINALS_START, START, Mark, checksum_of, mark_of, ordinal_of
from alertd.tables.position import Position
from alertd.tables.statements import MOST_ROWS, Statements
from alertd.times import UNIX_SECONDS

_QUARTER = 900  # seconds. The offset of every zone is a multiple of it
_MOST_OFFSET = 14 * 3600
_DAY = 86_400
# Times here are seconds since 1990, which fit into 32 bits beside a checksum.
_UNDATED = 0  # stands for the time of a mark that has none
_LAST_SECOND = 2**32 - 1
_SAMPLE = 100  # rows, by which the table's first is found in the account
_LONGEST_ADVANCE = 2.0  # seconds


class _OldMarks:
    """The checksums and times of the rows that were counted before a time column's type changed.

    By these the rows are known again under their new times. Each can be paired with a row once,
    and takes nine bytes.
    """

    def __init__(self, marks: Iterator[tuple[int, int]], rounding: int) -> None:
        # Sorted part by part, which takes less memory.
        parts: defaultdict[int, array[int]] = defaultdict(lambda: array("Q"))
        for checksum, seconds in marks:
            parts[checksum >> 24].append(checksum << 32 | seconds)
        self._keys = array("Q")
        for part in sorted(parts):
            self._keys.extend(sorted(parts.pop(part)))
        self._taken = bytearray(len(self._keys))
        self._rounding = rounding

    def has(self, checksum: int, seconds: int) -> bool:
        """Whether an old mark has this checksum and this time, give or take the rounding."""
        low = self._place(checksum, max(seconds - self._rounding, _UNDATED + 1))
        return low < self._place(checksum, seconds + self._rounding + 1)

    def take(self, checksum: int, seconds: int, earliest: int, latest: int) -> bool:
        """Uses up the first old mark that can be that of a row, and returns whether there was one.

        Such a mark has the row's checksum, lies between `earliest` and `latest`, and is whole
        quarters of an hour from the row's `seconds`.
        """
        place, end = self._place(checksum, earliest), self._place(checksum, latest + 1)
        while (place := self._taken.find(0, place, end)) >= 0:
            its = self._keys[place] & _LAST_SECOND
            past = (its - seconds + self._rounding) % _QUARTER
            if past <= 2 * self._rounding:
                self._taken[place] = 1
                return True
            place = self._place(checksum, its - past + _QUARTER)
        return False

    def _place(self, checksum: int, seconds: int) -> int:
        """The index of the first old mark that is not before this checksum and time."""
        return bisect_left(self._keys, (checksum << 32) + min(seconds, _LAST_SECOND + 1))


class Translation:
    """The making of a new account from the old, after the followed time has changed its type.

    It goes through the table in the order of the new marks.
    """

    def __init__(self, table: Statements, old: Position, old_account: Account) -> None:
        self.account = old_account.draft()
        self.account.clear()
        self.cursor = ORDINALS_START  # after the last row that is old
        self._old = old
        self._layout = layout = table.layout
        self._low = START if layout.axis.no_ordinal else ORDINALS_START  # how far it has come

        self._by_checksum = old.has_checksums_of(layout)
        # A key's checksum is that of one event, unless it is a job's, which may fail again.
        self._is_distinct = self._by_checksum and layout.is_unique and layout.counts_undated
        are_times = all(seconds_at(ordinal_of(end - 1)) for end in (old.cursor, table.top()))
        self._by_time = are_times and not self._is_distinct

        was_date = old.axis_basis.lower().startswith("time date ")
        self._rounding = _DAY if was_date or layout.time_type == "date" else 1  # seconds
        self._most_offset = 0 if old.time_type == layout.time_type else _MOST_OFFSET
        self._first_old = _LAST_SECOND  # the earliest time of an old mark
        self._first_kept: int | None = None  # the old time of the table's first row
        self._marks = _OldMarks(self._old_marks(old_account), self._rounding)

    def is_for(self, old: Position, layout: Layout) -> bool:
        """Whether this translation was begun from the same position and for the same layout."""
        return old == self._old and layout == self._layout

    def advance(self, table: Statements, most_ahead: int) -> bool:
        """Pairs the table's rows with old marks for a few seconds, and says whether all are done.

        `most_ahead` is how many marks one scan fetches, where there is no index.
        """
        layout, give_up = self._layout, time.monotonic() + _LONGEST_ADVANCE
        most = MOST_ROWS if layout.is_indexed and not layout.table.is_view else most_ahead
        end = END if layout.followed_by else ORDINALS_START
        while self._low < end:
            high = (
                ORDINALS_START if self._low < ORDINALS_START else table.step(self._low, most) or END
            )
            listed = table.wanted_marks(self._low, high, most)
            while listed.covers(self._low):
                found, high = listed.part(self._low, END, MOST_ROWS)
                if old := self._old_among([mark for mark, rows, _ in found for _ in range(rows)]):
                    self.account.replace(self._low, high, Chunk(old), today=0)
                    self.cursor = max(mark_of(ordinal_of(old[-1]) + 1), ORDINALS_START)
                self._low = high
            if time.monotonic() > give_up:
                break
        return self._low >= end

    def _old_marks(self, account: Account) -> Iterator[tuple[int, int]]:
        """The checksum and the time of each of the account's marks that a row may be paired with.

        It also notes the earliest of those times.
        """
        for chunk in account.chunks():
            # Otherwise the mark of a row that has gone might be paired with an unread one like it.
            for mark in chunk.counted().elements() if self._is_distinct else chunk.present:
                checksum, seconds = self._parts(mark)
                self._first_old = min(self._first_old, seconds or _LAST_SECOND)
                yield checksum, seconds

    def _parts(self, mark: Mark) -> tuple[int, int]:
        """The checksum of a mark and its seconds since 1990. What cannot be compared is 0."""
        seconds = seconds_at(ordinal_of(mark)) if self._by_time else None
        since_1990 = min(seconds - UNIX_SECONDS[0] + 1, _LAST_SECOND) if seconds else _UNDATED
        return checksum_of(mark) if self._by_checksum else 0, since_1990

    def _old_among(self, marks: list[Mark]) -> list[Mark]:
        """The new marks whose rows could be paired with an old mark, and so have been counted."""
        parts = list(map(self._parts, marks))
        if self._first_kept is None and (dated := [each for each in parts if each[1]]):
            self._first_kept = self._find_first(dated[:_SAMPLE])
        return [mark for mark, each in zip(marks, parts, strict=True) if self._take(*each)]

    def _take(self, checksum: int, seconds: int) -> bool:
        """Pairs a row with an old mark. Returns whether there was one."""
        if seconds != _UNDATED:
            reach = self._most_offset + self._rounding
            earliest = max(seconds - reach, self._first_kept or 0, _UNDATED + 1)
            if self._marks.take(checksum, seconds, earliest, seconds + reach):
                return True
        return self._marks.take(checksum, _UNDATED, _UNDATED, _UNDATED)

    def _find_first(self, first_rows: list[tuple[int, int]]) -> int:
        """The old time of the table's first row, before which the marks are of purged rows.

        It goes by the offset under which most of the first rows have an old mark.
        """
        first = first_rows[0][1]

        def score(offset: int) -> tuple[int, bool, int]:
            matches = sum(
                self._marks.has(checksum, seconds + offset) for checksum, seconds in first_rows
            )
            is_unpurged = abs(first + offset - self._first_old) <= self._rounding
            return matches, is_unpurged, -abs(offset)

        offsets = range(-self._most_offset, self._most_offset + 1, _QUARTER)
        return first + max(offsets, key=score) - self._rounding
