"""Lines that are records of named fields: JSON and logfmt.

They are read by pattern, so that one which is cut short still has its level.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from alertd.levels import Level, recognise

_LEVELS = {"level", "level_name", "levelname", "loglevel", "log_level", "log.level", "lvl", "@l"}
_LEVELS |= {"severity", "@level", "levelno", "severity_text", "severitytext", "error_severity"}
_TIMES = {"time", "timestamp", "ts", "t", "datetime", "asctime", "@timestamp", "@t"}
_PINO = {10: Level.DEBUG, 20: Level.DEBUG, 30: Level.INFO, 40: Level.WARNING, 50: Level.ERROR}

_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_NESTED = "(?!)"
for _ in range(6):
    _NESTED = rf'[{{\[](?:[^"{{}}\[\]\n]++|{_STRING}|{_NESTED})*+[}}\]]'
_JSON_VALUE = rf"(?:{_STRING}|[\w.+-]++|{_NESTED})"
_LOGFMT_VALUE = rf"(?:{_STRING}|[^ \n]*+)"
_JSON = re.compile(rf'[{{,] ?"([^"\\\n]*+)" ?: ?({_JSON_VALUE})')
_LOGFMT = re.compile(rf" *+([\w.@-]++)=({_LOGFMT_VALUE})")
_NESTED_LEVEL = re.compile(r'"level": ?(?:\{[^{}]{0,100}?"name": ?)?"(\w+)"')
_BEGINNING = re.compile(r'\{ ?"|[\w.@-]{1,40}=')


class Record(NamedTuple):
    time: str | None
    level: Level | None
    message: str  # JSON, whose words are found like those of a table's column


def record_of(line: str) -> Record | None:
    if not _BEGINNING.match(line):
        return None
    fields: dict[str, str] = {}
    for field in _fields(line):  # a logger writes its own first, and may repeat a name
        fields.setdefault(field[1].lower(), field[2])
    time = next((value.strip('"') for name, value in fields.items() if name in _TIMES), None)
    level = _level(fields)
    if line[0] == "{":
        return Record(time, level, line) if fields else None
    if not (level or (time and "msg" in fields)):
        return None
    if fields.keys() & {"msg", "message"}:
        line = json.dumps({name: _unquoted(value) for name, value in fields.items()})
    return Record(time, level, line)


def pattern_for(line: str) -> str:
    """For the start of the records that have this one's fields, as far as its level. Or empty."""
    parts, length = [], 0
    for field in _fields(line):
        value = _JSON_VALUE if line[0] == "{" else _LOGFMT_VALUE
        parts.append(re.escape(line[field.start() : field.start(2)]))
        if field[1].lower() in _LEVELS:
            parts.append(re.escape(field[2]) + r"(?![\w.])")
            length = len(parts)
        else:
            parts.append(value)
    return "".join(parts[:length])


def _fields(line: str) -> Iterator[re.Match[str]]:
    pattern, end = _JSON if line[0] == "{" else _LOGFMT, 0
    while field := pattern.match(line, end):
        yield field
        end = field.end()


def _level(fields: dict[str, str]) -> Level | None:
    """A name counts before a number, since the same number means different things."""
    written = {name: value.strip('"') for name, value in fields.items() if name in _LEVELS}
    for name in fields.keys() & {"log", "record"}:  # Elastic's and loguru's
        if nested := _NESTED_LEVEL.search(fields[name]):
            written[name] = nested[1]
    for name, value in sorted(written.items(), key=lambda each: each[1].isdigit()):
        if not (value.isascii() and value.isdigit() and len(value) < 4):
            level = Level.INFO if value == "LOG" else recognise(value.partition("+")[0], None)
        elif name == "levelno" or int(value) >= 100:
            level = recognise(value, None)
        elif int(value) >= 10:
            level = _PINO.get(int(value) // 10 * 10, Level.CRITICAL)
        else:
            level = None  # syslog and Serilog count in opposite directions
        if level:
            return level
    return Level.INFO if "@t" in fields and not written else None  # which Serilog leaves out


def _unquoted(value: str) -> str:
    with suppress(ValueError):
        if value.startswith('"'):
            return str(json.loads(value, strict=False))
    return value
