"""What one poll brings, and what both ways of following share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from alertd.databases.errors import BadValue
from alertd.databases.following.gaps import Gap
from alertd.databases.following.position import Position
from alertd.databases.following.sightings import Sightings
from alertd.databases.layout import Layout, Row
from alertd.databases.session import Session

T = TypeVar("T")

AnyPosition = Position | Sightings


@dataclass(frozen=True)
class Batch:
    layout: Layout
    rows: list[Row]
    position: AnyPosition
    more: bool  # further rows are waiting
    abandoned: Sequence[Gap] = ()  # gaps that there was no room to keep
    # SQL for the highest key, and whether a gap has a row. While both stay, there is nothing new.
    probe: str | None = None


@dataclass(frozen=True)
class Whereabouts:
    """For the cleaner."""

    layout: Layout
    # SQL for the rows that have been read, given SQL for the key. None if that cannot be said.
    read_sql: Callable[[str], str] | None
    goal: Sequence[Any]  # once these are read, so is all that is there now
    has_read: Callable[[Any], bool]


def sift(
    session: Session,
    items: Sequence[T],
    fetch: Callable[[Sequence[T]], list[Row]],
    unreadable: Callable[[T, BadValue], list[Row]],
) -> list[Row]:
    """Halves its way to the rows that make a statement fail, and reports those as such."""
    try:
        with session.attempt():
            return fetch(items) if items else []
    except BadValue as error:
        if not (half := len(items) // 2):
            return unreadable(items[0], error)
    return [
        row
        for part in (items[:half], items[half:])
        for row in sift(session, part, fetch, unreadable)
    ]
