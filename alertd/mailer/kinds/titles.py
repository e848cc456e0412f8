"""The one line that names an error: its exception, its message and the application's own place."""

import re
from itertools import takewhile

from alertd.display import clip, one_line
from alertd.levels import Level
from alertd.logs.events import event_of
from alertd.logs.heads import head_of
from alertd.logs.splitting import Ending, Splitter
from alertd.mailer.kinds.messages import message_of
from alertd.text.traces.frames import Frame
from alertd.text.traces.parsing import parse, whole_lines

LONGEST = 200
_WITH_PLACE = 135  # characters, so that a subject has room for all of it
# The place, which a title says more briefly, and what PDO puts before the server's own words.
_NEEDLESS = re.compile(r" in /\S+:\d+$|\.$|^SQLSTATE\[\w+\]: [^:]{1,60}: (?=\d+ )")
# What compilers make of a lambda or an async method, around the name of the method that it is in.
_COMPILED = re.compile(r"(?:<>c\w*\.)?<(\w+)>[bd]__\w+(?:\.MoveNext)?|lambda\$(\w+)\$\d+")
# How Symfony's console, and so artisan, prints an exception.
_CONSOLE_BOX = re.compile(r"(?m)^In (\S+) line (\d+):\s+(\S.*\S) *(?:\n .*)*")
_PHP_PLACE = re.compile(r" in \S*/([^/\s]+) on line (\d+)$")


def title_of(text: str) -> str:
    """The text has been masked, as a whole, since its parts alone may not show what they are."""
    if not (trace := parse(whole_lines(text))):
        line = _PHP_PLACE.sub(r" (\1:\2)", _first_line(_without_prefix(text)))
        return clip(line, LONGEST) or "(no message)"
    thrown = trace.thrown[0]
    message = _NEEDLESS.sub("", _first_line(_without_prefix(thrown.message)))
    what = ": ".join(filter(None, (_short_type(thrown.type), message)))
    place = (
        clip(one_line(_place(own)), _WITH_PLACE // 2) if (own := _own_place(trace.frames)) else ""
    )
    what = clip(what, _WITH_PLACE - len(place) if place else LONGEST)
    return f"{what} {place}".strip() or "(no message)"


def cause_in(output: str) -> str:
    """Why a program has ended, by its masked output: its last trace or error, or its last line."""
    data = _CONSOLE_BOX.sub(r"\3 (\1:\2)", output).encode(errors="replace")
    entries = Splitter(Level.DEBUG).split(data, 0, Ending.FINAL, len(data)).entries
    errors = [e for e in entries[-5:] if (e.head.level or 0) >= Level.ERROR or parse(e.text)]
    last = [e for e in entries[-1:] if (e.head.level or Level.ERROR) >= Level.WARNING]
    telling = errors or last
    return title_of(message_of(event_of(*telling[-1])[0])) if telling else ""


def _first_line(text: str) -> str:
    return one_line(text.lstrip().partition("\n")[0])


def _without_prefix(text: str) -> str:
    first, newline, rest = text.partition("\n")
    head = head_of(first)
    return head.message + newline + rest if head.is_timed and head.level and head.message else text


def _own_place(frames: list[Frame]) -> Frame | None:
    """The innermost. A built-in function is given the place that calls it, and is passed over."""
    own = [frame for frame in frames if frame.is_own]
    return [own[0], *takewhile(lambda f: f.line and f[:2] == own[0][:2], own)][-1] if own else None


def _short_type(name: str) -> str:
    """Without its module, but with the class that it is nested in, as in Order.DoesNotExist."""
    *outer, last = name.rpartition("\\")[2].split(".")
    is_nested = outer and outer[0].islower() and outer[-1][:1].isupper()
    return f"{outer[-1]}.{last}" if is_nested else last


def _place(frame: Frame) -> str:
    file = re.split(r"[/\\]", frame.file)[-1]
    where = f"{file}:{frame.line}" if frame.line else ""
    function = re.sub(r"\{closure.*", "{closure}", _COMPILED.sub(r"\1\2", frame.function))
    function = ".".join(re.split(r"[/\\]", function)[-1].split(".")[-2:])
    is_generated = re.search(r"\d{6}", function)  # as for a template
    if is_generated or function in ("", "{main}", "<module>", "<main>", "Object.<anonymous>"):
        return f"in {where or file}"
    return f"in {function} ({where})" if where else f"in {function}"
