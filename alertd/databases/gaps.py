"""Keys that were skipped, and whose rows may yet commit.

A key is taken at INSERT and seen at COMMIT, so keys appear out of order. Each skipped range is
looked at on every poll. When it is older than `late_window`, the table's writers of that moment
are noted in a fence. Once they have all ended, one more look is final.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from alertd.databases.session import ANONYMOUS_WRITER

# Sparse keys make a gap of every row. Past the first number, the oldest gaps wait only for their
# writers and not for the window. Past the second they are given up, which is reported.
CROWDED = 5_000
MOST = 20_000


class Gap(NamedTuple):
    low: int
    high: int
    since: float


class Fence(NamedTuple):
    """Gaps up to `high` can be filled by these writers only."""

    high: int
    writers: frozenset[str]

    def passed(self, writers_now: frozenset[str]) -> bool:
        if not self.writers:
            return True
        return ANONYMOUS_WRITER not in writers_now and not self.writers & writers_now


def between(after: int, keys: Sequence[int], since: float) -> list[Gap]:
    """What the rising `keys` skip."""
    if keys and keys[-1] - after == len(keys):
        return []
    pairs = zip([after, *keys], keys, strict=False)
    return [Gap(before + 1, key - 1, since) for before, key in pairs if key > before + 1]


def fill(gaps: Sequence[Gap], keys: Sequence[int]) -> list[Gap]:
    """What is left of the gaps without the rising `keys`."""
    left = []
    for gap in gaps:
        inside = keys[bisect_left(keys, gap.low) : bisect_right(keys, gap.high)]
        left += between(gap.low - 1, [*inside, gap.high + 1], gap.since) if inside else [gap]
    return left


def due(gaps: Sequence[Gap], now: float, window: float) -> int | None:
    """The highest key that has been waited for long enough. Gaps are in order of age too."""
    high = None
    for index, gap in enumerate(gaps):
        if gap.since + window > now and index >= len(gaps) - CROWDED:
            break
        high = gap.high
    return high


def holds(gaps: Sequence[Gap], key: int) -> bool:
    index = bisect_left(gaps, key, key=lambda gap: gap.high)
    return index < len(gaps) and gaps[index].low <= key
