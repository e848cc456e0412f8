"""Where a stack trace begins, and so a value that nothing else closes has ended."""

import re

from alertd.text.languages import LANGUAGES
from alertd.text.traces.frames import frame_in

LINE_BREAK = r"(?:\n|\\n)"  # also as it stands in a string of JSON

_TWO_LINES = re.compile(rf"((?:(?!\\n).){{0,1000}}+)(?:{LINE_BREAK}((?:(?!\\n).){{0,1000}}+))?")
_FIRST_LINE = re.compile(
    "|".join(f"(?:{e.opening}\n)|(?:{e.exception}\n)|(?:{e.cause}\n)" for e in LANGUAGES),
    re.VERBOSE,
)
_WITHIN = {each.name: re.compile(each.within, re.VERBOSE) for each in LANGUAGES}


def begins_trace(text: str, start: int) -> bool:
    """Whether the line that begins at `start` is one of a trace."""
    lines = _TWO_LINES.match(text, start)
    assert lines
    if _FIRST_LINE.match(lines[1]) or frame_in(lines[1]):
        return True
    frame = frame_in(lines[2] or "")  # which may have a heading, such as "Stack trace:"
    heading = _WITHIN.get(frame.language) if frame else None
    return bool(heading and heading.match(lines[1]))
