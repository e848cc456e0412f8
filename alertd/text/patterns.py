"""Making one verbose pattern of several."""

import re
from collections.abc import Iterable

_GROUP = re.compile(r"\(\?P<\w+>")


def without_groups(pattern: str) -> str:
    """A verbose pattern with its named groups unnamed, so that it can be joined with others."""
    return f"(?:{_GROUP.sub('(?:', pattern)}\n)"


def first_of(patterns: Iterable[str]) -> re.Pattern[str]:
    """One pattern that matches where any of some verbose patterns does.

    `number_in` says which of them was the first to match.
    """
    marked = (f"{without_groups(each)}(?P<n{number}>)" for number, each in enumerate(patterns))
    return re.compile("|".join(marked) or "(?!)", re.VERBOSE)


def number_in(found: re.Match[str]) -> int:
    """The index of the pattern that matched, in a match of a pattern from `first_of`."""
    assert found.lastgroup
    return int(found.lastgroup[1:])
