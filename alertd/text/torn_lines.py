"""Finding an error that has been written onto the end of an unfinished line."""

import re

from alertd.levels import Level
from alertd.text.recognising import Recogniser

USUAL_LEVEL = "ERROR"  # is in most such lines

_BAD_LEVEL = re.compile(rf"""{USUAL_LEVEL}|CRITICAL|FATAL|["\[](?:error|fatal|crit|alert|emerg)""")
# A time or a record that follows other text directly, or a time in brackets anywhere.
_BEGINNING = re.compile(
    r"""(?x) (?<![\s"'=(\[:,/-]) (?<!\\n) (?: \[?\d{4}[-/]\d\d[-/]\d\d[ T] | \{" )
    | (?<=\ ) \[\d{4}-"""
)
_MOST_TRIED = 3  # places in a line


def torn_at(line: str, recogniser: Recogniser) -> int | None:
    """The offset at which an error's first line begins within another line, or None.

    `line` is one that is no error itself.
    """
    if not _BAD_LEVEL.search(line, 20):
        return None
    for start in [found.start() for found in _BEGINNING.finditer(line, 1)][-_MOST_TRIED:]:
        head = recogniser.head_of(line[start:])
        if not (head and head.level and head.level >= Level.ERROR):
            continue
        if line[start - 1] != " " or recogniser.head_of(line[:start]):  # else that is its prefix
            return start
    return None
