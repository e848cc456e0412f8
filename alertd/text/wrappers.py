"""What collectors and supervisors put around each line of a program's log."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from alertd.levels import NAMES, SCALES, Level
from alertd.text.formats.format import CLOCK, ISO_TIME
from alertd.text.formats.web_servers import APACHE_FIELDS, APACHE_TIME
from alertd.text.patterns import first_of, number_in

_DEEPEST = 3  # wrappers around one line


@dataclass(frozen=True, eq=False, kw_only=True)
class Wrapper:
    """What one collector or supervisor, such as Docker or syslog, puts around each line.

    What is inside it is read as a log.
    """

    name: str
    samples: tuple[str, ...]  # each has "  inside" in it, with its indentation
    # Verbose. Its groups are optional: `text`, where that is not the rest of the line; `time`;
    # `stream`, where several are mixed; `logger`; `level` or syslog's `priority`; and `part`,
    # if the text goes on in the stream's next line.
    pattern: str
    decode: Callable[[str], str] = str
    is_output: bool = False  # it holds all that a program prints, and not only its errors

    @cached_property
    def match(self) -> Callable[[str], re.Match[str] | None]:
        return re.compile(self.pattern, re.VERBOSE).match


class Inside(NamedTuple):
    """A line's text without its wrappers, and the time, level and so on that they gave it."""

    text: str
    wrappers: tuple[Wrapper, ...] = ()
    stream: str = ""
    time: str | None = None
    logger: str = ""
    level: Level | None = None
    is_part: bool = False


def _from_json(escaped: str) -> str:
    try:
        return str(json.loads(f'"{escaped}"', strict=False))
    except ValueError:
        return escaped


def _from_syslog(text: str) -> str:
    """A text with syslog's escapes, such as #012 for a line break, turned back."""
    return text.replace("#012", "\n").replace("#011", "\t").replace("#033", "\x1b")


_AT = "2026-03-09T07:30:05"
_NO_LEVEL = rf"(?!(?i:{'|'.join(NAMES)})\b)"
_TAG = r"\[[^\]\n]{1,100}+\](?:\ |$)"
_REQUEST_ID = r"\[(?:[0-9a-f]{8}(?:-?[0-9a-f]{4}){4}[0-9a-f]{8}|ActiveJob)\](?:\ |$)"

WRAPPERS = (
    Wrapper(
        name="docker",
        samples=(f'{{"log":"  inside\\n","stream":"stdout","time":"{_AT}.1Z"}}',),
        pattern=r"""\{"log":\ ?"(?P<text>(?:[^"\\]++|\\(?!n")[^\n])*+)(?:\\n|(?P<part>))",
            \ ?"stream":\ ?"(?P<stream>\w++)",.*?"time":\ ?"(?P<time>[^"]++)" """,
        decode=_from_json,
        is_output=True,
    ),
    Wrapper(
        name="cri",
        samples=(f"{_AT}.123456789Z stderr F   inside",),
        pattern=rf"(?P<time>{ISO_TIME})\ (?P<stream>std(?:out|err))\ (?:F|(?P<part>P))(?:\ |$)",
        is_output=True,
    ),
    Wrapper(
        name="syslog",
        samples=(
            "Mar  9 07:30:05 web1 shop[7]:   inside",
            f"{_AT}.123456+00:00 web1 user.info shop:   inside",
        ),
        pattern=rf"""(?:<(?P<priority>\d{{1,3}})>)?
            (?P<time>[A-Z][a-z]{{2}}\ [\ \d]\d\ {CLOCK}|(?=.{{10}}T){ISO_TIME})
            \ {_NO_LEVEL}[\w.-]++\ (?:\w++\.(?P<level>[a-z]++)\ )?
            {_NO_LEVEL}(?P<stream>(?P<logger>[\w./@()-]++)(?:\[\d++\])?):(?:\ |$)""",
        decode=_from_syslog,
        is_output=True,
    ),
    Wrapper(
        name="syslog-5424",
        samples=(f"<14>1 {_AT}Z web1 shop 12 - -   inside",),
        pattern=rf"""<(?P<priority>\d{{1,3}})>1\ (?P<time>{ISO_TIME})\ \S++
            \ (?P<stream>(?P<logger>\S++)\ \S++)\ \S++\ (?:-|(?:\[[^\]]*+\])++)\ ?""",
        decode=_from_syslog,
        is_output=True,
    ),
    Wrapper(
        name="pm2",
        samples=(f"{_AT}:   inside", "2026-03-09 07:30 +01:00:   inside"),
        pattern=r"""(?P<time>\d{4}-\d\d-\d\d[T\ ]\d\d:\d\d(?::\d\d(?:\.\d++)?)?+
            (?:\ [-+]\d\d:\d\d)?+):(?:\ |$)""",
    ),
    Wrapper(
        name="compose",  # and pm2's, Foreman's and Heroku's view of several programs
        samples=(
            "web-1  |   inside",
            "0|shop  |   inside",
            "07:30:05 web.1  |   inside",
            f"{_AT}.123456+00:00 app[web.1]:   inside",
        ),
        pattern=rf"""(?:{CLOCK}\ |(?P<time>{ISO_TIME})\ (?=\w++\[))?
            (?P<stream> (?P<logger>[a-z][\w.-]{{0,60}})[-_.]\d{{1,3}}\ ++\|
                | \d{{1,3}}\|[\w.-]{{1,60}}+\ *+\|
                | (?:app|heroku)\[[\w.-]++\]: ) (?:\ |$)""",
        is_output=True,
    ),
    Wrapper(
        name="php-fpm",
        samples=(
            '[09-Mar-2026 07:30:05] WARNING: [pool www] child 6 said into stderr: "  inside"',
        ),
        pattern=r"""\[(?P<time>[^\]\n]{20,27}+)\]\ WARNING:\ \[pool\ [^\]\n]++\]
            \ child\ (?P<stream>\d++\ said\ into\ std(?:out|err)):
            \ "(?P<text>.*)"(?:,\ pipe\ is\ closed)?\s*$""",
    ),
    Wrapper(
        name="php-fpm-message",
        samples=("NOTICE: PHP message:   inside",),
        pattern=r"NOTICE:\ PHP\ message:\ ",
    ),
    Wrapper(
        name="passenger",
        samples=("App 1234 output:   inside",),
        pattern=r"App\ (?P<stream>\d++\ (?:output|stdout|stderr)):(?:\ |$)",
        is_output=True,
    ),
    Wrapper(
        name="mod-wsgi",
        samples=("[Mon Mar 09 07:30:05.123456 2026] [wsgi:error] [pid 2] [remote ::1:5]   inside",),
        pattern=rf"{APACHE_TIME}\[wsgi:error\]{APACHE_FIELDS.replace('<writer>', '<stream>')}",
    ),
    Wrapper(
        name="progress-bar",
        samples=("\r 10%|#  | 1/10 [00:01<00:09]\r 20%|## | 2/10 [00:01<00:04,  1.9it/s]  inside",),
        pattern=r"(?:(?:\r[^\r|]{0,80}|\ *+\d++%)(?<=%)\|[^\r\[]*+\[[^\r\]]*+\])++",
    ),
    Wrapper(
        name="rails-tags",
        samples=(
            "[3f6c1b0e-5a7d-4c11-9e52-0a1b2c3d4e5f]   inside",
            "[ActiveJob] [PayJob] [3f6c1b0e-5a7d-4c11-9e52-0a1b2c3d4e5f]   inside",
        ),
        # A tag in capitals is another logger's level.
        pattern=rf"(?:{_TAG}){{0,3}}?{_REQUEST_ID}(?:(?!\[[A-Z]++\]){_TAG})*+",
    ),
)


_ANY = first_of(wrapper.pattern for wrapper in WRAPPERS)


def unwrap(line: str) -> Inside | None:
    """What is inside a line's wrappers, or None if it has none."""
    inside = None
    for _ in range(_DEEPEST):
        if not (which := _ANY.match(line)):
            break
        wrapper = WRAPPERS[number_in(which)]
        found = wrapper.match(line)
        assert found
        inside = _within(inside or Inside(line), wrapper, found)
        line = inside.text
    return inside


def inside_of(line: str) -> Inside:
    """What is inside a line's wrappers, or the line itself if it has none."""
    return unwrap(line) or Inside(line)


def _within(outer: Inside, wrapper: Wrapper, found: re.Match[str]) -> Inside:
    """What is inside one more wrapper, given its match `found` on the text of `outer`."""
    parts = found.groupdict()
    level = NAMES.get(parts.get("level") or "")
    if priority := parts.get("priority"):
        level = SCALES["syslog"][int(priority) % 8]
    return Inside(
        text=wrapper.decode(parts.get("text", outer.text[found.end() :])),
        wrappers=(*outer.wrappers, wrapper),
        stream=outer.stream + (parts.get("stream") or ""),
        time=parts.get("time") or outer.time,
        logger=parts.get("logger") or outer.logger,
        level=level or outer.level,
        is_part=outer.is_part or parts.get("part") is not None,
    )
