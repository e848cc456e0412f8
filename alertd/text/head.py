"""The first line of an entry, taken apart."""

from typing import NamedTuple

from alertd.levels import Level
from alertd.text.formats.format import Format

Span = tuple[int, int]


class Head(NamedTuple):
    """The first line of an entry, taken apart into the fields of its prefix and its message."""

    format: Format
    message: str  # the rest of the line
    level: Level | None = None
    time: str | None = None  # as it is written
    logger: str = ""
    writer: str = ""  # a process, a thread or a channel
    tags: str = ""
    is_request: bool = False  # the line only says how a request was answered
    is_record: bool = False  # the line is named fields, and the whole entry
    # Where the time and the level are in the line. The level has no place if more of the line
    # could change it.
    time_at: Span = (0, 0)
    level_at: Span | None = None
    inner: "Head | None" = None  # the message taken apart in turn, if it has a level or is a record
