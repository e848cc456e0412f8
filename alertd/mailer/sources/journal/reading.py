"""From a position in the journal to the events after it."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Annotated

from alertd.config import Config
from alertd.logs.continuing import LONGEST, plain
from alertd.mailer import notices
from alertd.mailer.kinds import grouping, titles
from alertd.mailer.kinds.ignoring import Patterns
from alertd.mailer.kinds.masking import shown
from alertd.mailer.kinds.traces.parsing import type_in
from alertd.mailer.sources.journal import failures, filtering
from alertd.mailer.sources.journal.blocks import QUIET, Block
from alertd.mailer.sources.journal.filtering import EntryFilter, is_about
from alertd.model import Event, KindCount, SourceName
from alertd.stored import As
from alertd.systemd import naming
from alertd.systemd.journal import Entry, Journal, require_access
from alertd.text import clip_middle

_BATCH = 2_000
_LINE = 1_000  # characters; a longer one counts as several
_MOST_FAILURES = 50  # in a batch, since each takes searches of its own
# Seconds. After a longer break, files may have been both made and deleted unseen.
_ATTENTIVE = 10.0

ACCESS = "Run the mailer as alertd@mailer, or as a member of the group systemd-journal."


@dataclass(frozen=True)
class JournalPosition:
    # When the journal was first read, until that has caught up. Only processes count from before.
    since: Annotated[float, As("since")]
    cursor: Annotated[str | None, As("cursor")] = None
    # By stream, masked.
    open_blocks: Annotated[dict[str, Block], As("open_blocks")] = field(default_factory=dict)


@dataclass
class JournalBatch:
    position: JournalPosition
    failures: dict[SourceName, list[Event]] = field(default_factory=lambda: defaultdict(list))
    lines: dict[SourceName, list[Event]] = field(default_factory=lambda: defaultdict(list))
    notices: list[KindCount] = field(default_factory=list)
    more: bool = False
    unsettled: bool = False  # an event is too fresh to be whole
    rotated: bool = False


class Reader:
    """Blocking, and for one thread."""

    def __init__(self, config: Config, sources: Sequence[SourceName]) -> None:
        self._config = config
        self._sources = sources
        self._filter = EntryFilter(config)
        self._journals: tuple[Journal, Journal] | None = None
        self._refreshed = 0.0

    def close(self) -> None:
        for journal in self._journals or ():
            journal.close()
        self._journals = None

    def wants(self, block: Block) -> bool:
        least = self._filter.least_level(block.source)
        return least is not None and block.level >= least

    def read(self, position: JournalPosition | None, now: float) -> JournalBatch:
        try:
            return self._read(position or JournalPosition(now), now)
        except BaseException:
            self.close()
            raise

    def _read(self, position: JournalPosition, now: float) -> JournalBatch:
        batch = JournalBatch(position)
        was_away = time.monotonic() - self._refreshed > _ATTENTIVE or not self._journals
        wanted, whole = self._journals or self._open()
        if was_away and position.cursor:
            wanted.refresh()
            whole.refresh()
            if not whole.seek_after(position.cursor):
                batch.notices += (notices.rotated(source, now) for source in self._sources)
        blocks = dict(position.open_blocks)
        cursor = self._drain(wanted, position.cursor, blocks, batch, now)
        if not (batch.more or batch.unsettled):
            # Only now, when nothing in a deleted file is unread. The end of the whole journal is
            # noted first, so that all before it is seen to, whatever is wanted later.
            batch.rotated = whole.refresh()
            end = whole.last_cursor()
            wanted.refresh()
            self._refreshed = time.monotonic()
            after = self._drain(wanted, cursor, blocks, batch, now)
            cursor = after if after != cursor or batch.unsettled else end or cursor
        for stream, block in list(blocks.items()):
            if not (batch.more or batch.unsettled) and abs(now - block.updated) > QUIET:
                self._emit(blocks.pop(stream), batch)
        batch.unsettled |= any(map(self.wants, blocks.values()))
        masked = {
            stream: replace(b, text=shown(b.text, filtering.redactions(self._config, b.source)))
            for stream, b in blocks.items()
        }
        batch.position = JournalPosition(
            position.since if batch.more or batch.unsettled else 0, cursor, masked
        )
        return batch

    def _open(self) -> tuple[Journal, Journal]:
        require_access(ACCESS)
        self._journals = Journal(self._filter.matches()), Journal()
        for journal in self._journals:
            journal.watch()
        return self._journals

    def _drain(
        self,
        journal: Journal,
        cursor: str | None,
        blocks: dict[str, Block],
        batch: JournalBatch,
        now: float,
    ) -> str | None:
        if cursor:
            journal.seek_after(cursor)
        else:
            journal.seek_time(now - time.clock_gettime(time.CLOCK_BOOTTIME))
        work = 0
        for entry in islice(journal.entries(filtering.FIELDS), _BATCH):
            if is_about(entry, failures.FAILED, "_PID=1") or is_about(
                entry, naming.REPORT, "_UID=0"
            ):
                if abs(now - entry.time) < QUIET:
                    batch.unsettled = True
                    return cursor
                self._failure(entry, batch)
                work += _BATCH // _MOST_FAILURES
            elif is_about(entry, filtering.DROPPED, "_TRANSPORT=driver"):
                sources = _since(self._filter.of_drop(entry), entry, batch.position)
                batch.notices += (notices.dropped(s, entry["MESSAGE"], now) for s in sources)
            else:
                self._line(entry, blocks, batch)
            cursor, work = journal.cursor(), work + 1 + len(entry["MESSAGE"]) // _LINE
            if work >= _BATCH:
                batch.more = True
                break
        return cursor

    def _failure(self, entry: Entry, batch: JournalBatch) -> None:
        unit, uids = entry["UNIT"], self._filter.uids
        if not (sources := _since(self._filter.of_unit(unit), entry, batch.position)):
            return
        if entry["_PID"] == "1":
            failure = failures.examine(entry, uids)
        else:
            failure = failures.UnitFailure(entry["MESSAGE"], failures.last_output(entry, 0, uids))
        if failure is None:
            return
        for source in sources:
            who = source.name if source.section == "process" else unit
            # A crash loop is one kind whatever it prints, unless it dies of something else.
            exception = type_in(failure.output)
            cause = f"{grouping.shape(who)} {failure.reason} {exception}"
            redact = filtering.redactions(self._config, source)
            said = titles.cause_in(failure.output, partial(shown, patterns=redact))
            message = f"{who} {failure.reason}" + (f": {said}" if said else "")
            # Not by its output, or a line that is ignored would hide the crash after it.
            if Patterns(self._config.ignored(source)).find([message]):
                continue
            batch.failures[source].append(
                Event(
                    message,
                    entry.time,
                    "error",
                    traces=(("Last output", failure.output),),
                    context=(("unit", unit),),
                    group=(cause,),
                )
            )

    def _line(self, entry: Entry, blocks: dict[str, Block], batch: JournalBatch) -> None:
        line = clip_middle(plain(entry["MESSAGE"]), LONGEST)
        for source in _since(self._filter.of_line(entry), entry, batch.position):
            stream = f"{source} {entry['_STREAM_ID'] or entry['_PID']}"
            block = blocks.pop(stream, None)
            if block and (longer := block.plus(line, entry.time)):
                blocks[stream] = longer
                continue
            if block:
                self._emit(block, batch)
            block = Block(
                source, entry["_SYSTEMD_UNIT"], entry.priority, entry.time, entry.time, line
            )
            if block.head.is_record:  # which is whole, and would not parse once it was masked
                self._emit(block, batch)
            elif line.strip():
                blocks[stream] = block

    def _emit(self, block: Block, batch: JournalBatch) -> None:
        if self.wants(block):
            event, unit = block.event(), (("unit", block.unit),)
            # The instances of a process are one. Other units are told apart.
            if block.source.section == "process":
                event = event._replace(context=event.context + unit)
            else:
                event = event._replace(codes=event.codes + unit)
            batch.lines[block.source].append(event)


def _since(sources: list[SourceName], entry: Entry, position: JournalPosition) -> list[SourceName]:
    return [each for each in sources if entry.time >= position.since or each.section == "process"]
