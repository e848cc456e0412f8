"""Finding the format of a line, and the formats on which a log has settled."""

import re
from collections.abc import Iterable
from functools import cache

from alertd.levels import Level
from alertd.text import general, records
from alertd.text.formats import FORMATS
from alertd.text.formats.format import NEVER, Format
from alertd.text.general import GENERAL, LEVELS
from alertd.text.head import Head
from alertd.text.patterns import first_of, number_in
from alertd.text.records import JSON, LOGFMT

EVERY_FORMAT = {**FORMATS, **{each.name: each for each in (JSON, LOGFMT, GENERAL)}}
_MOST_SETTLED = 8
# A frame, or an indented or empty line, on which no format has to be tried.
_NO_FIRST_LINE = re.compile(r'#\d+ |\t| {4}[^\d\[]|"\}|\[stacktrace\]|$')
_STATUS = re.compile(r" [45]\d\d\b")


_NAMED = list(FORMATS.values())
_OF_REQUESTS = [each for each in _NAMED if "<status>" in each.prefix]


class Recogniser:
    """Takes the first lines of one log's entries apart, and remembers the formats found there.

    `settled` are the names of formats that were found before, which are tried first. `only` is the
    name of the format that the user has set, if any.
    """

    def __init__(self, settled: Iterable[str] = (), *, only: str | None = None) -> None:
        self._only = EVERY_FORMAT[only] if only else None
        names = [only] if only else settled
        self._settled = [EVERY_FORMAT[name] for name in names if name in EVERY_FORMAT]
        self._last: tuple[str, Head | None] = "", None  # a line is often looked at twice

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the formats that have been found in the log."""
        return tuple(each.name for each in self._settled)

    @property
    def has_plain_lines(self) -> bool:
        """Whether lines without a level are this log's ordinary output."""
        return any(each.has_plain_lines for each in self._settled)

    def has_settled_on(self, found: Format) -> bool:
        """Whether earlier entries of the log have had this format."""
        return found in self._settled

    def head_of(self, line: str) -> Head | None:
        """A line taken apart, or None if it has no prefix and so need not be a first line."""
        if line != self._last[0]:
            try:
                head = None if _NO_FIRST_LINE.match(line) else self._head_of(line)
            except Exception:  # no line, however odd, may stop the others
                head = None
            self._last = line, head
        return self._last[1]

    def _head_of(self, line: str) -> Head | None:
        """A line taken apart by one of the log's formats, or else by any that is allowed."""
        for each in self._settled:
            if each.prefix != NEVER and (found := each.match_prefix(line)):
                return _with_inner(_head(each, line, found), line)
        if self._only is GENERAL:
            head = general.head_of(line)
        elif self._only:
            head = records.head_of(line) if self._only.is_record else None
        else:
            head = _in_any_format(line)
        return head and _with_inner(head, line)

    def accept(self, head: Head) -> None:
        """Notes that a line has begun an entry, so that its format is one of this log's."""
        if head.format not in self._settled:
            self._settled = [*self._settled[1 - _MOST_SETTLED :], head.format]
        if head.inner:
            self.accept(head.inner)


@cache
def _any_prefix() -> re.Pattern[str]:
    """One pattern that matches the prefix of any named format."""
    return first_of(each.prefix for each in _NAMED)


def _in_any_format(line: str) -> Head | None:
    """A line taken apart by a named format, as a record, or by the general reading."""
    if which := _any_prefix().match(line):
        return _in_one_of([_NAMED[number_in(which)]], line)
    return records.head_of(line) or general.head_of(line)


def _in_one_of(formats: Iterable[Format], line: str) -> Head | None:
    """A line taken apart by the first of these formats whose prefix it has, or None."""
    for each in formats:
        if found := each.match_prefix(line):
            return _head(each, line, found)
    return None


def _with_inner(head: Head, line: str) -> Head:
    """A head, completed by what its message has in turn: a level, a record or a request."""
    if head.is_record or head.is_request or head.message is line:
        return head
    if not head.level:
        inner = _in_any_format(head.message)
        if not (inner and (inner.level or inner.is_record)):
            return head
    elif head.level >= Level.ERROR and _STATUS.search(head.message):
        inner = _in_one_of(_OF_REQUESTS, head.message)
        if not (inner and inner.is_request):
            return head
    else:
        return head
    return head._replace(
        message=inner.message,
        level=head.level or inner.level,
        time=head.time or inner.time,
        logger=head.logger or inner.logger,
        is_request=inner.is_request,
        is_record=inner.is_record,
        inner=inner,
    )


def _head(of: Format, line: str, found: re.Match[str]) -> Head:
    """The head of a line, from `found`, the match of the prefix of the format `of`."""
    parts = found.groupdict()
    level, level_at, status = of.level, None, parts.get("status")
    if status:
        level = Level.ERROR if status >= "500" else Level.INFO
    elif written := parts.get("level"):
        level = of.levels.get(written, LEVELS.get(written.lower()))
        level_at = found.span("level")
    record = records.head_of(line) if of.is_record else None
    return Head(
        of,
        parts.get("message") or line[found.end() :],
        level,
        record.time if record else parts.get("time"),
        logger=parts.get("logger") or "",
        writer=parts.get("writer") or "",
        tags=parts.get("tags") or "",
        is_request=bool(status),
        is_record=of.is_record,
        time_at=found.span("time") if parts.get("time") else (0, 0),
        level_at=level_at,
    )
