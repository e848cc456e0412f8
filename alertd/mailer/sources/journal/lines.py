"""From the lines of units and workers to events, less those that a crash's mail has anyway."""

from collections.abc import Iterable
from typing import NamedTuple

from alertd.config import Config
from alertd.levels import Level
from alertd.mailer.sources.journal.batches import Heading, JournalBatch, WaitingLines
from alertd.mailer.sources.journal.filtering import EntryFilter
from alertd.mailer.sources.journal.unit_logs import UnitLog, line_of
from alertd.mailer.sources.selection import Selection
from alertd.model import SourceName
from alertd.systemd import journal, runs
from alertd.text.assembler import entries_in
from alertd.text.entry import Entry

HOLD = 1.5  # seconds from a worker's last words to the news of its death
_REMEMBERED = 3600.0  # seconds for which a silent unit's last lines and formats are kept


class Writer(NamedTuple):
    source: SourceName
    unit: str  # empty for a process's child that had gone when journald looked


class Lines:
    """The logs of the units whose lines are wanted. It lasts while one batch follows another."""

    def __init__(self, config: Config, filter_: EntryFilter) -> None:
        self._config = config
        self._filter = filter_
        self._logs: dict[Writer, UnitLog] = {}
        self._died: dict[Writer, float] = {}

    def restore(self, batch: JournalBatch, entries: Iterable[journal.Entry]) -> None:
        """Goes on from a stored position. `entries` go back to its first waiting line."""
        position = batch.position
        self._died = {
            Writer(SourceName.of("process", name), state.last.unit): state.last.time
            for name, state in position.failing.items()
        }
        waiting = {Writer(each.source, each.unit): each for each in position.waiting}
        for entry in entries:
            for source in self._filter.of_line(entry):
                known = waiting.get(Writer(source, entry["_SYSTEMD_UNIT"]))
                if known and known.first <= entry.time <= known.last:
                    self.take(source, entry)
        for block in position.blocks_of_format_8():
            if block.source in self._config.sources:
                entries_ = entries_in(block.text, block.envelope)
                self._count(batch, Writer(block.source, block.unit), entries_)

    def take(self, source: SourceName, entry: journal.Entry) -> None:
        writer = Writer(source, entry["_SYSTEMD_UNIT"])
        if not self._is_after_death(writer, entry.time):
            is_process, stderr = source.section == "process", self._filter.stderr_level(source)
            log = self._logs.setdefault(writer, UnitLog())
            log.add(line_of(entry, is_process=is_process, stderr=stderr))

    def forget_last_words(
        self, batch: JournalBatch, dead: Writer, since: float, died: float
    ) -> None:
        """Leaves what a worker wrote from `since` on to the mail about its death."""
        for writer in (dead, dead._replace(unit="")):
            if log := self._logs.get(writer):
                self._count(batch, writer, log.take_before(self._least_read(writer), since))
        self._died[dead] = died

    def flush(self, batch: JournalBatch, now: float) -> None:
        """Counts the entries that have become whole by now."""
        for writer, log in list(self._logs.items()):
            hold = HOLD if writer.source.section == "process" else 0
            self._count(batch, writer, log.take(self._least_read(writer), now, hold))
            if not log.waiting and abs(now - log.last_time) > _REMEMBERED:
                del self._logs[writer]

    def waiting(self) -> tuple[WaitingLines, ...]:
        return tuple(
            WaitingLines(*writer, lines[0].time, lines[-1].time)
            for writer, log in self._logs.items()
            if (lines := log.waiting)
        )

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
