"""An entry while its lines come in."""

from functools import cached_property

from alertd.display import clip_middle
from alertd.levels import Level
from alertd.text.entry import LONGEST, Envelope
from alertd.text.general import GENERAL
from alertd.text.head import Head
from alertd.text.traces.following import TraceSoFar


class Draft:
    """The lines of one entry so far. `place` orders lines, and `number` counts them."""

    def __init__(
        self, line: str, head: Head | None, envelope: Envelope, place: int, number: int
    ) -> None:
        self.first_line = line
        self.written = line  # with any wrappers
        self.has_prefix = head is not None
        self.head = head or Head(GENERAL, line)
        self.envelope = envelope
        self.level = self.head.level or envelope.level
        self.is_whole = self.head.is_record or self.head.is_request  # its first line is all of it
        self.lines = [self.head.message]
        self.place = self.last_place = place
        self.number = self.last_number = number
        self.trace_place: int | None = None  # of the line from which its trace tells the bug
        self.is_blank = not self.head.message.strip()
        self.has_later_exception = False  # on a line after its first
        self.size = len(line)

    @cached_property
    def trace(self) -> TraceSoFar:
        """What its lines have shown of a trace. Most entries have one line, and are never asked."""
        trace = TraceSoFar()
        if not self.is_whole:
            trace.take(self.head.message)
        return trace

    @property
    def is_calm(self) -> bool:
        """Whether it has a level, and one below `warning`."""
        return self.level is not None and self.level < Level.WARNING

    @property
    def is_cut_off(self) -> bool:
        """Whether it is the rest of an entry whose start is out of sight."""
        return self.place < 0

    @property
    def text(self) -> str:
        return clip_middle("\n".join([self.written, *self.lines[1:]]), LONGEST)

    @property
    def has_frames(self) -> bool:
        return (len(self.lines) > 1 or not self.has_prefix) and self.trace.has_frames

    @property
    def awaits_frames(self) -> bool:
        """Whether it is an exception without a prefix, whose message may have more lines."""
        return not self.has_prefix and self.trace.has_begun and not self.trace.has_frames

    def add(self, line: str, place: int, number: int) -> None:
        self.last_place, self.last_number = place, number
        if self.is_whole:
            return
        had_exception = self.trace.has_exception
        self.trace.take(line)
        self.has_later_exception |= self.trace.has_exception and not had_exception
        if self.trace_place is None and self.trace.has_frames and not self.trace.awaits_exception:
            self.trace_place = place
        self.add_text(line)

    def add_text(self, text: str) -> None:
        """Adds lines that change nothing about its trace."""
        self.lines.append(text)
        self.is_blank = self.is_blank and not text.strip()
        self.size += len(text) + 1
        if self.size > 4 * LONGEST:
            self.lines[1:] = [clip_middle("\n".join(self.lines[1:]), LONGEST)]
            self.size = len(self.first_line) + LONGEST

    def without_tags(self, line: str) -> str:
        """A later line without the tags that its first line has."""
        if not (tags := self.head.tags.rstrip()):
            return line
        return "" if line == tags else line.removeprefix(f"{tags} ")
