"""A text with a stack trace, taken apart."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from alertd.display import CUT
from alertd.text.traces.frames import Frame, frame_in

_GROUP_MARGIN = re.compile(r"\A +[|+](?: |$)")  # of Python's exception groups
_MARKS = re.compile(r"\s*[~^]+\s*$")  # beneath a line of source
_BETWEEN_TRACES = re.compile(
    r"(?:Exception Group )?Traceback \(most|During handling of the above|The above exception was"
    r"| +\+-[-+ \d]*$"
)
_WITHIN_TRACE = re.compile(
    r"""(?x) \s* (?: $ | \.\.\.\ \d+\s | \[\.\.\.\]$ | (?:PHP\ )?Stack\ trace:$ | \[stacktrace\]
    | "\}\s*$ | ---\s | \[Previous\ line\ repeated | thrown\ in\s | goroutine\ \d+\ \[
    | Node\.js\ v\d | exit\ status\ \d )"""
)
_QUALIFIED = r"[A-Za-z_][\w$]*+(?:(?:\.|\\|::)[\w$]++)*+"
_THROWN = re.compile(
    rf"""(?mx) (?: ^ | (?<=:\ ) | (?<=\]\ ) )
    (?: \s*+ (?: Uncaught\ (?:PHP\ Exception\ )? | Caused\ by:\ | Next\ | --->\ | \[cause\]:\s
              | Suppressed:\ | Unhandled\ [Ee]xception[.:]\ | Exception\ in\ thread\ "[^"\n]*+"\s )
        (?P<announced>{_QUALIFIED})
      | (?P<named>{_QUALIFIED}(?:(?<=Error)|(?<=Exception))|panic)
      | ^(?P<qualified>(?=\w++(?:\\|::|[.\w]*\.[A-Z])){_QUALIFIED}) )
    (?: \ \[\w+\] | \ \(\w+\)(?=:) )? (?: :\s | :?$ | \ (?P<bracket>\() | \ (?=in\ /) )"""
)
_RUBY_TYPE = re.compile(r" \((?P<type>(?:[A-Z]\w*::)+\w+|\w*(?:Error|Exception))\)\s*\Z")
_RUBY_PLACE = re.compile(r"(?m)^(\S+:\d+:in [`'][^']*'): ")
_PYTHON_TYPE = re.compile(rf"(?P<type>{_QUALIFIED})(?::\s|:?$)", re.MULTILINE)
_PHP_PLACE = re.compile(r" in (?P<file>\S{1,500})(?::| on line )(?P<line>\d+)\s*\Z")


class Part(NamedTuple):
    """A line, or the lines of one frame."""

    text: str
    role: Literal["prose", "frame", "between", "within"]
    frame: Frame | None = None


class Thrown(NamedTuple):
    type: str
    message: str
    frames: list[Frame]  # the innermost first


class Trace(NamedTuple):
    thrown: list[Thrown]  # first the one that was not caught, and then its causes
    lead: str  # what a logger has said before it
    rest: str  # and what follows its last frame

    @property
    def frames(self) -> list[Frame]:
        return [frame for each in self.thrown for frame in each.frames]


def parse(text: str) -> Trace | None:
    """None if the text has no frames."""
    parts = parts_of(text) if "\n" in text else []
    if not (frames := [part.frame for part in parts if part.frame]):
        return None
    runs = [list(run) for _, run in groupby((p for p in parts if p.role != "within"), _role)]
    if any(frame.language == "python" for frame in frames):
        return _as_python(runs)
    return _as_others([run for run in runs if run[0].role != "between"])


def parts_of(text: str) -> list[Part]:
    parts: list[Part] = []
    last = None  # the frame before, while its source may follow
    for line in text.splitlines():
        bare = _GROUP_MARGIN.sub("", line) if "|" in line[:20] or "+ E" in line[:20] else line
        is_source = last and bare.startswith("    ") and not bare.lstrip().startswith('File "')
        if not is_source and (frame := frame_in(bare)):
            if frame.language == "go" and parts and parts[-1].role == "prose":
                function = (called := parts.pop().text).removeprefix("created by ")
                function = re.sub(r"\([^()]*\)$| in goroutine.*", "", function)
                line, frame = f"{called}\n{line}", frame._replace(function=function)
            parts.append(Part(line, "frame", frame))
            last = frame if frame.language == "python" else None
        elif last and bare.startswith("    ") and not _BETWEEN_TRACES.match(bare):
            if not _MARKS.match(bare):
                last = last._replace(source=last.source or bare.strip())
                parts[-1] = Part(f"{parts[-1].text}\n{line}", "frame", last)
        else:
            is_between, last = _BETWEEN_TRACES.match(bare), None
            role = "within" if _WITHIN_TRACE.match(bare) else "prose"
            parts.append(Part(line, "between" if is_between else role))  # type: ignore[arg-type]
    return parts


def whole_lines(text: str) -> str:
    """Less the two lines that a cut has gone through."""
    head, cut, tail = text.partition(CUT)
    if not (cut and "\n" in head and "\n" in tail):
        return text
    return head.rpartition("\n")[0] + CUT + tail.partition("\n")[2]


def type_in(text: str) -> str:
    """The name of the last exception that the text has a line about."""
    names = (found["announced"] or found["named"] for found in _THROWN.finditer(text))
    return next((name for name in reversed(list(names)) if name), "")


def _role(part: Part) -> str:
    return part.role


def _prose(run: Sequence[Part]) -> str:
    lines = (_GROUP_MARGIN.sub("", part.text) for part in run if part.role == "prose")
    return "\n".join(lines)


def _frames(run: Sequence[Part]) -> list[Frame]:
    return [part.frame for part in run if part.frame]


def _as_python(runs: Sequence[list[Part]]) -> Trace:
    """Its exceptions follow their frames, and the last is the one that was not caught."""
    lead, thrown = _prose(runs[0]), []
    for run, after in zip(runs, [*runs[1:], []], strict=True):
        if frames := _frames(run):
            said = _prose(after) or lead
            found = _PYTHON_TYPE.match(said)
            type_, message = (found["type"], said[found.end() :]) if found else ("", said)
            thrown.append(Thrown(type_, message.strip(), frames[::-1]))
    return Trace(thrown[::-1], lead, "")


def _as_others(runs: Sequence[list[Part]]) -> Trace:
    leads, thrown = [], list[Thrown]()
    for before, run in zip([[], *runs], runs, strict=False):
        if frames := _frames(run):
            lead, each = _thrown_before(said := _prose(before), frames)
            leads.append(lead)
            thrown.insert(0 if said.startswith("Next ") else len(thrown), each)
    return Trace(thrown, leads[0], "\n".join([*leads[1:], _prose(runs[-1])]))


def _thrown_before(said: str, frames: list[Frame]) -> tuple[str, Thrown]:
    """Also what is said before it."""
    if (place := _RUBY_PLACE.search(said)) and (innermost := frame_in(place[1])):
        said, frames = said[: place.start()] + said[place.end() :], [innermost, *frames]
    if frames[0].language == "php":
        place = _PHP_PLACE.search(said, max(len(said) - 600, 0))
        frames = list(_as_places(place, frames))
        said = said[: place.start()] if place else said
    if ruby := _RUBY_TYPE.search(said, max(len(said) - 200, 0)):
        return "", Thrown(ruby["type"], said[: ruby.start()], frames)
    # One that begins a line is surer than one that a logger's message quotes.
    every = list(_THROWN.finditer(said))
    starts = (each for each in every if said[each.start() - 1 : each.start()] in ("", "\n"))
    if not (found := next(starts, None) or next(iter(every), None)):
        return "", Thrown("", said, frames)
    message = said[found.end() :].strip()
    message = re.sub(r"(?m)\):$|\)\Z", "", message, count=1) if found["bracket"] else message
    type_ = found["announced"] or found["named"] or found["qualified"]
    return said[: found.start()], Thrown(type_, message, frames)


def _as_places(thrown_at: re.Match[str] | None, frames: list[Frame]) -> Iterator[Frame]:
    """PHP names with each place what it calls. The function that it is in comes a frame later."""
    first = Frame(thrown_at["file"], thrown_at["line"], language="php") if thrown_at else Frame()
    for frame, caller in zip([first, *frames], [*frames, Frame()], strict=True):
        if frame.file:
            yield frame._replace(function=caller.function, source=frame.function)
