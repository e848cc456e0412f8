"""Counting lines that differ only in their numbers and ids from one that was no error.

That is the quick way for lines whose prefix cannot tell: those with no level, or in a wrapper.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from alertd.levels import Level
from alertd.text.drafts import Draft
from alertd.text.verdicts import may_be_failure

_VARYING = b"0123456789abcdef"
_WORTH_IT = 20  # lines of one form, before others of it are only counted
_MOST_FORMS = 5_000
_LONGEST = 1_000  # bytes of a line
_BLOCK = 4_000  # bytes that are looked at together


class KnownLines:
    """Learns the forms of a source's harmless lines, so that others of them are only counted.

    A line's form is the line without its digits and the letters a to f.
    """

    def __init__(self, least: Level) -> None:
        self._least = least
        self._seen = Counter[bytes]()
        self._known: set[bytes] = set()

    def learn(self, line: bytes, draft: Draft) -> bool:
        """Counts the form of an entry's first line. Returns whether it is known as harmless."""
        if len(line) > _LONGEST or (draft.level and draft.level >= min(self._least, Level.WARNING)):
            return False
        form = line.translate(None, _VARYING)
        if form in self._known:
            return True
        if len(self._seen) >= _MOST_FORMS:
            self._seen.clear()
            self._known.clear()
        self._seen[form] += 1
        if self._seen[form] == _WORTH_IT and _is_harmless(draft):
            self._known.add(form)
        return False

    def run_at(self, data: bytes, at: int, end: int) -> tuple[int, dict[bytes, tuple[bytes, int]]]:
        """Counts the lines of known forms in `data` from the offset `at` on.

        Returns the offset at which they end, and for each form its last line and how many lines had
        it. The run's last line is left out, since the next may belong to it.
        """
        lines, forms = list[bytes](), list[bytes]()
        for block in _blocks(data, at, end):
            whole, its_forms = block.split(b"\n"), block.translate(None, _VARYING).split(b"\n")
            found = list(takewhile(self._known.__contains__, its_forms))
            forms += found
            lines += whole[: len(found)]
            if len(found) < len(whole):
                break
        del lines[-1:], forms[-1:]
        last = dict(zip(forms, lines, strict=True))
        counted = {form: (last[form], count) for form, count in Counter(forms).items()}
        return at + sum(map(len, lines)) + len(lines), counted


def _blocks(data: bytes, at: int, end: int) -> Iterator[bytes]:
    """The lines between two offsets in blocks of a few kB, each without its last line break."""
    while at < end:
        stop = data.find(b"\n", min(at + _BLOCK, end - 1), end)
        yield data[at:stop]
        at = stop + 1


def _is_harmless(draft: Draft) -> bool:
    """Whether no other numbers could make a draft's first line an error, or part of one."""
    has_numbered_level = draft.is_whole or draft.envelope.level is not None
    is_of_trace = draft.trace.has_begun or not draft.head.message[:1].strip()
    return not (has_numbered_level or is_of_trace or may_be_failure(draft.written))
