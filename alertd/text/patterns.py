"""Making one verbose pattern of several."""

import re
from collections.abc import Iterable

_GROUP = re.compile(r"\(\?P<\w+>")


def without_groups(pattern: str) -> str:
    """A verbose pattern that names no group, and so can stand beside others like it."""
    return f"(?:{_GROUP.sub('(?:', pattern)}\n)"


def first_of(patterns: Iterable[str]) -> re.Pattern[str]:
    """A pattern that matches where any does. `number_in` says which was the first."""
    marked = (f"{without_groups(each)}(?P<n{number}>)" for number, each in enumerate(patterns))
    return re.compile("|".join(marked) or "(?!)", re.VERBOSE)


def number_in(found: re.Match[str]) -> int:
    assert found.lastgroup
    return int(found.lastgroup[1:])
