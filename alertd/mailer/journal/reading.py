"""From a position in the journal to the events after it."""

import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal

from alertd.config import Config
from alertd.databases.layout import Row
from alertd.levels import SCALES
from alertd.mailer import grouping, notices
from alertd.mailer.journal import failures, sorting
from alertd.mailer.journal.blocks import LONGEST, QUIET, Block
from alertd.mailer.journal.sorting import Sorter, is_about
from alertd.mailer.masking import shown
from alertd.state.records import Tally
from alertd.systemd import naming
from alertd.systemd.journal import Entry, Journal, require_access
from alertd.text import clip_middle

_BATCH = 2_000
_LINE = 1_000  # characters; a longer one counts as several
_MOST_FAILURES = 50  # in a batch, since each takes searches of its own
# Seconds. After a longer break, files may have been both made and deleted unseen.
_ATTENTIVE = 10.0

ACCESS = "Run the mailer as alertd@mailer, or as a member of the group systemd-journal."

Sort = Literal["failure", "line"]


@dataclass(frozen=True)
class Place:
    # When the journal was first read, until that has caught up. Only processes count from before.
    since: float
    cursor: str | None = None
    open_blocks: dict[str, Block] = field(default_factory=dict)  # by stream, masked


@dataclass
class Harvest:
    place: Place
    rows: dict[tuple[str, Sort], list[Row]] = field(default_factory=lambda: defaultdict(list))
    notices: list[Tally] = field(default_factory=list)
    more: bool = False
    unsettled: bool = False  # an event is too fresh to be whole
    rotated: bool = False


class Reader:
    """Blocking, and for one thread."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._sources = config.journal_sources
        self._sorter = Sorter(config)
        self._journals: tuple[Journal, Journal] | None = None
        self._refreshed = 0.0

    def close(self) -> None:
        for journal in self._journals or ():
            journal.close()
        self._journals = None

    def read(self, place: Place | None, now: float) -> Harvest:
        try:
            return self._read(place or Place(now), now)
        except BaseException:
            self.close()
            raise

    def _read(self, place: Place, now: float) -> Harvest:
        harvest = Harvest(place)
        was_away = time.monotonic() - self._refreshed > _ATTENTIVE or not self._journals
        wanted, whole = self._journals or self._open()
        if was_away and place.cursor:
            wanted.refresh()
            whole.refresh()
            if not whole.seek_after(place.cursor):
                harvest.notices += (notices.rotated(source, now) for source in self._sources)
        blocks = dict(place.open_blocks)
        cursor = self._drain(wanted, place.cursor, blocks, harvest, now)
        if not (harvest.more or harvest.unsettled):
            # Only now, when nothing in a deleted file is unread. The end of the whole journal is
            # noted first, so that all before it is seen to, whatever is wanted later.
            harvest.rotated = whole.refresh()
            end = whole.last_cursor()
            wanted.refresh()
            self._refreshed = time.monotonic()
            after = self._drain(wanted, cursor, blocks, harvest, now)
            cursor = after if after != cursor or harvest.unsettled else end or cursor
        for stream, block in list(blocks.items()):
            if not (harvest.more or harvest.unsettled) and abs(now - block.updated) > QUIET:
                _emit(blocks.pop(stream), harvest)
        harvest.unsettled |= bool(blocks)
        masked = {
            stream: replace(b, text=shown(b.text, sorting.redactions(self._config, b.source)))
            for stream, b in blocks.items()
        }
        harvest.place = Place(
            place.since if harvest.more or harvest.unsettled else 0, cursor, masked
        )
        return harvest

    def _open(self) -> tuple[Journal, Journal]:
        require_access(ACCESS)
        self._journals = Journal(self._sorter.matches()), Journal()
        for journal in self._journals:
            journal.watch()
        return self._journals

    def _drain(
        self,
        journal: Journal,
        cursor: str | None,
        blocks: dict[str, Block],
        harvest: Harvest,
        now: float,
    ) -> str | None:
        if cursor:
            journal.seek_after(cursor)
        else:
            journal.seek_time(now - time.clock_gettime(time.CLOCK_BOOTTIME))
        work = 0
        for entry in islice(journal.entries(sorting.FIELDS), _BATCH):
            if is_about(entry, failures.FAILED, "_PID=1") or is_about(
                entry, naming.REPORT, "_UID=0"
            ):
                if abs(now - entry.time) < QUIET:
                    harvest.unsettled = True
                    return cursor
                self._failure(entry, harvest)
                work += _BATCH // _MOST_FAILURES
            elif is_about(entry, sorting.DROPPED, "_TRANSPORT=driver"):
                sources = _since(self._sorter.of_drop(entry), entry, harvest.place)
                harvest.notices += (notices.dropped(s, entry["MESSAGE"], now) for s in sources)
            else:
                self._line(entry, blocks, harvest)
            cursor, work = journal.cursor(), work + 1 + len(entry["MESSAGE"]) // _LINE
            if work >= _BATCH:
                harvest.more = True
                break
        return cursor

    def _failure(self, entry: Entry, harvest: Harvest) -> None:
        unit, uids = entry["UNIT"], self._sorter.uids
        if not (sources := _since(self._sorter.of_unit(unit), entry, harvest.place)):
            return
        if entry["_PID"] == "1":
            failure = failures.examine(entry, uids)
        else:
            failure = failures.Failure(entry["MESSAGE"], failures.last_output(entry, 0, uids))
        if failure is None:
            return
        for source in sources:
            kind, _, name = source.partition(".")
            who = name if kind == "process" else unit
            # A crash loop is one kind whatever it prints, unless it dies of something else.
            exception = grouping.exception_in(failure.output)
            cause = f"{grouping.shape(who)} {failure.reason} {exception}"
            message = f"{who} {failure.reason}" + (f": {exception}" if exception else "")
            row = Row(None, entry.time, "error", message, (failure.output, unit, cause))
            harvest.rows[source, "failure"].append(row)

    def _line(self, entry: Entry, blocks: dict[str, Block], harvest: Harvest) -> None:
        line = clip_middle(entry["MESSAGE"], LONGEST)
        for source in _since(self._sorter.of_line(entry), entry, harvest.place):
            stream = f"{source} {entry['_STREAM_ID'] or entry['_PID']}"
            block = blocks.get(stream)
            if block and block.takes(line, entry.time):
                blocks[stream] = block.plus(line, entry.time)
                continue
            if block:
                _emit(block, harvest)
            unit = entry["_SYSTEMD_UNIT"]
            blocks[stream] = Block(source, unit, entry.priority, entry.time, entry.time, line)


def _since(sources: list[str], entry: Entry, place: Place) -> list[str]:
    if entry.time >= place.since:
        return sources
    return [source for source in sources if source.startswith("process.")]


def _emit(block: Block, harvest: Harvest) -> None:
    level = str(SCALES["syslog"][block.priority])
    harvest.rows[block.source, "line"].append(
        Row(None, block.time, level, block.text, (block.unit,))
    )
