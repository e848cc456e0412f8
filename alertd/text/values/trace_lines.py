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
    """Whether the line at the offset `start` of a text is part of a stack trace."""
    lines = _TWO_LINES.match(text, start)
    assert lines
    if _FIRST_LINE.match(lines[1]) or frame_in(lines[1]):
        return True
    frame = frame_in(lines[2] or "")  # which may have a heading, such as "Stack trace:"
    heading = _WITHIN.get(frame.language) if frame else None
    return bool(heading and heading.match(lines[1]))


def end_before_trace(ends: re.Pattern[str], text: str, start: int) -> int:
    """The offset of the first match of `ends` from `start` on, or else the text's length.

    A match of its group `line_break` counts only before a trace, and one of `string` never does.
    """
    for found in ends.finditer(text, start):
        if found.lastgroup == "line_break":
            if begins_trace(text, found.end("line_break")):
                return found.start()
        elif found.lastgroup != "string":
            return found.start()
    return len(text)


def is_source(text: str, position: int) -> bool:
    """Whether a position is in a line of code, which a trace has indented under its frame."""
    *earlier, line = text[max(position - 600, 0) : position + 1].rsplit("\n", 2)
    if not earlier or indent(line) <= indent(before := earlier[-1]):
        return False
    # After a brace, Node lists an error's properties.
    return not before.endswith("{") and bool(frame_in(before.replace("|", " ", 1)))


def indent(line: str) -> int:
    """The width of a line's margin, in which Python's exception groups have a bar."""
    return len(line) - len(line.lstrip(" \t|"))
