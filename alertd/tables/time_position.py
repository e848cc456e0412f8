"""How far a table without a rising key has been read.

Such a table is followed by its time, with an overlap for rows that commit late. Within the overlap
each row is remembered by its mark: its time and a checksum. Identical rows share a mark, which is
why each has a count. Rows that have no time are remembered for as long as they are there.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

from alertd.stored import As
from alertd.tables.layout import Followed

Mark = tuple[int, int]  # microseconds of Unix time, and the checksum

UNDATED = -1  # as the time of a mark
BEFORE_ALL: Mark = (0, 0)
LOWEST_CHECKSUM = -(2**32)
MOST_REMEMBERED = 10_000
MOST_UNDATED = 50_000


class Sealed(NamedTuple):
    """The part of the overlap that there was no room to remember, known only by its count."""

    after: Mark
    rows: int
    until: float  # when it has been watched for long enough


@dataclass(frozen=True)
class TimePosition:
    followed: Annotated[Followed, As("origin")]
    floor: Annotated[Mark, As("floor")]  # up to here every row counts as read
    # Marks above it or undated, each with its count.
    seen: Annotated[tuple[tuple[int, int, int], ...], As("seen")] = ()
    basis: Annotated[str, As("basis")] = ""  # what the checksums are of
    sealed: Annotated[Sealed | None, As("sealed")] = None
    # The newest time that is believed, which the overlap ends at.
    anchor: Annotated[int, As("anchor")] = 0
    anchored_at: Annotated[float, As("anchored_at")] = 0

    @property
    def counts(self) -> dict[Mark, int]:
        return {(time, checksum): count for time, checksum, count in self.seen}

    def remembering(self, counts: Mapping[Mark, int], floor: Mark, until: float) -> "TimePosition":
        """Raises the floor to `floor`, and further if that leaves too much to remember."""
        floor, sealed = max(floor, self.floor), self.sealed
        if floor > self.floor:
            sealed = None  # the overlap has moved past it
        dated = sorted(mark for mark in counts if mark > floor)
        if forgotten := dated[:-MOST_REMEMBERED]:
            before = sealed or Sealed(floor, 0, until)
            sealed = before._replace(rows=before.rows + sum(counts[mark] for mark in forgotten))
            floor = forgotten[-1]
        kept = sorted(mark for mark in counts if mark > floor or mark[0] == UNDATED)
        return replace(self, floor=floor, sealed=sealed, seen=tuple((*m, counts[m]) for m in kept))


def compare(
    seen: Mapping[Mark, int], found: Iterable[tuple[Mark, int]], most: int
) -> tuple[dict[Mark, int], dict[Mark, int], Mark | None]:
    """Takes up to `most` of the rows that are new, in order.

    Returns them, the counts of all that is read, and the mark at which rows were left, if any.
    """
    new, read, stopped_at = {}, {}, None
    for mark, count in found:
        known = min(seen.get(mark, 0), count)
        if taken := min(count - known, most):
            new[mark] = taken
            most -= taken
        if known + taken:
            read[mark] = known + taken
        if known + taken < count and stopped_at is None:
            stopped_at = mark
    return new, read, stopped_at


def dated_since(seen: Mapping[Mark, int], found: Sequence[tuple[Mark, int]]) -> dict[Mark, int]:
    """A row that was read without a time is the same row once it has one."""
    counts, present = Counter(seen), dict(found)
    for mark, count in found:
        undated = (UNDATED, mark[1])
        if (moved := min(counts[undated] - present.get(undated, 0), count - counts[mark])) > 0:
            counts.update({mark: moved, undated: -moved})
    return counts


def carried_over(seen: Mapping[Mark, int], found: Iterable[tuple[Mark, int]]) -> dict[Mark, int]:
    """When the checksums are of other columns than before, only the count of each time is left."""
    left = Counter[int]()
    for (time, _), count in seen.items():
        left[time] += count
    counts = {}
    for mark, count in found:
        counts[mark] = min(count, left[mark[0]])
        left[mark[0]] -= counts[mark]
    return counts
