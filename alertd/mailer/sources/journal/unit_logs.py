"""The lines that one unit has written to the journal, read as its log."""

from collections.abc import Iterable
from typing import NamedTuple

from alertd.display import clip_middle
from alertd.levels import SCALES, Level
from alertd.systemd import journal, naming
from alertd.text.assembler import Assembled, Assembler
from alertd.text.entry import LONGEST, Entry, Envelope
from alertd.text.recognising import Recogniser
from alertd.text.verdicts import Verdict

QUIET = 0.5  # seconds without a line, after which an entry is whole
LAST_LINES = 150  # that the mail about a death has

_TOGETHER = 0.05  # seconds between lines that were written at once
_EARLIER = 40  # lines that are kept after their entries were taken, for a trace that comes late
_MOST_WAITING = 5_000  # lines


class Line(NamedTuple):
    text: str
    time: float
    envelope: Envelope


def line_of(entry: journal.Entry, *, is_process: bool, stderr: Level | None = None) -> Line:
    """A journal's entry as a line of its unit's log. `stderr` is the level of a process's.

    What is printed has the priority of its stream, which says nothing of the line itself.
    """
    level: Level | None = SCALES["syslog"][entry.priority]
    is_printed = entry["_TRANSPORT"] == "stdout"
    is_stderr = is_printed and is_process and entry.priority == naming.STDERR
    if is_stderr:
        level = stderr
    elif is_printed and entry.priority == naming.STDOUT:
        level = None
    stream = f"{entry['_STREAM_ID'] or entry['_PID']} {is_stderr}"
    envelope = Envelope(stream, entry.time, level, is_output=not is_stderr)
    return Line(clip_middle(entry["MESSAGE"], LONGEST), entry.time, envelope)


class UnitLog:
    """A unit's latest lines. Each of their entries is taken once, when it is whole."""

    def __init__(self, lines: Iterable[Line] = ()) -> None:
        self._lines = list(lines)
        self._start = 0  # the first line whose entry has not been taken
        self._recogniser = Recogniser()

    @property
    def waiting(self) -> list[Line]:
        """The lines whose entries have yet to be taken."""
        return self._lines[self._start :]

    @property
    def last_time(self) -> float:
        return self._lines[-1].time if self._lines else 0

    def add(self, line: Line) -> None:
        self._lines.append(line)

    def take(self, least: Level, now: float, hold: float = 0) -> list[Entry]:
        """The entries that are whole by now, but for the last ones of the past `hold` seconds."""
        found, end = self._assembled(least), len(self._lines)
        if end - self._start < _MOST_WAITING:
            end = min(
                (each.place for each in found if self._waits(each, least, now, hold)), default=end
            )
        if end <= self._start:
            return []
        dropped = max(end - _EARLIER, 0)
        self._lines, self._start = self._lines[dropped:], end - dropped
        return [each.entry for each in found if each.place < end]

    def take_before(self, least: Level, time: float) -> list[Entry]:
        """The entries that ended before a time. The later ones are dropped."""
        found = self._assembled(least)
        entries = [each.entry for each in found if self._lines[each.last_place].time < time]
        self._lines, self._start = [], 0
        return entries

    def _assembled(self, least: Level) -> list[Assembled]:
        if self._start == len(self._lines):
            return []
        assembler, last = Assembler(self._recogniser), dict[str, float]()
        for place, (text, time, envelope) in enumerate(self._lines):
            is_late = abs(time - last.get(envelope.stream, time)) > _TOGETHER
            assembler.add(text, place, envelope, is_late=is_late)
            last[envelope.stream] = time
        found = assembler.entries(min(least, Level.WARNING))
        return [each for each in found if each.is_due_from(self._start)]

    def _waits(self, found: Assembled, least: Level, now: float, hold: float) -> bool:
        entry, age = found.entry, abs(now - self._lines[found.last_place].time)
        if entry.verdict is Verdict.ROUTINE and not entry.level and least > Level.INFO:
            return False
        is_among_last_words = len(self._lines) - found.last_place <= LAST_LINES and age <= hold
        return is_among_last_words or (found.is_open and age <= QUIET)
