"""From a position in the journal to the events after it."""

import time
from collections.abc import Mapping, Sequence
from itertools import islice

from alertd.config import Config
from alertd.mailer import notices
from alertd.mailer.sources.journal import filtering
from alertd.mailer.sources.journal.batches import JournalBatch, JournalPosition
from alertd.mailer.sources.journal.endings import Endings
from alertd.mailer.sources.journal.filtering import EntryFilter
from alertd.mailer.sources.journal.lines import Lines
from alertd.model import SourceName
from alertd.systemd import runs
from alertd.systemd.journal import Entry, Journal, require_access

_BATCH = 2_000
_LINE = 1_000  # characters; a longer one counts as several
_MOST_ENDINGS = 50  # in a batch, since each takes searches of its own
# Seconds. After a longer break, files may have been both made and deleted unseen.
_ATTENTIVE = 10.0

ACCESS = "Run the mailer as alertd@mailer, or as a member of the group systemd-journal."


class Reader:
    """Blocking, and for one thread."""

    def __init__(
        self,
        config: Config,
        filter_: EntryFilter,
        repeat_after: Mapping[SourceName, Mapping[str, float]],
    ) -> None:
        """`repeat_after` has each source, and for it that of each address which hears from it."""
        self._config = config
        self._filter = filter_
        self._repeat_after = repeat_after
        self._journals: tuple[Journal, Journal] | None = None
        self._refreshed = 0.0
        self._read_until = 0.0  # the time of the last entry that was read
        self._lines: tuple[JournalPosition, Lines] | None = None  # as they stand at a position

    def close(self) -> None:
        for journal in self._journals or ():
            journal.close()
        self._journals = None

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
                batch.notices += (notices.rotated(source, now) for source in self._repeat_after)
        lines = self._lines_at(batch, wanted)
        endings = Endings(self._config, self._filter, batch, lines)
        cursor = self._drain(wanted, position.cursor, batch, lines, endings, now)
        if not batch.more and (not batch.unsettled or was_away):
            # Only now, when nothing in a deleted file is unread. The end of the whole journal is
            # noted first, so that all before it is seen to, whatever is wanted later.
            batch.rotated = whole.refresh()
            end = whole.last_cursor()
            wanted.refresh()
            self._refreshed = time.monotonic()
            after = self._drain(wanted, cursor, batch, lines, endings, now)
            cursor = after if after != cursor or batch.unsettled else end or cursor
        seen_until = self._read_until if batch.more else now - runs.LAG * batch.unsettled
        lines.flush(batch, seen_until)
        if not batch.more:
            endings.look_after(self._repeat_after, seen_until)
        since = position.since if batch.more or batch.unsettled else 0
        batch.position = JournalPosition(since, cursor, lines.waiting(), endings.states)
        batch.unsettled |= bool(batch.position.waiting)
        self._lines = batch.position, lines
        return batch

    def _lines_at(self, batch: JournalBatch, journal: Journal) -> Lines:
        """The units' logs at a batch's position: as the last batch left them, or read again."""
        known, self._lines = self._lines, None
        if known and known[0] is batch.position:
            return known[1]
        lines, cursor = Lines(self._config, self._filter), batch.position.cursor
        entries = journal.entries_up_to(cursor, filtering.FIELDS) if cursor else ()
        lines.restore(batch, ((entry, journal.cursor()) for entry in entries))
        return lines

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
        batch: JournalBatch,
        lines: Lines,
        endings: Endings,
        now: float,
    ) -> str | None:
        if cursor:
            journal.seek_after(cursor)
        else:
            journal.seek_time(now - time.clock_gettime(time.CLOCK_BOOTTIME))
        work = 0
        for entry in islice(journal.entries(filtering.FIELDS), _BATCH):
            if sources := _since(self._filter.of_ending(entry), entry, batch.position):
                if abs(now - entry.time) < runs.LAG:
                    batch.unsettled = True
                    return cursor
                for source in sources:
                    endings.take(source, entry)
                work += _BATCH // _MOST_ENDINGS
            for source in _since(self._filter.of_drop(entry), entry, batch.position):
                batch.notices.append(notices.dropped(source, entry["MESSAGE"], now))
            cursor, self._read_until = journal.cursor(), entry.time
            for source in _since(self._filter.of_line(entry), entry, batch.position):
                lines.take(source, entry, cursor)
            work += 1 + len(entry["MESSAGE"]) // _LINE
            # A batch has no order, and a failure after a recovery has to be the last word.
            if work >= _BATCH or endings.has_recovery:
                batch.more = True
                break
        return cursor


def _since(
    sources: Sequence[SourceName], entry: Entry, position: JournalPosition
) -> list[SourceName]:
    return [each for each in sources if entry.time >= position.since or each.section == "process"]
