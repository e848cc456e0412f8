"""The lines of a message, each with the role that it has in a stack trace."""

from functools import lru_cache
from typing import Literal, NamedTuple

from alertd.display import CUT
from alertd.text.languages import LANGUAGES, any_of, compiled
from alertd.text.traces.frames import LONGEST_CACHED, Frame, frame_in

_MARGIN = compiled(any_of(each.margin for each in LANGUAGES))
_BETWEEN = compiled(any_of(each.between for each in LANGUAGES))
_LEFT_OUT = r"\.\.\.\ \d+\s | \[\.\.\.\]$"  # as in "... 3 more", and where alertd has cut
_FILLER = compiled(rf"\s*+ (?: $ | {_LEFT_OUT} | {any_of(each.filler for each in LANGUAGES)} )")
_LONGEST_FRAME = 2_000  # characters, after which no more lines are added to one


class Line(NamedTuple):
    """One line of a message with its role in a stack trace, or all the lines of one frame."""

    text: str
    role: Literal["prose", "frame", "between", "filler"]
    frame: Frame | None = None

    @property
    def bare(self) -> str:
        """The line's text without the margin of a nested trace."""
        return _without_margin(self.text)


def lines_of(text: str) -> list[Line]:
    """A text's lines with their roles, in which the lines of one frame are joined.

    Lines that only point at a frame's source, such as ^^^, are left out.
    """
    lines: list[Line] = []
    for each in map(str.rstrip, text.splitlines()):
        is_short = len(each) <= LONGEST_CACHED
        if lines and lines[-1].frame and len(lines[-1].text) < _LONGEST_FRAME:
            continued = _cached_continued if is_short else _continued
            if longer := continued(lines[-1], each):
                lines[-1] = longer
                continue
        line = _cached_line(each) if is_short else _line(each)
        if line.frame and lines and lines[-1].role == "prose":
            line = _with_function(lines, line, line.frame)
        lines.append(line)
    return lines


def whole_lines(text: str) -> str:
    """A text without the two partial lines at the place where its middle was cut out."""
    head, cut, tail = text.partition(CUT)
    if not (cut and "\n" in head and "\n" in tail):
        return text
    return head.rpartition("\n")[0] + CUT + tail.partition("\n")[2]


def _line(text: str) -> Line:
    """A single line with its role, and its frame if it is one."""
    bare = _without_margin(text)
    if frame := frame_in(bare):
        return Line(text, "frame", frame)
    if _BETWEEN.match(bare):
        return Line(text, "between")
    return Line(text, "filler" if _FILLER.match(bare) else "prose")


def _continued(line: Line, text: str) -> Line | None:
    """A frame's line joined with `text`, the next line, or None if that is not of the frame."""
    assert line.frame
    language = line.frame.record
    if compiled(language.marks).match(text):
        return line
    bare = _without_margin(text)
    if compiled(language.marks).match(bare):
        return line
    if found := compiled(language.after_frame).match(bare):
        return Line(f"{line.text}\n{text}", "frame", line.frame.completed(found))
    return None


def _with_function(before: list[Line], line: Line, frame: Frame) -> Line:
    """A frame's line joined with the line before it, if that names the frame's function.

    That line is then removed from `before`.
    """
    if not (found := compiled(frame.record.before_frame).match(before[-1].text)):
        return line
    return Line(f"{before.pop().text}\n{line.text}", "frame", frame.completed(found))


def _without_margin(text: str) -> str:
    margin = _MARGIN.match(text)
    return text[margin.end() :] if margin else text


_cached_line = lru_cache(maxsize=2_000)(_line)
_cached_continued = lru_cache(maxsize=1_000)(_continued)
