"""An exception: its type and message, read from the text beside its frames."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from alertd.text.languages import LANGUAGES, any_of, compiled
from alertd.text.languages.language import Language
from alertd.text.traces.frames import Frame, in_their_functions
from alertd.text.traces.places import without_place

_NAME = r"[A-Za-z_][\w$]*+(?:(?:\.|\\|::)[\w$]++)*+"
# The usual form, as in "Uncaught App\Declined: no card" or "TypeError [ERR_ARG]: no card".
_HEADING = compiled(
    rf"""(?: ^ | (?<=:\ ) | (?<=\]\ ) )
    (?: [\ \t]*+ {any_of(each.announcement for each in LANGUAGES)} (?P<announced>{_NAME})
      | [\ \t]*+ (?P<named>{_NAME}(?:(?<=Error)|(?<=Exception))|panic)
      | ^(?P<qualified>(?=\w++(?:\\|::|[.\w]*\.[A-Z])){_NAME}) )
    (?: \ \[\w+\] | \ \(\w+\)(?=:) )? (?: :\s | :?$ | \ (?=\(|in\ /) )"""
)


class Thrown(NamedTuple):
    """One exception that a message tells of: its type, its own message and its frames."""

    type: str
    message: str
    frames: Sequence[Frame] = ()  # the innermost first


def thrown_in(text: str, frames: Sequence[Frame]) -> tuple[str, Thrown]:
    """Reads the exception from the text beside some frames, given in their printed order.

    Returns what the text says before the exception, and the exception.
    """
    language = frames[0].record
    text, place = without_place(text, language.places, language.name)
    text, template = without_place(text, language.templates, language.name)
    frames = list(frames[::-1] if language.is_outermost_first else frames)
    if place and (place.function or not _is_among(place, frames)):
        frames.insert(0, place)
    if language.names_what_is_called:
        frames = list(in_their_functions(frames))
    if template:
        frames.insert(1, template)
    before, type_, message = _heading(text, language)
    return before, Thrown(type_, message.strip(), frames)


def named_in(text: str) -> Thrown | None:
    """The first exception that begins a line of a text with no frames."""
    for found in _HEADING.finditer(text):
        if _begins_line(found) and not found["qualified"]:
            return Thrown(_type(found), text[found.end() :].strip())
    return None


def type_in(text: str) -> str:
    """The type of the last exception that a text names, or "" if it names none."""
    names = [found["announced"] or found["named"] for found in _HEADING.finditer(text)]
    return next((name for name in reversed(names) if name), "")


def _heading(text: str, language: Language) -> tuple[str, str, str]:
    """A text split into what stands before an exception's type, that type, and its message."""
    for pattern in language.headings:
        if found := compiled(pattern).search(text):
            message = (found.groupdict().get("message") or "") + text[found.end() :]
            return text[: found.start()], found["type"], message
    every = [] if language.ends_with_exception else list(_HEADING.finditer(text))
    if not every:
        return "", "", text
    # One that begins a line is surer than one that a logger's message quotes.
    found = next(filter(_begins_line, every), every[0])
    return text[: found.start()], _type(found), text[found.end() :]


def _type(heading: re.Match[str]) -> str:
    """The exception's type in a match of _HEADING."""
    return heading["announced"] or heading["named"] or heading["qualified"]


def _begins_line(found: re.Match[str]) -> bool:
    return not found.start() or found.string[found.start() - 1] == "\n"


def _is_among(place: Frame, frames: Sequence[Frame]) -> bool:
    """Whether one of the frames is at the same file and line as `place`."""
    same = (each for each in frames if each.line == place.line)
    if place.record.names_what_is_called:  # then one with a function is of a call on that line
        same = (each for each in same if not each.function and each is frames[0])
    return any(each.file_name == place.file_name for each in same)
