"""The general reading of a first line, for logs of no format that alertd knows by name.

Most are a time, a few fields and a level, in some order. Fields such as a pid, a thread or a
request's id are left out of the message, so that they do not split a kind.
"""

import json
import re

from alertd.levels import NAMES, Level
from alertd.text.formats.format import NEVER, Format, Sample, Wording
from alertd.text.head import Head
from alertd.text.json_messages import words_of
from alertd.text.times import TIME

_CONTEXT = re.compile(r'[ \t]\{ ?"')


def _with_error_of_context(text: str, level: Level | None) -> Wording:
    """A message in which JSON at the end of the first line is replaced by the error in it."""
    first, newline, rest = text.partition("\n")
    if not (first.rstrip().endswith("}") and (context := _CONTEXT.search(first))):
        return Wording(text, level)
    message = first[: context.start()].rstrip(" :-")
    try:
        error = words_of(json.loads(first[context.start() :]))
    except (ValueError, RecursionError):
        error = ""
    if not error:  # then masking sees to its values, and leaves a validation's messages
        return Wording(text, level)
    if error in message:
        error = message
    elif message not in error:
        error = f"{message}\n{error}" if "\n" in error else f"{message}: {error}"
    return Wording(error + newline + rest, level)


GENERAL = Format(
    name="general",
    samples=(
        Sample("2026-03-09 07:30:05,123 - shop - ERROR - No price", "error", "No price"),
        Sample("07:30:05.123 [main] INFO  c.e.Shop - Started", "info", "Started"),
        Sample("    2026/03/09 07:30:05 [ERR] No leader", "error", "No leader"),
        Sample("shop.pay WARNING 2026-03-09 07:30:05,123 Slow", "warning", "Slow"),
        Sample("WARNING:shop.pay:Slow", "warning", "Slow"),
        Sample("2026/03/09 07:30:05 listening", None, "listening"),
        Sample('ERROR\tNo pay\t{"user": "ann", "error": "timeout"}', "error", "No pay: timeout"),
    ),
    prefix=NEVER,
    reword=_with_error_of_context,
)

_VAGUE_NAMES = ("log", "note", "system", "config", "success", "http")  # more often a mere word
LEVELS = NAMES | {
    **dict.fromkeys(_VAGUE_NAMES, Level.INFO),
    **dict.fromkeys(("debu", "dbug", "trac", "trc", "trce", "silly"), Level.DEBUG),
    **dict.fromkeys(("erro", "eror", "fail"), Level.ERROR),
    **dict.fromkeys(("fata", "pani", "dpanic"), Level.CRITICAL),
}

_DOTTED = str.maketrans("İıſ", "iis")  # which a pattern that ignores case takes for these
_NAME = f"(?:{'|'.join(sorted(LEVELS.keys() - {'http'}, key=len, reverse=True))})"
_CAPITALS = _NAME.upper()
_VAGUE = f"(?i:{'|'.join(_VAGUE_NAMES)})"
_BRACKETS = r"\[[^\[\]\n]{0,200}+\]"
_GAP = r"[\s|:,\]-]"
# A pid, a thread or an id. It is atomic, since a word could be matched once for each of its digits.
_FIELD = rf"(?>{_BRACKETS}|\([^()\n]{{0,100}}+\)|[^\s\[|\d@=]*+[\d@=][^\s\[|]*+)"
_WORD = r"[A-Za-z_][\w.$\\/]{0,100}+(?:-\w{1,50}+){0,3}+"  # a logger's name
# After a logger's name: a module or a thread. Unlike prose, it is set apart or is no plain word.
_NEXT_WORD = rf"(?:(?<=[|-]\ ){_WORD}|(?=\w*?[A-Z._]){_WORD}){_GAP}++"
# A vague name is no level in the middle of prose, or before one that is not vague.
_NO_MERE_WORD = (
    rf"(?!{_VAGUE}\ \w|\[?{_VAGUE}{_GAP}++"
    rf"(?:{_BRACKETS}\ |[a-z]++\ ){{0,2}}(?:{_CAPITALS}\b|\[{_NAME}\]))"
)

_INDENTED = re.compile(r" {1,8}(?=\[?\d{4}[-/]\d\d[-/])")
# A time at the start of a line, or after one field: "[web-1] 2026-03-09 07:30:05"
_TIME_FIRST = re.compile(
    rf"""(?x) (?:(?!\[\ ?(?i:{_NAME})\ *\]){_BRACKETS}\ [\d\ -]*?)??
    [\[<]?(?P<time>{TIME})[\]>]?"""
)
# The level after a time: " [main] shop.pay ERROR"
_LEVEL_AFTER_TIME = re.compile(
    rf"""(?x) (?:{_GAP}*+{_FIELD}){{0,6}}? {_GAP}*+
    (?: (?P<logger>{_WORD}){_GAP}++ (?:{_FIELD}{_GAP}*+|{_NEXT_WORD}){{0,3}}? )??
    {_NO_MERE_WORD}
    (?: (?:[\w.\\/-]{{0,60}}\.|\*)? (?P<bare>{_CAPITALS})\d?(?:/[\w-]+|\*)?(?![\w.=-])  # ERROR
      | (?: [\[<(]\ ?(?:\w*:|[\w\ -]{{1,40}}/)?(?P<enclosed>(?i:{_NAME}))\d?\ *+[\]>)]  # [error]
          | (?!{_VAGUE})(?P<small>(?i:{_NAME}))                                       # error:
            (?=:\s|\t|\ \ |\ [|-]\ |\ [A-Z\[]|\|)(?(logger)(?=\ [|-]\ |\t)) )
        (?!{_GAP}*+\[?{_CAPITALS}\b[\]:\ ]) )  # or that was a logger of this name
    """
)
# A level before any time: "ERROR:shop:", "[error] 2026-03-09 07:30:05"
_LEVEL_FIRST = re.compile(
    rf"""(?x) (?:{_BRACKETS}\ ?|\d+\ ++|{_WORD}\ (?:[|-]\ |(?={_CAPITALS}\ ++\d{{4}}-))){{0,3}}?
    {_NO_MERE_WORD}
    (?: (?P<bare>{_CAPITALS})(?: :(?P<logger>[\w.]+): | (?=[:\[\s|]) )
      | [\[*]\ ?(?P<enclosed>(?i:{_NAME}))(?:\ *+[\]*]|/[\w-]++\]|(?=\ [\w:]++\]))
      | (?!{_VAGUE}|panic|fail)(?P<small>{_NAME}|Warning|Notice|Info|Debug)(?=:\ ) )
    (?:{_GAP}*+(?:{_BRACKETS}\ )??\[?(?P<time>{TIME})\]?)?"""
)
# What is in the brackets of "[pid 7]", "[4711]" or "[9f1c-4e2a]", unlike "[503]" or "[OAuth2]".
_ID = r"""(?: (?:pid|tid|client|remote)\ [^\]\n]{1,100}+ | (?![45]\d\d\])[\d.:\#-]++ | main
    | (?![A-Z]+-\d+\])(?=[\w.:=-]*?(?:\d|[a-z][A-Z]{2}))(?=[^\]]{8}|\w*-)[\w.:=-]{1,100}+ )"""
# The fields between the level and the message: " [4711] shop.pay - "
_LATER_FIELDS = re.compile(
    rf"""(?x) (?: [\s|:\]]++ | -++(?=\s) | \d++(?=\ +---|\ \d++\ )
      | \[\ *+{_ID}\] | \((?:[\w\ -]{{1,40}}[-_]\d++|\d++(?:\ on\ \S++)?|MainThread)\) | <[\d.]++>
      | {_BRACKETS}(?=\ (?:{_BRACKETS}\ )?\w++\.[\w.$]++(?:\ ++[:-]|:)\ )        # a thread
      | (?P<logger> \w++(?:[.:/][\w$<>]++)++(?<!Error)(?<!Exception)(?=\ ++(?:--?|:)\ |[\t|])
          | \w++(?:::\w++)++(?<=[a-z])(?<!Error)(?<!Exception)(?=\])
          | [a-z_]++(?:\.[a-z_]++)++(?=\ [A-Z"])
          | [a-z]++(?:\.[a-z]\w*+)++\.[A-Z][\w$]*+(?<!Error)(?<!Exception)(?=:?\ )
          | (?<=\[)[a-z]++(?:\.[\w$]++)++(?=\ *+\]) )
      | \[(?=[a-z]++(?:\.[\w$]++)++\ *+\]) )*+"""
)


def head_of(line: str) -> Head | None:
    """A line's time, level and logger, or None if it begins with neither a time nor a level."""
    if indent := _INDENTED.match(line):  # which is more of an entry, unless it has a level too
        head = head_of(line[indent.end() :])
        return head._replace(level_at=None) if head and head.level else None
    if timed := _TIME_FIRST.match(line):
        if found := _LEVEL_AFTER_TIME.match(line, timed.end()):
            return _with_level(line, found, timed)
        message = line[_later_fields(line, timed.end()).end() :]
        return Head(GENERAL, message, None, timed["time"], time_at=timed.span("time"))
    found = _LEVEL_FIRST.match(line)
    return _with_level(line, found, found) if found else None


def _with_level(line: str, found: re.Match[str], timed: re.Match[str]) -> Head:
    """A line taken apart, given the matches of its level (`found`) and of its time (`timed`)."""
    if found["bare"]:
        group = "bare"
    elif found["enclosed"]:
        group = "enclosed"
    else:
        group = "small"
    name, fields = found[group].translate(_DOTTED).lower(), _later_fields(line, found.end())
    return Head(
        GENERAL,
        line[fields.end() :],
        LEVELS[name],
        timed["time"],
        logger=fields["logger"] or found["logger"] or "",
        time_at=(0, 0) if timed is found else timed.span("time"),
        level_at=None if name in _VAGUE_NAMES else found.span(group),
    )


def _later_fields(line: str, start: int) -> re.Match[str]:
    """The match of the fields, such as a pid or a logger, between `start` and the message."""
    fields = _LATER_FIELDS.match(line, start)
    assert fields, "it matches nothing too"
    return fields
