"""Keys that were skipped, and whose rows may yet commit.

A key is taken at INSERT and seen at COMMIT, so keys appear out of order. Each skipped range is
looked at on every poll. When it is older than `late_window`, the table's writers of that moment
are noted in a fence. Once they have all ended, one more look is final.

The few widest gaps only fall dormant, and are looked at for ever. One may lie below a row that
was given a high key by hand, with all of the sequence's next keys inside it.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from alertd.databases.session import ANONYMOUS_WRITER

# Sparse keys make a gap of every row. Past the first number, the oldest gaps wait only for their
# writers and not for the window. Past the second they are given up, which is reported.
CROWDED = 5_000
MOST = 40_000
_DORMANT = 8


class Gap(NamedTuple):
    low: int
    high: int
    since: float | None  # None if it is dormant


class Fence(NamedTuple):
    """The gaps that had opened by `before` can be filled by these writers only."""

    before: float
    writers: frozenset[str]

    def passed(self, writers_now: frozenset[str]) -> bool:
        return ANONYMOUS_WRITER not in writers_now and not self.writers & writers_now


def between(after: int, keys: Sequence[int], since: float) -> list[Gap]:
    """What the rising `keys` skip."""
    if keys and keys[-1] - after == len(keys):
        return []
    pairs = zip([after, *keys], keys, strict=False)
    return [Gap(before + 1, key - 1, since) for before, key in pairs if key > before + 1]


def fill(gaps: Sequence[Gap], keys: Sequence[int], now: float) -> list[Gap]:
    """What is left of the gaps without the rising `keys`. Where rows arrive, more may follow."""
    left = []
    for gap in gaps:
        inside = keys[bisect_left(keys, gap.low) : bisect_right(keys, gap.high)]
        left += between(gap.low - 1, [*inside, gap.high + 1], now) if inside else [gap]
    return left


def due(gaps: Sequence[Gap], now: float, window: float) -> float | None:
    """When the youngest of the gaps that have waited long enough was opened."""
    ages = sorted(gap.since for gap in gaps if gap.since is not None)
    count = max(bisect_right(ages, now - window), len(ages) - CROWDED)
    return ages[count - 1] if count else None


def advance(
    fence: Fence | None, due: float | None, writers: frozenset[str]
) -> tuple[float, Fence | None]:
    """Up to when gaps are to be closed after one more look, and the fence for younger ones."""
    if fence and not fence.passed(writers):
        return -math.inf, fence
    closing = fence.before if fence else -math.inf
    if due is None or due <= closing:
        return closing, None
    return (closing, Fence(due, writers)) if writers else (due, None)


def close(gaps: Sequence[Gap], before: float) -> list[Gap]:
    done = {gap for gap in gaps if gap.since is None or gap.since <= before}
    wide = (gap for gap in done if gap.high > gap.low)
    widest = sorted(wide, key=lambda gap: (gap.high - gap.low, gap.low))[-_DORMANT:]
    dormant = (gap._replace(since=None) for gap in widest)
    return sorted([*dormant, *(gap for gap in gaps if gap not in done)])


def holds(gaps: Sequence[Gap], key: int) -> bool:
    index = bisect_left(gaps, key, key=lambda gap: gap.high)
    return index < len(gaps) and gaps[index].low <= key
