"""Cutting a stretch of a log file into entries, so that each is taken exactly once.

Nothing is carried from one stretch to the next but the formats that were found. Each is read with
what stands before it, and an entry belongs to the stretch in which it begins.
"""

import re
from enum import IntEnum
from typing import NamedTuple

from alertd.config import schema
from alertd.display import clip_middle
from alertd.levels import Level
from alertd.logs.position import WINDOW
from alertd.text.assembler import Assembled, Assembler
from alertd.text.entry import LONGEST, Entry
from alertd.text.recognising import Recogniser
from alertd.text.routine_lines import RoutineLines
from alertd.text.traces.following import MORE_FRAMES
from alertd.text.verdicts import Verdict

_HOLE = re.compile(rb"\0*+")  # that a truncation leaves, if the writer does not append
_FAR = 4_000  # bytes, beyond which it does not matter how many lines lie between two entries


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

    def split(
        self, data: bytes, start: int, ending: Ending, most: int, formats: tuple[str, ...] = ()
    ) -> Stretch:
        """The entries from `start` on, about `most` at most. `formats` were found before."""
        size, recogniser = len(data), Recogniser(formats, only=self._section.format)
        if not data.endswith(b"\n") and _takes_half_line(data, ending, recogniser):
            data += b"\n"
        assembler = Assembler(recogniser, self._after_first if self._section.entry else None)
        whole = data.rfind(b"\n") + 1
        end = self._feed(assembler, recogniser, data, start, whole, most)
        found = [
            each
            for each in assembler.entries(min(self._least, Level.WARNING))
            if each.is_due_from(start)
        ]
        if ending is Ending.OPEN or end < whole:
            held = [each.place for each in found if each.is_open and self._is_worth_holding(each)]
            cut = min(held, default=end)
            end = cut if cut > start or end == whole else end
        entries = [each.entry for each in found if each.place < end and self._wants(each.entry)]
        wrappers = sorted(assembler.wrappers | set(formats) - set(recogniser.names))
        return Stretch(
            entries if end > start else [],
            min(max(end, start), size),
            (*wrappers, *recogniser.names),
        )

    def _feed(
        self,
        assembler: Assembler,
        recogniser: Recogniser,
        data: bytes,
        start: int,
        end: int,
        most: int,
    ) -> int:
        """Gives the assembler the lines up to `end`, or enough of them, and says where it stops."""
        at, enough = _beginning(data, start, recogniser), None
        if at == 0 and start >= WINDOW and recogniser.names:
            assembler.begin_within_entry()
        self._routine.begin(data, end)
        while at < end:
            if at >= start:
                enough = enough or len(assembler) + most
                if len(assembler) > enough:
                    break
            at = self._past_routine(assembler, recogniser, data, at, end)
            if at == end:
                break
            if assembler.takes_frames and (frames := MORE_FRAMES.match(data, at, end)):
                assembler.add_frames(_text(frames[0][:-1]), at)
                at = frames.end()
                continue
            after = data.index(b"\n", at) + 1
            line = _text(data[at : after - 1])
            begun = assembler.add(line, at, is_late=at == start > 0)
            if begun and begun.has_prefix:
                self._routine.learn(line, begun.head)
            at = after
        self._routine.begin(b"", 0)  # or the stretch would stay in memory while idle
        return at

    def _past_routine(
        self, assembler: Assembler, recogniser: Recogniser, data: bytes, at: int, end: int
    ) -> int:
        """Passes over routine lines, but for the last one if the next may belong to it."""
        if (after := self._routine.end_of_run(at)) == at:
            return at
        following = (
            recogniser.head_of(_text(data[after : data.find(b"\n", after)]))
            if after < end
            else None
        )
        if after < end and not (following and following.level and following.time):
            after = max(data.rfind(b"\n", at, after - 1) + 1, at)
        if after > at:
            assembler.pass_over(data.count(b"\n", at, min(after, at + _FAR)))
        return after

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


def _beginning(data: bytes, start: int, recogniser: Recogniser) -> int:
    """A line that was cut off goes on at `start`, unless a new entry has been written onto it."""
    hole = _HOLE.match(data, start)
    if hole and (hole.end() > start or data[start - 1 : start] == b"\0"):
        return hole.end()
    if data[start - 1 : start] in (b"\n", b""):
        return 0
    head = recogniser.head_of(_text(data[start : start + LONGEST].partition(b"\n")[0]))
    return start if head and head.level and head.time else 0


def _takes_half_line(data: bytes, ending: Ending, recogniser: Recogniser) -> bool:
    if ending is not Ending.STALE:
        return ending is Ending.FINAL
    heads = (recogniser.head_of(_text(line)) for line in data.rsplit(b"\n", 200)[-200:])
    *others, has_level = (bool(head and head.level) for head in heads)
    return has_level or not any(others)


def _text(raw: bytes) -> str:
    text = raw.decode(errors="replace").lstrip("\0\ufeff").removesuffix("\r")
    return clip_middle(text, LONGEST)
