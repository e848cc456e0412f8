"""Which lines continue an entry."""

import re

from alertd.display import clip_middle
from alertd.levels import Level
from alertd.logs.heads import Head, head_of

LONGEST = 32_000  # characters of an entry, whose middle is left out beyond that

_TRACEBACK = "Traceback (most recent call last)"
_BEGINS_TRACEBACK = (_TRACEBACK, f"  + Exception Group {_TRACEBACK}")
_CHAINED = ("During handling of the above", "The above exception was")
_CONTINUATION = re.compile(
    r"""\s | $ | \#\d+\  | Stack\ trace: | PHP\ (Stack\ trace:|\s*\d+\.\ ) | Next\ \S+:\s
    | \[stacktrace\] | \[previous\ exception\] | Caused\ by:\  | goroutine\ \d+\ \[
    | created\ by\s | note:\s | \[signal\ SIG | ["}\])]+[,;]?(\ \[\]|\ \{.*)?\s*$ | Node\.js\ v
    | (DETAIL|HINT|QUERY|CONTEXT|STATEMENT|LOCATION|LINE\ \d+):\s""",
    re.VERBOSE,
)
_GO_FRAME = re.compile(r"\S+\(.*\)$|exit status \d")
_NODE_EXCERPT = re.compile(r"\S+\.[cm]?[jt]s:\d+(\n.*(\n *\^+)?)?\s*")  # before the error itself
# What a program prints as it dies, past its logger.
_CRASH = re.compile(
    r"panic: |[Ff]atal error: |Exception in thread |Unhandled [Ee]xception|Segmentation fault"
    r"|Killed$|thread '.*' panicked|\S+\.[cm]?[jt]s:\d+$|\S+\.rb:\d+:in .* \([\w:]+\)$"
)
_ALARMING = re.compile(
    r""".{0,200}? (?: (?:Error|Exception)\b | (?i:\b(?:error|exception|fatal|failed|cannot|unable
    |could\ not|denied|refused|timed\ out|not\ found|no\ such|killed|segmentation\ fault)\b) )""",
    re.VERBOSE,
)
_LOGGED_EXCEPTION = re.compile(r"[\w$]+\.[\w.$]+Exception\b")  # as Java adds one to any entry
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|^\ufeff|(?<!\r)\r++$", re.MULTILINE)


def plain(text: str) -> str:
    """Without colours, a byte order mark and carriage returns."""
    is_plain = "\x1b" not in text and "\r" not in text and not text.startswith("\ufeff")
    return text if is_plain else _ESCAPES.sub("", text)


def extended(text: str, more: str) -> str:
    return clip_middle(f"{text}\n{more}", LONGEST)


def continuation(head: Head, text: str, line: str, *, is_late: bool) -> str | None:
    """What the line adds to an entry, or None if it begins the next.

    `text` is the entry so far. A line that `is_late` was not written together with it.
    """
    own = head_of(line)
    if own.is_timed:  # some logs put their prefix before every line
        more = _indent(line, own, text, head) + own.message
        is_more = head.is_timed and own.logger == head.logger and _may_go_on(head, text, own)
        return more if is_more and _has_its_form(head, text, more, is_late) else None
    if head.is_record:
        return None if line.strip() else ""
    if _has_its_form(head, text, line, is_late):
        return line
    if own.has_prefix or not head.has_prefix or line.startswith(_BEGINS_TRACEBACK):
        return None
    # It is more of a message, unless the program has printed it past its logger.
    is_plainly_logged = head.has_context or _LOGGED_EXCEPTION.match(line)
    is_in_doubt = is_late or (_is_calm(head) and not is_plainly_logged)
    is_apart = _CRASH.match(line) or (is_in_doubt and _ALARMING.match(line))
    return None if is_apart else line


def _may_go_on(head: Head, text: str, own: Head) -> bool:
    """Apache gives its level to each line of a trace, which is written within a second."""
    if not own.level:
        return True
    is_together = own.level == head.level and (own.time or "")[:19] == (head.time or "")[:19]
    return is_together and not own.has_context and bool(own.message or _TRACEBACK in text)


def _indent(line: str, own: Head, text: str, head: Head) -> str:
    """The spaces before its message, beyond those before the first line's."""
    prefixes = line.removesuffix(own.message), text.partition("\n")[0].removesuffix(head.message)
    spaces, usual = (len(prefix) - len(prefix.rstrip()) for prefix in prefixes)
    return " " * (spaces - usual) if head.message else ""


def _has_its_form(head: Head, text: str, line: str, is_late: bool) -> bool:
    last = text.rstrip().rpartition("\n")[2]
    if line.startswith(_BEGINS_TRACEBACK):  # after the line that logs it, or one that chains it
        return last.startswith(_CHAINED) or not (_TRACEBACK in text or is_late or _is_calm(head))
    if _CONTINUATION.match(line):
        return True
    if _TRACEBACK in text:  # the line after the last frame names the exception
        return line.startswith(_CHAINED) or (last.startswith("  ") and not _has_ended(text))
    if "\ngoroutine " in text:
        return bool(_GO_FRAME.match(line))
    return bool(_NODE_EXCERPT.fullmatch(text))


def _has_ended(text: str) -> bool:
    """Whether an unindented line has followed the last traceback's frames."""
    return bool(re.search(r"\n\S", text.rpartition(_TRACEBACK)[2]))


def _is_calm(head: Head) -> bool:
    return head.level is not None and head.level < Level.WARNING
