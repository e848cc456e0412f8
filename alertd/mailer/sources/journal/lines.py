"""From the lines of units and workers to events, less those that a crash's mail has anyway."""

from dataclasses import replace

from alertd.config import Config
from alertd.display import clip_middle
from alertd.levels import PRIORITIES
from alertd.logs.continuing import LONGEST, plain
from alertd.mailer.kinds.masking import shown
from alertd.mailer.kinds.messages import message_of
from alertd.mailer.sources.journal.batches import Heading, JournalBatch
from alertd.mailer.sources.journal.blocks import QUIET, Block
from alertd.mailer.sources.journal.filtering import EntryFilter, redactions
from alertd.model import SourceName
from alertd.systemd import runs
from alertd.systemd.journal import Entry

HOLD = 1.5  # seconds from a worker's last words to the news of its death
LAST_LINES = 150  # that the mail about a death has


class Lines:
    """For one batch."""

    def __init__(self, config: Config, filter_: EntryFilter, batch: JournalBatch) -> None:
        self._config = config
        self._filter = filter_
        self._batch = batch
        self._open = dict(batch.position.open_blocks)
        self._held = list(batch.position.held)
        self._died = {(n, s.last.unit): s.last.time for n, s in batch.position.failing.items()}

    def take(self, source: SourceName, entry: Entry) -> None:
        line, unit = clip_middle(plain(entry["MESSAGE"]), LONGEST), entry["_SYSTEMD_UNIT"]
        if source.section == "process" and self._is_after_death(source.name, unit, entry.time):
            return
        stream = f"{source} {entry['_STREAM_ID'] or entry['_PID']}"
        block = self._open.pop(stream, None)
        if block and (longer := block.plus(line, entry.time)):
            self._open[stream] = longer
            return
        if block:
            self._close(block)
        block = Block(source, unit, entry.priority, entry.time, entry.time, line)
        if block.head.is_record:  # which is whole, and would not parse once it was masked
            self._close(block)
        elif line.strip():
            self._open[stream] = block

    def forget_last_words(self, source: SourceName, unit: str, since: float, died: float) -> None:
        def is_kept(block: Block) -> bool:
            return block.source != source or block.unit not in (unit, "") or block.updated < since

        self._open = {stream: block for stream, block in self._open.items() if is_kept(block)}
        self._held = list(filter(is_kept, self._held))
        self._died[source.name, unit] = died

    def flush(self, now: float) -> None:
        """Counts what has become whole by now."""
        for stream, block in list(self._open.items()):
            if abs(now - block.updated) > QUIET:
                self._close(self._open.pop(stream))
        self._release(now)

    def unfinished(self) -> tuple[dict[str, Block], tuple[Block, ...]]:
        """Fit for the state."""
        open_ = {stream: self._masked(block) for stream, block in self._open.items()}
        return open_, tuple(map(self._masked, self._held))

    def _is_after_death(self, name: str, unit: str, time: float) -> bool:
        times = (t for (n, u), t in self._died.items() if n == name and unit in (u, ""))
        return any(0 <= time - died <= runs.LAG for died in times)

    def _close(self, block: Block) -> None:
        if not self._filter.wants(block):
            return
        if block.source.section == "process":
            self._held.append(block)
            self._release(block.updated)
        else:
            self._count(block)

    def _release(self, now: float) -> None:
        while self._held and (self._held[LAST_LINES:] or abs(now - self._held[0].updated) > HOLD):
            self._count(self._held.pop(0))

    def _count(self, block: Block) -> None:
        event, unit = block.event(), (("unit", block.unit),)
        # The instances of a process are one. Other units are told apart.
        if block.source.section == "process":
            event = event._replace(context=event.context + unit)
        else:
            event = event._replace(codes=event.codes + unit)
        self._batch.events[Heading(block.source, "output")].append(event)

    def _masked(self, block: Block) -> Block:
        if block.head.is_record:
            block = replace(block, text=message_of(block.event()), priority=PRIORITIES[block.level])
        return replace(block, text=shown(block.text, redactions(self._config, block.source)))
