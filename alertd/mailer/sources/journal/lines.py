"""From the lines of units and workers to events, less those that a crash's mail has anyway."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from alertd.config import Config
from alertd.levels import Level
from alertd.mailer.sources.journal.batches import Block, Heading, JournalBatch, WaitingLines
from alertd.mailer.sources.journal.filtering import EntryFilter
from alertd.mailer.sources.journal.unit_logs import QUIET, Line, UnitLog, line_of
from alertd.mailer.sources.selection import Selection
from alertd.model import SourceName
from alertd.systemd import journal, runs
from alertd.text.entry import Entry

HOLD = 1.5  # seconds from a worker's last words to the news of its death
_EARLIER = 2.0  # seconds of lines before a waiting one that are read again, to know a repeat by
_REMEMBERED = 600.0  # seconds for which a silent unit's last lines and formats are kept


class Writer(NamedTuple):
    source: SourceName
    unit: str  # empty for a process's child that had gone when journald looked


class Lines:
    """The logs of the units whose lines are wanted. It lasts while one batch follows another."""

    def __init__(self, config: Config, filter_: EntryFilter) -> None:
        self._config = config
        self._filter = filter_
        self._logs = defaultdict[Writer, UnitLog](UnitLog)
        self._died: dict[Writer, float] = {}

    def restore(self, batch: JournalBatch, backwards: Iterable[tuple[journal.Entry, str]]) -> None:
        """Goes on from a stored position, given the entries up to it with their cursors."""
        position = batch.position
        self._died = {
            Writer(SourceName.of("process", name), state.last.unit): state.last.time
            for name, state in position.failing.items()
        }
        self._read_again(position.waiting, backwards)
        self._restore_format_8(batch)

    def take(self, source: SourceName, entry: journal.Entry, cursor: str) -> None:
        writer = Writer(source, entry["_SYSTEMD_UNIT"])
        if not self._is_after_death(writer, entry.time):
            self._logs[writer].add(self._line(source, entry, cursor))

    def forget_last_words(
        self, batch: JournalBatch, dead: Writer, since: float, died: float
    ) -> None:
        """Leaves what a worker wrote from `since` on to the mail about its death."""
        for writer in (dead, dead._replace(unit="")):
            if log := self._logs.get(writer):
                self._count(batch, writer, log.take_all(self._least_read(writer), since))
        self._died[dead] = died

    def flush(self, batch: JournalBatch, now: float) -> None:
        """Counts the entries that have become whole by now."""
        for writer, log in list(self._logs.items()):
            hold = HOLD if writer.source.section == "process" else QUIET
            self._count(batch, writer, log.take(self._least_read(writer), now, hold))
            if not log.first_waiting and abs(now - log.last_time) > _REMEMBERED:
                del self._logs[writer]

    def waiting(self) -> tuple[WaitingLines, ...]:
        return tuple(
            WaitingLines(*writer, first.cursor, first.time)
            for writer, log in self._logs.items()
            if (first := log.first_waiting)
        )

    def _read_again(
        self, waiting: Sequence[WaitingLines], backwards: Iterable[tuple[journal.Entry, str]]
    ) -> None:
        if not waiting:
            return
        since = min(each.time for each in waiting) - _EARLIER
        found = defaultdict[Writer, list[Line]](list)
        for entry, cursor in takewhile(lambda each: each[0].time >= since, backwards):
            for source in self._filter.of_line(entry):
                writer = Writer(source, entry["_SYSTEMD_UNIT"])
                if not self._is_after_death(writer, entry.time):
                    found[writer].append(self._line(source, entry, cursor))
        for source, unit, cursor, time in waiting:
            lines = found[Writer(source, unit)][::-1]
            # The line itself is missing if the config no longer wants it.
            older = sum(line.time < time for line in lines)
            taken = next((n for n, line in enumerate(lines) if line.cursor == cursor), older)
            self._logs[Writer(source, unit)] = UnitLog(lines, taken)

    def _restore_format_8(self, batch: JournalBatch) -> None:
        """Counts the entries that were whole, and lets the others have the rest of their lines."""
        for block in batch.position.held:
            if block.source in self._config.sources:
                log = UnitLog([line_of(_entry_of(block), is_process=False)])
                self._count(batch, Writer(block.source, block.unit), log.take_all(Level.DEBUG))
        for key, block in batch.position.open_blocks.items():
            if block.source in self._config.sources:
                entry = _entry_of(block, _TRANSPORT="stdout", _STREAM_ID=key.rpartition(" ")[2])
                self._logs[Writer(block.source, block.unit)].add(self._line(block.source, entry))

    def _line(self, source: SourceName, entry: journal.Entry, cursor: str = "") -> Line:
        is_process, stderr = source.section == "process", self._filter.stderr_level(source)
        return line_of(entry, cursor, is_process=is_process, stderr=stderr)

    def _is_after_death(self, writer: Writer, time: float) -> bool:
        return any(
            dead.source == writer.source
            and writer.unit in (dead.unit, "")
            and 0 <= time - died <= runs.LAG
            for dead, died in self._died.items()
        )

    def _least_read(self, writer: Writer) -> Level:
        least = self._filter.least_level(writer.source) or Level.ERROR
        return Level.DEBUG if self._config.loud(writer.source) else least

    def _count(self, batch: JournalBatch, writer: Writer, entries: list[Entry]) -> None:
        source, unit = writer.source, (("unit", writer.unit),)
        if not entries or not (least := self._filter.least_level(source)):
            return
        for event in Selection(self._config, source, least).events(entries):
            # The instances of a process are one. Other units are told apart.
            if source.section == "process":
                event = event._replace(context=event.context + unit)
            else:
                event = event._replace(codes=event.codes + unit)
            batch.events[Heading(source, "output")].append(event)


def _entry_of(block: Block, **fields: str) -> journal.Entry:
    fields |= {"MESSAGE": block.text, "PRIORITY": str(block.priority)}
    return journal.Entry(block.time, fields)
