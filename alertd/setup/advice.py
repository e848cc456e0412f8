"""The record of what `init` proposes for a watch on one table."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Advice:
    """The keys that `init` proposes for a watch on one table, or why it proposes none."""

    keys: dict[str, tuple[Any, str]] = field(default_factory=dict)  # each key's value and reason
    warnings: list[str] = field(default_factory=list)
    table: str = ""  # another table that is to be watched in this one's place, if any
    problem: str = ""  # why no watch is written
    to_write: dict[str, str] = field(default_factory=dict)  # the keys to write by hand instead
