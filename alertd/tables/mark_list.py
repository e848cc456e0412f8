"""The marks that a table has in a range, held compactly, since there may be a million."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any

from alertd.databases.session import Rows
from alertd.tables.marks import Mark, mark_of


class MarkList:
    """The first `most` marks of a range of a table, each with its number of rows and a note.

    The note is the value of some SQL that the caller has asked for.
    """

    def __init__(self, low: Mark, high: Mark, most: int) -> None:
        self.high = high  # how far it is complete
        self._low = low
        self._most = most
        self._marks: list[Mark] = []  # in order
        self._extra_rows: dict[Mark, int] = {}  # the rows of a mark beyond the first
        self._notes: dict[Mark, Any] = {}  # those that are not 0

    def add(self, rows: Iterable[tuple[Any, ...]]) -> None:
        """Adds the rows that one statement has returned: ordinals, checksums, counts and notes."""
        marks, earlier = self._marks, len(self._marks)
        for ordinal, checksum, count, note in rows:
            mark = mark_of(ordinal, checksum)
            place = bisect_left(marks, mark, hi=earlier)
            if place < earlier and marks[place] == mark:
                count += 1
            else:
                marks.append(mark)
            if count > 1:
                self._extra_rows[mark] = self._extra_rows.get(mark, 0) + count - 1
            if note != 0:
                self._notes[mark] = note
        marks.sort()
        if len(marks) >= self._most:
            del marks[self._most :]
            self.high = marks[-1] + 1

    def __iter__(self) -> Iterator[tuple[Mark, int, Any]]:
        return map(self._entry, self._marks)

    def covers(self, mark: Mark) -> bool:
        """Whether a mark lies in the range for which the list is complete."""
        return self._low <= mark < self.high

    def part(self, low: Mark, high: Mark, most: int) -> tuple[Rows, Mark]:
        """The list's first `most` entries in a range, and the mark up to which they are all."""
        first = bisect_left(self._marks, low)
        marks = self._marks[first : min(bisect_left(self._marks, high), first + most)]
        end = marks[-1] + 1 if len(marks) == most else min(high, self.high)
        return list(map(self._entry, marks)), end

    def _entry(self, mark: Mark) -> tuple[Mark, int, Any]:
        """A mark with its number of rows and its note."""
        return mark, self._extra_rows.get(mark, 0) + 1, self._notes.get(mark, 0)
