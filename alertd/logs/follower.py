"""Following the files of one source from poll to poll."""

import errno
import os
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from zlib import crc32

from alertd.config import schema
from alertd.logs.contents import Changed, Contents
from alertd.logs.finding import LogFile, Survey, directory_of
from alertd.logs.matching import Matching
from alertd.logs.opening import Objection
from alertd.logs.past import Past
from alertd.logs.position import WINDOW, Bookmark, FilesPosition
from alertd.logs.rotation import first_name, is_compressed
from alertd.logs.splitting import Ending, Entry, Splitter
from alertd.text import plural, printable

# Seconds without a write, after which the last entry is whole, and after which half a line is.
QUIET = 2.0
_STALE = 30.0
_LONGEST_HOLD = 10.0  # seconds for an entry that keeps growing

_STRETCH = 1024 * 1024  # bytes. Of a longer entry, only the start is seen
_MOST_BYTES = 64 * _STRETCH  # in a batch
_MOST_CHARACTERS = 2_000_000  # of its entries
_MOST_ENTRIES = 10_000
_KEPT_MISSING = 30 * 86400  # seconds for a file to come back
_MOST_MISSING = 200


@dataclass
class Reading:
    position: FilesPosition
    entries: dict[str, list[Entry]] = field(default_factory=dict)  # by file
    modified: dict[str, float] = field(default_factory=dict)  # when each of those last was
    problems: dict[str, OSError] = field(default_factory=dict)  # what cannot be read
    losses: list[tuple[str, str]] = field(default_factory=list)  # a file, and what has happened
    more: bool = False
    whole_at: float | None = None  # when an entry that is held back will be taken for whole

    @property
    def unread(self) -> int:
        return sum(each.unread for each in self.position.bookmarks if not each.missing_since)


class Follower:
    """Blocking, and for one thread."""

    def __init__(
        self, section: schema.File, objection: Objection, *, from_beginning: bool = False
    ) -> None:
        self._patterns = [str(path) for path in section.path]
        self._skips_old = section.start == "now" and not from_beginning
        self._objection = objection
        self._contents = Contents(objection)
        self._splitter = Splitter(section.min_level, section.entry)
        self._most_entries = _MOST_ENTRIES
        self._held_since: dict[tuple[int, int], float] = {}  # by inode and offset
        self._idle: tuple[FilesPosition, Survey] | None = None

    def read(self, position: FilesPosition | None, now: float, *, was_away: bool) -> Reading:
        """`position` is None for a first run. After it `was_away`, anything may have happened."""
        if self._idle and self._idle[0] is position and self._idle[1].is_unchanged():
            return Reading(self._idle[0])
        reading, survey, matching = self.look(position, now, was_away=was_away)
        found = self._read_on(matching.found, reading, now)
        reading.position = replace(reading.position, bookmarks=[*found, *matching.unclaimed])
        if not reading.more:
            self._contents.close()
        is_busy = reading.unread or reading.problems or matching.is_unsettled
        self._idle = None if is_busy or not survey.is_settled(now) else (reading.position, survey)
        return reading

    def look(
        self, position: FilesPosition | None, now: float, *, was_away: bool = False
    ) -> tuple[Reading, Survey, Matching]:
        """Finds the files and their bookmarks, and reads no entry."""
        old = position or FilesPosition({})
        present = {each.stamp.inode for each in old.bookmarks if not each.missing_since}
        # When a pattern is dropped, so are its files, though they may be beside the others.
        is_narrowed = bool(old.began.keys() - self._patterns)
        survey = Survey(self._patterns, old.places, () if is_narrowed else present, self._objection)
        past = Past(old, survey, self._patterns, now, has_all=self._skips_old)
        matching = Matching(survey.files, old.bookmarks, self._contents, past.has, now)
        problems, losses = survey.problems | matching.problems, matching.losses
        # Those that have found no file may be of one that is just being renamed.
        matching.is_unsettled |= not survey.has_same_names()
        if not matching.is_unsettled:
            gone = [each for each in matching.unclaimed if not _is_out_of_sight(each, problems)]
            losses += () if is_narrowed else _losses(old, gone, was_away)
            kept = [each for each in matching.unclaimed if _is_out_of_sight(each, problems)]
            matching.unclaimed = kept + _as_missing(gone, now)
        new = FilesPosition(
            past.began, past.places, [*matching.found.values(), *matching.unclaimed]
        )
        return Reading(new, problems=problems, losses=losses), survey, matching

    def unread(self, position: FilesPosition | None, now: float) -> int:
        """In bytes."""
        with closing(self):
            return self.look(position, now)[0].unread

    def shrink(self) -> None:
        self._most_entries = self._most_entries // 8 + 1

    def close(self) -> None:
        self._contents.close()

    def _read_on(
        self, found: dict[LogFile, Bookmark], reading: Reading, now: float
    ) -> list[Bookmark]:
        """The least unread come first, so that no backlog holds up what is new."""
        found, held_before, self._held_since = dict(found), self._held_since, {}
        room = _Room(self._most_entries)
        for file in sorted((f for f in found if found[f].unread), key=lambda f: found[f].unread):
            try:
                while found[file].unread and not (more := room.is_used_up):
                    key = (file.stamp.inode, found[file].offset)
                    is_overdue = abs(now - held_before.get(key, now)) > _LONGEST_HOLD
                    ending = max(_ending(file, now), Ending.QUIET if is_overdue else Ending.OPEN)
                    is_last = found[file].unread <= _STRETCH
                    entries, found[file] = self._step(file, found[file], ending, room)
                    if entries:
                        reading.entries.setdefault(file.path, []).extend(entries)
                        reading.modified[file.path] = file.stamp.modified / 1e9
                    if is_last and not room.is_used_up:
                        break
            except Changed:
                continue
            except OSError as error:
                reading.problems[file.path] = error
                continue
            reading.more |= more
            if found[file].unread and not more and _ending(file, now) is Ending.OPEN:
                key = (file.stamp.inode, found[file].offset)
                self._held_since[key] = held_before.get(key, now)
                reading.whole_at = max(reading.whole_at or 0, file.stamp.modified / 1e9 + QUIET)
        by_time = sorted(found, key=lambda file: file.stamp.modified)
        reading.entries = {
            f.path: reading.entries[f.path] for f in by_time if f.path in reading.entries
        }
        return list(found.values())

    def _step(
        self, file: LogFile, bookmark: Bookmark, ending: Ending, room: "_Room"
    ) -> tuple[list[Entry], Bookmark]:
        start = min(bookmark.offset, WINDOW)
        low, size = bookmark.offset - start, min(bookmark.unread, _STRETCH)
        # With what is before it, which shows that the file has not been truncated meanwhile.
        data = self._contents.read_all(file, low, start + size)
        if crc32(data[:start]) != bookmark.tail or (
            not low and crc32(data[:WINDOW]) != bookmark.head
        ):
            raise Changed
        if not low and data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):  # it could not be masked
            raise OSError(errno.EILSEQ, "it is UTF-16, and only UTF-8 can be read")
        is_cut = size < bookmark.unread
        entries, end = self._splitter.split(
            data, start, Ending.OPEN if is_cut else ending, room.entries
        )
        if is_cut and end == start:
            entries, end = self._splitter.split(data, start, Ending.QUIET, room.entries)
        if is_cut and end == start:
            entries, end = self._splitter.split(data, start, Ending.FINAL, room.entries)
        room.take(entries, end - start)
        return entries, bookmark._replace(
            offset=low + end, tail=crc32(data[max(end - WINDOW, 0) : end])
        )


@dataclass
class _Room:
    """What is left of a batch."""

    entries: int
    characters: int = _MOST_CHARACTERS
    size: int = _MOST_BYTES

    @property
    def is_used_up(self) -> bool:
        return min(self.entries, self.characters, self.size) <= 0

    def take(self, entries: list[Entry], size: int) -> None:
        self.entries -= len(entries)
        self.characters -= sum(len(entry.text) for entry in entries)
        self.size -= size


def _ending(file: LogFile, now: float) -> Ending:
    if is_compressed(file.path):
        return Ending.FINAL
    age = abs(now - file.stamp.modified / 1e9)
    return Ending.STALE if age >= _STALE else Ending.QUIET if age >= QUIET else Ending.OPEN


def _as_missing(unclaimed: list[Bookmark], now: float) -> list[Bookmark]:
    missing = [
        each._replace(missing_since=each.missing_since or now) for each in unclaimed if each.length
    ]
    kept = [each for each in missing if now - (each.missing_since or 0) < _KEPT_MISSING]
    return sorted(kept, key=lambda each: each.missing_since or 0)[-_MOST_MISSING:]


def _is_out_of_sight(bookmark: Bookmark, problems: Iterable[str]) -> bool:
    """Whether its file may be among what cannot be read."""
    log = _log_of(bookmark.path)
    return any(path == log[0] or _log_of(path) == log for path in map(printable, problems))


def _losses(old: FilesPosition, gone: list[Bookmark], was_away: bool) -> Iterator[tuple[str, str]]:
    """Of the files that have gone with no copy, those that had more to read, or may have."""
    current = {printable(directory_of(place)) for place in old.places if place.is_current}
    for each in (each for each in gone if not each.missing_since):
        log = _log_of(each.path)
        if each.unread:
            yield each.path, f"was deleted or emptied with {plural(each.unread, 'byte')} unread"
        elif was_away and log[0] in current:
            times = (other.stamp.modified for other in old.bookmarks if _log_of(other.path) == log)
            if each.stamp.modified == max(times):  # only the newest was still being written
                yield each.path, "was deleted or emptied while alertd was not reading it"


def _log_of(path: str) -> tuple[str, str]:
    directory, name = os.path.split(path)
    return directory, first_name(name)
