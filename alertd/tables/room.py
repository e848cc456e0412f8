"""The bound on the size of a batch."""

from contextlib import closing
from itertools import chain
from operator import length_hint

from alertd.databases.session import Rows, Session

ROOM = 7_000_000  # characters in a batch
PER_ROW = 150  # and what a row costs beside its text


class Overfull(Exception):
    """Rows have outgrown their room. They are to be read again, fewer at a time."""

    def __init__(self, fitting: int) -> None:
        self.fitting = fitting


def fetch(session: Session, sql: str, room: float) -> tuple[Rows, int]:
    """Also how much of the room they take."""
    rows: Rows = []
    used = 0
    with closing(session.pages(sql)) as pages:
        for page in pages:
            rows += page
            used += PER_ROW * len(page) + sum(map(length_hint, chain.from_iterable(page)))
            if used > room:
                raise Overfull(int(0.8 * len(rows) * room / used))
    return rows, used
