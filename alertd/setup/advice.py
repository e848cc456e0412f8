"""What `init` has to say about one table."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Advice:
    keys: dict[str, tuple[Any, str]] = field(default_factory=dict)  # each with its reason
    warnings: list[str] = field(default_factory=list)
    table: str = ""  # another one, to be watched in its place
    doubt: str = ""  # why no watch is written
    to_write: dict[str, str] = field(default_factory=dict)  # the keys to write by hand instead
