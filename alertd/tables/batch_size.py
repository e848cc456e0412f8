"""Fetching rows within a limit on the size of a batch."""

import time
from contextlib import closing
from itertools import chain
from operator import length_hint

from alertd.databases.session import Rows, Session

BATCH_CHARACTERS = 7_000_000  # the most in a batch
PER_ROW = 150  # characters that a row counts as, beside its text
_LONGEST_HOLD = 0.025  # seconds for which a fetch of large rows may hold writers up
_LARGE = 16_000  # characters. Such a row may have been cut, and cost far more than it brings
_FEW = 8  # rows, which are fetched however long they take


class BatchTooLarge(Exception):
    """A fetch brought too much text or took too long, and is to be repeated with fewer rows.

    `fitting` is an estimate of how many rows would do.
    """

    def __init__(self, fitting: int) -> None:
        self.fitting = fitting


def fetch(
    session: Session, sql: str, characters: float, *, holds_writers: bool
) -> tuple[Rows, int]:
    """Runs a query, and returns its rows with their size in characters.

    Raises `BatchTooLarge` if they exceed `characters`. If the query `holds_writers` up, it also
    does so when large rows take too long.
    """
    rows: Rows = []
    used, give_up = 0, time.monotonic() + _LONGEST_HOLD
    with closing(session.pages(sql)) as pages:
        for page in pages:
            rows += page
            size = PER_ROW * len(page) + sum(map(length_hint, chain.from_iterable(page)))
            used += size
            if used > characters:
                raise BatchTooLarge(int(0.8 * len(rows) * characters / used))
            is_late = holds_writers and len(rows) > _FEW and time.monotonic() > give_up
            if is_late and size > _LARGE * len(page):
                raise BatchTooLarge(max(len(rows) // 2, _FEW))
    return rows, used
