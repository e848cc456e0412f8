"""A message, taken apart. Grouping, titles and samples work on the parts, and parse nothing."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from alertd.text.languages import compiled
from alertd.text.traces.exceptions import Thrown, named_in, thrown_in
from alertd.text.traces.frames import Frame
from alertd.text.traces.lines import Line, lines_of, whole_lines
from alertd.text.traces.places import without_any_place
from alertd.text.values import hidden


class Parts(NamedTuple):
    """A message taken apart: its lines, its exceptions with their frames, and the text around."""

    text: str  # all of it
    lines: Sequence[Line]
    before: str  # what is said before its trace. With no trace, that is all but its place
    thrown: Sequence[Thrown] = ()  # first the exception that was not caught, and then its causes
    after: str = ""  # what is said between and after the traces, beside the exceptions
    place: Frame | None = None  # in the code, if it names one and has no trace
    has_trace: bool = False

    @property
    def frames(self) -> list[Frame]:
        """The frames of all the message's exceptions."""
        return [frame for each in self.thrown for frame in each.frames]


class _Stack(NamedTuple):
    """A run of frames, with the lines that are no frames on either side of it."""

    above: list[Line]
    frames: list[Frame]
    below: list[Line]


@lru_cache(maxsize=32)  # counting asks again for the message that it has just sorted
def parts_of(message: str) -> Parts:
    """A message taken apart, after its values, such as arguments and SQL strings, are masked."""
    return parts_of_masked(hidden(message))


def parts_of_masked(text: str) -> Parts:
    """A message taken apart, whose values have been masked already."""
    if "\n" not in text:
        said, place = without_any_place(text)
        return Parts(text, [Line(text, "prose")], said, place=place)
    lines = lines_of(whole_lines(text))
    if stacks := _stacks(lines):
        return _with_trace(text, lines, stacks)
    said, place = without_any_place(text)
    thrown = named_in(said)
    return Parts(text, lines, said, [thrown] if thrown else [], place=place)


def _stacks(lines: Sequence[Line]) -> list[_Stack]:
    """The runs of frames among a message's lines, each with the other lines around it."""
    kept = (line for line in _of_first_thread(lines) if line.role != "filler")
    stacks, above = list[_Stack](), list[Line]()
    for is_frame, run in groupby(kept, lambda line: line.role == "frame"):
        if is_frame:
            stacks.append(_Stack(above, [line.frame for line in run if line.frame], below=[]))
            above = stacks[-1].below
        else:
            above.extend(run)
    return stacks


def _of_first_thread(lines: Sequence[Line]) -> Sequence[Line]:
    """A message's lines up to where the stacks of other threads begin.

    Those threads were at whatever they happened to do.
    """
    first = next((line.frame for line in lines if line.frame), None)
    if not first:
        return lines
    thread = compiled(first.record.thread)
    starts = [
        n for n, line in enumerate(lines) if line.role == "filler" and thread.match(line.text)
    ]
    return lines[: starts[1]] if starts[1:] else lines


def _with_trace(text: str, lines: Sequence[Line], stacks: Sequence[_Stack]) -> Parts:
    """The parts of a message that has frames: an exception for each stack, and the prose."""
    before, thrown, after = "", list[Thrown](), list[str]()
    for stack in stacks:
        language = stack.frames[0].record
        if language.ends_with_exception:
            if thrown and not _first_passage(stack.below):
                continue  # a place that the exception's own message names, as FastAPI's do
            # Where only the frames are logged, the logger's words stand for the exception.
            lead = _first_passage(stacks[0].above)
            _, each = thrown_in(_first_passage(stack.below) or lead, stack.frames)
            thrown.insert(0, each)
        else:
            said = _prose(stack.above)
            lead, each = thrown_in(said, stack.frames)
            is_wrapper = compiled(language.wrapper).match(said)
            thrown.insert(0 if is_wrapper else len(thrown), each)
            if stack is not stacks[0]:
                after.append(lead)
            if stack is stacks[-1]:
                after.append(_prose(stack.below))
        if stack is stacks[0]:
            before = lead
    return Parts(text, lines, before=before, thrown=thrown, after="\n".join(after), has_trace=True)


def _first_passage(lines: Sequence[Line]) -> str:
    """The prose up to the first line that stands between two traces."""
    end = next((n for n, line in enumerate(lines) if line.role == "between"), len(lines))
    return _prose(lines[:end])


def _prose(lines: Iterable[Line]) -> str:
    """The text of those lines that are no part of a trace."""
    return "\n".join(line.bare for line in lines if line.role == "prose")
