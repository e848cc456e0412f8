"""Cutting a stretch of a log into entries, and passing quickly over those below the least level."""

import re
from collections import Counter
from enum import IntEnum
from typing import NamedTuple

from alertd.config.patterns import Pattern
from alertd.display import clip_middle
from alertd.levels import Level
from alertd.logs import heads
from alertd.logs.continuing import LONGEST, continuation, extended, plain
from alertd.logs.heads import Head, head_of
from alertd.logs.position import WINDOW

_PLAINLY_MORE = re.compile(rb"(?:(?:[ \t](?! \+ Exception Group)|#\d+ )[^\n]*+\n)++")
_HOLE = re.compile(rb"\0*+")  # that a truncation leaves, if the writer does not append
_WORTH_IT = 3  # lines, before a pattern is made for their like
_MOST_PATTERNS = 30
_MOST_SEEN = 1_000
_LONGEST_PATTERN = 5_000
_KNOWN_BY = 1_000  # bytes


class Ending(IntEnum):
    """How sure it is that nothing is missing at the end of a stretch."""

    OPEN = 0  # the last entry may go on
    QUIET = 1  # it is whole, but half a line is not
    STALE = 2  # half a line is whole too, unless its level is yet to come
    FINAL = 3


class Entry(NamedTuple):
    head: Head
    text: str


class Stretch(NamedTuple):
    entries: list[Entry]
    end: int  # of those that have been seen to


class Splitter:
    def __init__(self, least: Level, first_line: Pattern | None = None) -> None:
        self._least = least
        self._first_line = first_line
        self._seen = Counter[str]()
        self._patterns: list[str] = []
        self._long: dict[bytes, Head] = {}  # of entries that may go on, by their last bytes
        self._compile()

    def split(self, data: bytes, start: int, ending: Ending, most: int) -> Stretch:
        """The entries from `start` on. What is before it shows whether one goes on there."""
        size, at = len(data), _beginning(data, start)
        if not data.endswith(b"\n") and _takes_half_line(data, ending):
            data += b"\n"
        end, entries = data.rfind(b"\n") + 1, list[Entry]()
        if at < start and (head := self._long.get(data[start - _KNOWN_BY : start])):
            at = self._entry(data, at, end, 0, head)[1]
            self._remember(data, at, head)
        while at < end and len(entries) < most:
            at = self._past_quiet(data, at, end)
            entry, after = self._entry(data, at, end, start)
            level = entry.head.level or Level.EMERGENCY
            if after == end and ending is Ending.OPEN and level >= min(self._least, Level.WARNING):
                break
            if at >= start and level >= self._least and entry.text.strip():
                entries.append(entry)
            if after - at > WINDOW // 2:
                self._remember(data, after, entry.head)
            at = after
        return Stretch(entries, min(max(at, start), size))

    def _remember(self, data: bytes, end: int, head: Head) -> None:
        """The next stretch may begin too far into the entry to show its first line."""
        if head.has_prefix:
            kept = list(self._long.items())[-_MOST_PATTERNS:]
            self._long = dict(
                [*kept, (data[end - _KNOWN_BY : end], head._replace(message="", level_at=None))]
            )

    def _past_quiet(self, data: bytes, at: int, end: int) -> int:
        """Stops at the last quiet line if the next may belong to it."""
        if not self._is_quiet(data, at) or not (other := self._next_other(data, at, end)):
            return at
        after = other.end()
        if after < end:
            head = head_of(_text(data[after : data.index(b"\n", after)]))
            if head.is_record or (head.is_timed and head.level):
                return after
        return max(data.rfind(b"\n", at, after - 1) + 1, at)

    def _entry(
        self, data: bytes, at: int, end: int, start: int, head: Head | None = None
    ) -> tuple[Entry, int]:
        after = data.index(b"\n", at) + 1
        text = _text(data[at : after - 1])
        head = head or self._head_of(text)
        if head.level and head.level < self._least and not self._is_quiet(data, at):
            self._learn(text, head)
        while after < end and not self._is_quiet(data, after):
            is_plain = not (head.is_record or self._first_line)
            run = _PLAINLY_MORE.match(data, after, end) if is_plain else None
            stop = run.end() if run else data.index(b"\n", after) + 1
            line = _text(data[after : stop - 1])
            if self._first_line:
                more = line if self._after_first(line) is None else None
            else:
                more = line if run else continuation(head, text, line, is_late=at < start <= after)
            if more is None:
                break
            text, after = extended(text, more), stop
        return Entry(head, text), after

    def _head_of(self, line: str) -> Head:
        head = head_of(line)
        if not head.level and (end := self._after_first(line)):
            rest = head_of(line[end:].lstrip(" \t|:-"))
            return rest if rest.level else head
        return head

    def _after_first(self, line: str) -> int | None:
        """Where the user's pattern for a first line ends in it. In doubt, it is one."""
        try:
            return (
                found.end()
                if self._first_line and (found := self._first_line.search(line))
                else None
            )
        except TimeoutError:
            return 0

    def _learn(self, line: str, head: Head) -> None:
        pattern = "" if self._first_line else heads.pattern_for(line, head)
        if len(self._seen) >= _MOST_SEEN:
            self._seen.clear()
        self._seen[pattern] += 1
        if 0 < len(pattern) < _LONGEST_PATTERN and self._seen[pattern] == _WORTH_IT:
            self._patterns = [*self._patterns[1 - _MOST_PATTERNS :], pattern]
            self._compile()

    def _compile(self) -> None:
        quiet = "|".join(self._patterns).encode() or b"(?!)"
        self._is_quiet = re.compile(quiet).match
        self._next_other = re.compile(b"\n(?!%b)" % quiet).search


def _beginning(data: bytes, start: int) -> int:
    """A line that was cut off goes on at `start`, unless a new entry has been written onto it."""
    hole = _HOLE.match(data, start)
    if hole and (hole.end() > start or data[start - 1 : start] == b"\0"):
        return hole.end()
    is_cut = data[start - 1 : start] not in (b"\n", b"")
    head = head_of(_text(data[start : start + LONGEST].partition(b"\n")[0])) if is_cut else None
    return start if head and head.level and (head.is_timed or head.time) else 0


def _takes_half_line(data: bytes, ending: Ending) -> bool:
    if ending is not Ending.STALE:
        return ending is Ending.FINAL
    *lines, half = (head_of(_text(line)) for line in data.rsplit(b"\n", 200)[-200:])
    return bool(half.level or not any(line.level for line in lines))


def _text(raw: bytes) -> str:
    return clip_middle(plain(raw.decode(errors="replace")).lstrip("\0"), LONGEST)
