"""What one poll brings, and what both ways of following share."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from operator import length_hint
from typing import Annotated, Any

from alertd.databases.session import Rows, Session
from alertd.model import Event
from alertd.stored import As, from_json
from alertd.tables.gaps import Gap
from alertd.tables.key_position import KeyPosition
from alertd.tables.layout import Followed, Layout
from alertd.tables.time_position import TimePosition

AnyPosition = KeyPosition | TimePosition


@dataclass(frozen=True)
class _Heading:
    followed: Annotated[Followed, As("origin")]


def parse_position(stored: str) -> AnyPosition:
    if from_json(_Heading, stored).followed.method == "key":
        return from_json(KeyPosition, stored)
    return from_json(TimePosition, stored)


@dataclass(frozen=True)
class Batch:
    layout: Layout
    events: list[Event]
    position: AnyPosition
    more: bool  # further rows are waiting
    abandoned: Sequence[Gap] = ()  # gaps that there was no room to keep
    # SQL for the highest key, and whether a gap has a row. While both stay, there is nothing new.
    probe: str | None = None


@dataclass(frozen=True)
class ReadProgress:
    """Which rows a watch has read, so that the cleaner may delete them."""

    layout: Layout
    # SQL for the rows that have been read, given SQL for the key. None if that cannot be said.
    read_sql: Callable[[str], str] | None
    goal: Sequence[Any]  # once these are read, so is all that is there now
    has_read: Callable[[Any], bool]


class Overfull(Exception):
    """A batch has outgrown its room. It is to be read again, with fewer rows."""


class Room:
    """How many characters the rows of one batch may take."""

    def __init__(self, characters: float) -> None:
        self.characters = characters
        self._used = self._rows = 0

    @property
    def fitting(self) -> float:
        """How many rows like those so far would fit, with some to spare."""
        return 0.8 * self.characters * self._rows / self._used if self._used else math.inf

    def fetch(self, session: Session, sql: str) -> Rows:
        rows: Rows = []
        with closing(session.pages(sql)) as pages:
            for page in pages:
                rows += page
                self._rows += len(page)
                self._used += sum(map(length_hint, chain.from_iterable(page)))
                if self._used > self.characters:
                    raise Overfull
        return rows
