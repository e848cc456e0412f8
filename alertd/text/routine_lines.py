"""Finding the end of a run of routine lines with one search, in a log's own bytes.

From a first line that was routine it makes a pattern for others that are sure to be.
"""

import re
from collections import Counter, defaultdict

from alertd.levels import Level
from alertd.text import records
from alertd.text.formats.requests import STATUS
from alertd.text.head import Head
from alertd.text.patterns import without_groups
from alertd.text.torn_lines import USUAL_LEVEL
from alertd.text.verdicts import crash_words

_WORTH_IT = 3  # lines, before a pattern is made for their like
_MOST_PATTERNS = 30
_MOST_SEEN = 1_000
_LONGEST_PATTERN = 5_000
_BLOCK = 50  # lines that are matched at once. A run that fills a block seldom has to be counted

# Cuts a prefix into quoted texts, ids such as 9f3c, words with a digit, and single characters.
_VARYING = re.compile(
    r'(?P<text>"(?:[^"\\]|\\.)*")|(?P<id>\b[0-9a-f]*\d[0-9a-f]*\b)|(?P<word>\w*\d\w*)|.'
)
_SLOTS = {"text": r'"[^"\\\n]*+"', "id": "[0-9a-f]++", "word": r"[A-Za-z_]*+\d\w*+"}
_NO_SECOND_LEVEL = r"(?![\s|:,\]-]*+\[?[A-Z]{3})"  # or the first was a logger's name


class RoutineLines:
    """Learns patterns for a source's routine first lines, so that runs of them can be skipped.

    A line is routine if its level is below `least`.
    """

    def __init__(self, least: Level) -> None:
        self._least = least
        self._seen = Counter[tuple[str, str]]()
        self._patterns: list[tuple[str, str]] = []
        self.words = set[bytes]()  # with which such a line may be an error after all
        self._compile()

    def learn(self, line: str, head: Head) -> None:
        """Counts a first line that no pattern has matched, and makes a pattern if it is common."""
        if not head.level or head.level >= self._least:
            return
        if head.level is Level.WARNING and not (head.format.has_own_traces or head.is_record):
            return  # a trace may follow, with this prefix before each of its lines
        if len(self._seen) >= _MOST_SEEN:
            self._seen.clear()
        prefix, level = pattern = _pattern_for(line, head)
        self._seen[pattern] += 1
        if level and len(prefix) < _LONGEST_PATTERN and self._seen[pattern] == _WORTH_IT:
            self._patterns = [*self._patterns[1 - _MOST_PATTERNS :], pattern]
            self.words.update(
                word.encode() for word in crash_words(head.level, head.format.crashes)
            )
            if not head.is_record:
                self.words.add(USUAL_LEVEL.encode())
            self._compile()

    def runs_in(self, data: bytes, end: int) -> "Runs":
        """A finder of the runs of routine lines in `data`, up to the offset `end`."""
        return Runs(self, data, end)

    def _compile(self) -> None:
        """Makes `match_block`, which matches up to _BLOCK lines that each fit a learnt pattern."""
        levels = defaultdict[str, list[str]](list)
        for prefix, level in self._patterns:
            levels[prefix].append(level)
        each = (f"{prefix}(?:{'|'.join(its)})" for prefix, its in levels.items())
        routine = "|".join(each).encode() or b"(?!)"
        self.match_block = re.compile(b"(?:(?:%b).*+\n){1,%d}" % (routine, _BLOCK)).match


class Runs:
    """Finds the runs of routine lines in some bytes, going through them once from their start."""

    def __init__(self, lines: RoutineLines, data: bytes, end: int) -> None:
        self._lines = lines
        self._data = data
        self._end = end
        # Where each word is next, and the next other line, so that nothing is searched twice.
        self._ahead: dict[bytes, int] = {}
        self._other = 0
        self._first_block = 0, 0  # of the last run

    def end_of_run(self, at: int) -> int:
        """The offset of the first line from `at` on that is not sure to be routine."""
        data, end = self._data, self._end
        if self._other <= at:
            if not (block := self._lines.match_block(data, at, end)):
                return at
            self._first_block = block.span()
            while block:
                self._other = block.end()
                block = self._lines.match_block(data, self._other, end)
        stop = self._other
        for word in self._lines.words:
            if (found := self._ahead.get(word, -1)) < at:
                found = self._ahead[word] = self._next(word, at)
            if found < stop:
                stop = max(data.rfind(b"\n", at, found) + 1, at)
        return stop

    def lines_in(self, start: int, end: int, *, most: int) -> int:
        """How many lines a part of the last run has, or `most` if it has more."""
        block_start, block_end = self._first_block
        if start == block_start and end > block_end and most <= _BLOCK:  # that block is full
            return most
        return min(self._data.count(b"\n", start, end), most)

    def _next(self, word: bytes, at: int) -> int:
        """The offset of a word's next occurrence from `at` on, or the end if there is none."""
        # Most are nowhere. A search backwards shows that sooner, since it goes by a word's first
        # letter, which is a capital, where one forwards goes by its last.
        if word not in self._ahead and self._data.rfind(word, at, self._end) < 0:
            return self._end
        found = self._data.find(word, at, self._end)
        return self._end if found < 0 else found


def _pattern_for(line: str, head: Head) -> tuple[str, str]:
    """Two patterns that together match the start of lines that are sure to have this one's level.

    The first is for what stands before the level, and the second for the level. The second is empty
    if no pattern is sure.
    """
    if head.inner:
        prefix = line.removesuffix(head.inner.message)
        is_plain = head.inner.time is None and not head.is_record
        return _like(prefix, head), _own_pattern(head.inner) if is_plain else ""
    if head.level_at:
        start, end = head.level_at
        level = re.escape(line[start : end + 1])
        return _like(line[:start], head), level if level.isupper() else level + _NO_SECOND_LEVEL
    return records.pattern_for(line) if head.is_record else ("", _own_pattern(head))


def _own_pattern(head: Head) -> str:
    """A pattern for the routine lines of a format that writes no level: its own prefix.

    It does not match requests that have failed, and is empty for any other format.
    """
    prefix = head.format.prefix
    if "<level>" in prefix or not (head.format.level or head.is_request):
        return ""
    return f"(?x:{without_groups(prefix.replace(STATUS, '[1-4][0-9][0-9]'))})"


def _like(prefix: str, head: Head) -> str:
    """A pattern that matches this prefix, also with other ids or another time of equal length."""
    start, end = head.time_at
    if end > len(prefix):
        start = end = 0
    before, after = (
        _VARYING.sub(lambda found: _SLOTS.get(found.lastgroup or "") or re.escape(found[0]), part)
        for part in (prefix[:start], prefix[end:])
    )
    return before + (f".{{{end - start}}}+" if end else "") + after
