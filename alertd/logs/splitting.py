"""Cutting a stretch of a log file into entries, so that each is taken exactly once.

Nothing is carried from one stretch to the next but the formats that were found. Each is read with
what stands before it, and an entry belongs to the stretch in which it begins.
"""

from enum import IntEnum
from typing import NamedTuple

from alertd.config import schema
from alertd.levels import Level
from alertd.logs.feeding import Feeder, text_of
from alertd.text.assembler import Assembled, Assembler
from alertd.text.entry import Entry
from alertd.text.known_lines import KnownLines
from alertd.text.recognising import Recogniser
from alertd.text.routine_lines import RoutineLines
from alertd.text.verdicts import Verdict


class Ending(IntEnum):
    """How sure it is that nothing is missing at the end of a stretch."""

    OPEN = 0  # the last entry may go on
    QUIET = 1  # it is whole, but half a line is not
    STALE = 2  # half a line is whole too, unless its level is yet to come
    FINAL = 3


class Stretch(NamedTuple):
    entries: list[Entry]
    end: int  # of those that have been seen to
    formats: tuple[str, ...]  # the names of those that the log has, and of its wrappers


class Splitter:
    """Reads the files of one source. It leaves out routine entries, unless the user wants them."""

    def __init__(self, section: schema.File, *, wants_all: bool = False) -> None:
        self._section = section
        self._least = Level.DEBUG if wants_all else section.min_level
        self._wants_plain = bool(section.match) or self._least <= Level.INFO
        self._routine = RoutineLines(min(self._least, Level.ERROR))
        # A user's pattern may tell lines apart by their numbers.
        has_patterns = self._wants_plain or section.ignore or section.entry
        self._known = None if has_patterns else KnownLines(self._least)

    def split(
        self, data: bytes, start: int, ending: Ending, most: int, formats: tuple[str, ...] = ()
    ) -> Stretch:
        """The entries from `start` on, about `most` at most. `formats` were found before."""
        size, recogniser = len(data), Recogniser(formats, only=self._section.format)
        if not data.endswith(b"\n") and _takes_half_line(data, ending, recogniser):
            data += b"\n"
        assembler = Assembler(recogniser, self._after_first if self._section.entry else None)
        feeder = Feeder(data, start, assembler, recogniser, self._routine, self._known)
        end = feeder.feed(most)
        found = assembler.entries(min(self._least, Level.WARNING))
        found = [each for each in found if each.is_due_from(start)]
        if ending is Ending.OPEN or end < feeder.end:
            held = (each.place for each in found if each.is_open and self._is_worth_holding(each))
            cut = min(held, default=end)
            if cut > start or end == feeder.end:  # else it has read `most`, and has to go on
                end = cut
        names = (
            *sorted(assembler.wrappers.union(formats).difference(recogniser.names)),
            *recogniser.names,
        )
        if end <= start:
            return Stretch([], start, names)
        entries = [each.entry for each in found if each.place < end] + feeder.counted_before(end)
        return Stretch(list(filter(self._wants, entries)), min(end, size), names)

    def _wants(self, entry: Entry) -> bool:
        if entry.verdict is not Verdict.ROUTINE:
            return True
        return entry.level >= self._least if entry.level else self._wants_plain

    def _is_worth_holding(self, found: Assembled) -> bool:
        """Whether an entry waits for more lines. A warning may yet get a trace."""
        return self._wants(found.entry) or found.entry.level is Level.WARNING

    def _after_first(self, line: str) -> int | None:
        """Where the user's pattern for a first line ends in it. In doubt, it is one."""
        assert self._section.entry
        try:
            found = self._section.entry.search(line)
        except TimeoutError:
            return 0
        return found.end() if found else None


def _takes_half_line(data: bytes, ending: Ending, recogniser: Recogniser) -> bool:
    if ending is not Ending.STALE:
        return ending is Ending.FINAL
    heads = (recogniser.head_of(text_of(line)) for line in data.rsplit(b"\n", 200)[-200:])
    *others, has_level = (bool(head and head.level) for head in heads)
    return has_level or not any(others)
