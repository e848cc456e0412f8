"""Finding the few rows on which a statement fails, by trying ever smaller halves."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from alertd.databases.errors import BadValue
from alertd.databases.session import Session

T = TypeVar("T")
R = TypeVar("R")


def halves(failed: Sequence[T]) -> list[Sequence[T]]:
    """The two halves of some items on which a statement has failed, to be tried next.

    There are none for a single item, which is then the one at fault.
    """
    half = len(failed) // 2
    return [failed[:half], failed[half:]] if half else []


def sift(
    session: Session,
    items: Sequence[T],
    fetch: Callable[[Sequence[T]], list[R]],
    instead: Callable[[T, BadValue], list[R]],
) -> list[R]:
    """Calls `fetch` on the items, and on ever smaller halves of them where a bad value fails it.

    Returns all the results, with those of `instead` for each single item that `fetch` fails on.
    """
    try:
        with session.attempt():
            return fetch(items) if items else []
    except BadValue as error:
        if not (parts := halves(items)):
            return instead(items[0], error)
    return [each for part in parts for each in sift(session, part, fetch, instead)]
