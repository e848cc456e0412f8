"""The first line of an entry: its time, its level, and where its message begins.

Most are a time, a few fields and a level, in some order. Fields such as a pid, a thread or a
request's id are left out of the message, so that they do not split a kind.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from alertd.levels import NAMES, SCALES, Level
from alertd.logs import records
from alertd.logs.times import TIME, in_iso

_VAGUE_NAMES = ("log", "note", "system", "config", "success")  # more often a word, or a logger
_LEVELS = NAMES | {
    **dict.fromkeys(_VAGUE_NAMES, Level.INFO),
    **dict.fromkeys(("debu", "trac"), Level.DEBUG),
    **dict.fromkeys(("erro", "fail"), Level.ERROR),
    **dict.fromkeys(("fata", "pani", "dpanic"), Level.CRITICAL),
}
PHP_LEVELS = {
    **dict.fromkeys(("Fatal error", "Parse error"), Level.CRITICAL),
    **dict.fromkeys(("Recoverable fatal error", "Catchable fatal error"), Level.ERROR),
    "Warning": Level.WARNING,
    **dict.fromkeys(("Notice", "Deprecated", "Strict Standards"), Level.NOTICE),
}
_INITIALS = {"I": Level.INFO, "W": Level.WARNING, "E": Level.ERROR, "F": Level.CRITICAL}

_NAME = f"(?:{'|'.join(sorted(_LEVELS, key=len, reverse=True))})"
_CAPITALS = _NAME.upper()
_VAGUE = f"(?i:{'|'.join(_VAGUE_NAMES)})"
_BRACKETS = r"\[[^\[\]\n]{0,200}+\]"
_GAP = r"[\s|:,\]-]"
# Atomic, since there are as many ways to match a word as it has digits, and all end alike.
_FIELD = rf"(?>{_BRACKETS}|\([^()\n]{{0,100}}+\)|[^\s\[|\d@=]*+[\d@=][^\s\[|]*+)"
_WORD = r"[A-Za-z_][\w.$\\/]{0,100}+(?:-\w{1,50}+){0,3}+"
# After a logger's name: a module or a thread. Unlike prose, it is set apart or is no plain word.
_NEXT_WORD = rf"(?:(?<=[|-]\ ){_WORD}|(?=\w*?[A-Z._]){_WORD}){_GAP}++"
# A vague name is no level in the middle of prose, or before one that is not.
_NO_MERE_WORD = (
    rf"(?!{_VAGUE}\ \w|(?!LOG:\ \ )\[?{_VAGUE}{_GAP}++"
    rf"(?:{_BRACKETS}\ |[a-z]++\ ){{0,2}}(?:{_CAPITALS}\b|\[{_NAME}\]))"
)

_TIMED = re.compile(
    rf"""(?x) (?:<(?P<priority>\d{{1,3}})>(?:1\ )? | [DIWEFA],[ ]
      | (?!\[\ ?(?i:{_NAME})\ *\]){_BRACKETS}\ [\d\ -]*?)??
    \[?(?P<time>{TIME})\]?"""
)
_LEVEL = re.compile(
    rf"""(?x) (?:{_GAP}*+{_FIELD}){{0,6}}? {_GAP}*+
    (?: (?P<logger>{_WORD}){_GAP}++ (?:{_FIELD}{_GAP}*+|{_NEXT_WORD}){{0,3}}? )??
    {_NO_MERE_WORD}
    (?: (?:(?P<channel>[\w.\\/-]{{0,60}})\.)? (?P<bare>{_CAPITALS})\d?(?:/[\w-]+)?(?![\w.=-])
      | (?: [\[<(]\ ?(?:\w*:)?(?P<enclosed>(?i:{_NAME}))\d?\ *+[\]>)]
          | (?!{_VAGUE})(?P<small>(?i:{_NAME}))
            (?=:\s|\t|\ \ |\ [|-]\ |\ [A-Z\[])(?(logger)(?=\ [|-]\ |\t)) )
        (?!{_GAP}*+\[?{_CAPITALS}\b[\]:\ ]) )"""  # or it was a logger of that name
)
_UNTIMED = re.compile(
    rf"""(?x) (?:{_BRACKETS}\ ?|\d+\ ++|{_WORD}\ [|-]\ ){{0,3}}? {_NO_MERE_WORD}
    (?: (?P<bare>{_CAPITALS})(?: :(?P<logger>[\w.]+): | (?=[:\[\s]) )
      | \[\ ?(?P<enclosed>(?i:{_NAME}))\ *+\] | (?!{_VAGUE})(?P<small>{_NAME})(?=:\ ) )
    (?:{_GAP}*+\[?(?P<time>{TIME})\]?)?"""
)
_ID = r"""(?: (?:pid|tid|client|remote)\ [^\]\n]{1,100}+ | (?![45]\d\d\])[\d.:\#-]++
    | (?![A-Z]+-\d+\])(?=[\w.:=-]*?(?:\d|[a-z][A-Z]{2}))(?=[^\]]{8}|\w*-)[\w.:=-]{1,100}+ )"""
_MORE_FIELDS = re.compile(  # after the level
    rf"""(?x) (?: [\s|:\]]++ | -++(?=\s) | \d++\#\d++ | \*\d++(?=\ ) | \d++(?=\ +---|\ \d++\ )
      | \[\ *+{_ID}\] | \([\w\ -]{{1,40}}-\d++\)
      | {_BRACKETS}(?=\ (?:{_BRACKETS}\ )?\w++\.[\w.$]++\ ++[:-]\ )
      | (?P<logger>\w++(?:[.:/][\w$<>]++)++)(?<!Error)(?<!Exception)(?:\ ++(?:--?|:)\ |\t) )*+"""
)
_SYSLOG = re.compile(
    r" [\w.-]+ (?:\w+\.(?P<level>[a-z]+) )?(?P<program>[\w./@()-]+)(?:\[\d+\])?: ?"
)
_SYSLOG_5424 = re.compile(r" \S+ (?P<program>\S+) \S+ \S+ (?:-|(?:\[[^\]]*\])+) ?")
_SYSLOG_TIME = re.compile(r"[A-Z][a-z]{2} [ \d]\d \d|[\d-]{10}T")
_POSTGRES = re.compile(
    r".{0,200}?\b(?:(?P<level>LOG|INFO|NOTICE|WARNING|ERROR|FATAL|PANIC|DEBUG)\d?:  "
    r"|(?=(?:DETAIL|HINT|QUERY|CONTEXT|STATEMENT|LOCATION):  ))"
)
PHP = re.compile(rf" ?(?P<php>PHP )?(?P<level>{'|'.join(PHP_LEVELS)}): ")
_OF_MOD_PHP = re.compile(r"\[php\d?:notice\]\Z")
_GLOG = re.compile(r"([IWEF])\d{4} [\d:.]+ +\d+ \S+\] ")
_REQUEST = re.compile(
    rf"""(?x) (?:\S+\ ){{0,4}} \[(?P<time>{TIME})\]\ (?P<request>"(?:[^"\\]|\\.)*+"
    \ (?P<status>\d{{3}}))\s"""
)
_JAVA_BANNER = re.compile(r"(?<=[AP]M) [\w.$]+ [\w$<>]+$")  # the level is on the next line
_VARYING = re.compile(
    r'(?P<text>"(?:[^"\\]|\\.)*")|(?P<id>\b[0-9a-f]*\d[0-9a-f]*\b)|(?P<word>\w*\d\w*)|.'
)
_PATTERNS = {"text": r'"[^"\\\n]*+"', "id": "[0-9a-f]++", "word": r"[A-Za-z_]*+\d\w*+"}


class Head(NamedTuple):
    message: str
    level: Level | None = None
    time: str | None = None  # for `times.to_time`
    logger: str = ""
    has_prefix: bool = True  # as every first line of its log has, so a line without is no first
    is_timed: bool = False
    is_record: bool = False  # whole in one line
    has_context: bool = False  # after its message, as Monolog writes it
    # Where in the line the time is, and the level, if no later part can change that.
    time_at: tuple[int, int] = (0, 0)
    level_at: tuple[int, int] | None = None


@lru_cache(maxsize=2)  # a line is read to see whether it ends an entry, and again as the next
def head_of(line: str, *, is_inner: bool = False) -> Head:
    """An inner line is what syslog has put its own prefix before."""
    if timed := _TIMED.match(line):
        return _after_time(line, timed, is_inner)
    if record := records.record_of(line):
        return Head(record.message, record.level, record.time, is_record=True)
    if php := PHP.match(line):
        level = PHP_LEVELS[php["level"]]
        return Head(line, level, has_prefix=bool(php["php"]), level_at=php.span("level"))
    if found := _UNTIMED.match(line):
        head = _with_level(line, found)._replace(has_prefix=not found["small"])
        return head._replace(time=in_iso(found["time"]), is_timed=True) if found["time"] else head
    if glog := _GLOG.match(line):
        return Head(line[glog.end() :], _INITIALS[glog[1]], is_timed=True)
    if request := _REQUEST.match(line):
        return _of_request(request)
    return Head(line, has_prefix=False)


def pattern_for(line: str, head: Head) -> str:
    """For the start of lines that are sure to have the same level. Empty if there is none."""
    if head.is_record:
        return records.pattern_for(line) if records.record_of(line) else ""
    if not (head.level_at and head.has_prefix):
        return ""
    (time, after_time), (level, after_level) = head.time_at, head.level_at
    parts = (line[:time], line[after_time:level])
    before, between = (
        _VARYING.sub(lambda m: _PATTERNS.get(m.lastgroup or "") or re.escape(m[0]), part)
        for part in parts
    )
    clock = f".{{{after_time - time}}}" if after_time else ""
    pattern = before + clock + between + re.escape(line[level : after_level + 1])
    return pattern if line[level:after_level].isupper() else rf"{pattern}(?!{_GAP}*+\[?[A-Z]{{3}})"


def _after_time(line: str, timed: re.Match[str], is_inner: bool) -> Head:
    start, written = timed.end(), timed["time"]
    level = SCALES["syslog"][int(timed["priority"]) % 8] if timed["priority"] else None
    syslog = _SYSLOG.match(line, start) if _SYSLOG_TIME.match(written) else None
    found = _LEVEL.match(line, start)
    if found and not (syslog and found.end() > syslog.start("program")):
        head = _with_level(line, found)
    elif record := records.record_of(line[start:].lstrip(" :|-")):
        return Head(record.message, record.level, in_iso(written), is_record=True)
    elif not is_inner and (
        syslog := syslog or (_SYSLOG_5424.match(line, start) if level else None)
    ):
        text = line[syslog.end() :].replace("#012", "\n").replace("#011", "\t")
        inner = head_of(text, is_inner=True)
        level = inner.level or level or NAMES.get(syslog.groupdict().get("level") or "")
        head = Head(inner.message, level, logger=syslog["program"], has_context=inner.has_context)
    elif php := PHP.match(line, start):
        level = PHP_LEVELS[php["level"]]
        head = Head(line[start:].lstrip(), level, level_at=php.span("level"))
    elif postgres := _POSTGRES.match(line, start):
        head = Head(line[postgres.end() :], _LEVELS.get((postgres["level"] or "").lower()))
    elif request := _REQUEST.match(line):
        return _of_request(request)
    else:
        level = Level.DEBUG if _JAVA_BANNER.match(line, start) else level
        head = Head(line[_skip_fields(line, start).end() :], level)
    return Head(
        head.message, head.level, in_iso(written), head.logger, True, True, False,
        head.has_context, timed.span("time"), head.level_at,
    )  # fmt: skip


def _with_level(line: str, found: re.Match[str]) -> Head:
    group = "bare" if found["bare"] else "enclosed" if found["enclosed"] else "small"
    fields = _skip_fields(line, found.end())
    logger = fields["logger"] or found["logger"] or ""
    name, message = found[group].lower(), line[fields.end() :]
    if _OF_MOD_PHP.search(line, 0, found.end()):  # its level for whatever error_log() is given
        return Head(message, PHP_LEVELS[php["level"]] if (php := PHP.match(message)) else None)
    has_context = found.re is _LEVEL and found["channel"] is not None
    if has_context and line.startswith(":  {", found.end()):  # an empty message, and its context
        message = f" {message}"
    is_sure = name not in _VAGUE_NAMES or line.startswith(":  ", found.end())
    level_at = found.span(group) if is_sure else None
    return Head(message, _LEVELS[name], None, logger, has_context=has_context, level_at=level_at)


def _skip_fields(line: str, start: int) -> re.Match[str]:
    fields = _MORE_FIELDS.match(line, start)
    assert fields, "it matches nothing too"
    return fields


def _of_request(request: re.Match[str]) -> Head:
    """A line of an access log."""
    return Head(
        request["request"],
        Level.ERROR if request["status"].startswith("5") else Level.INFO,
        in_iso(request["time"]),
        is_timed=True,
        time_at=request.span("time"),
        level_at=request.span("status"),
    )
