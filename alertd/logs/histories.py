"""What has become of each log since the last scan, and how its rotated files are named."""

import fnmatch
import glob
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from alertd.display import printable
from alertd.logs.listing import LogFile, directory_of
from alertd.logs.matching import Matching
from alertd.logs.position import Bookmark, Place, decoded
from alertd.logs.rotation import Naming


@dataclass
class LogHistory:
    """One log's path, and what is known of its present file, its last one and its rotations."""

    path: str
    pattern: str
    since: int  # when it was last seen to change, in nanoseconds; an older rotation is not read
    file: LogFile | None = None  # the file that is at the path now
    last: Bookmark | None = None  # the bookmark of the file that was there at the last scan
    is_same: bool = False  # that file is still there, or a copy of it is
    is_rotated: bool = False  # this scan has found a new rotation of it
    directories: set[str] = field(default_factory=set)  # where its rotations are
    # How its rotations are named, each with the time from which such a file is read.
    namings: dict[Naming, int] = field(default_factory=dict)

    @property
    def directory(self) -> str:
        return os.path.dirname(self.path)

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    def naming_of(self, path: str) -> Naming:
        """The naming that the file at `path` would have as a rotation of this log."""
        return Naming.of(path, self.directory, self.name)

    def learn(self, path: str, since: int) -> None:
        """Records the directory and the naming of the file at `path`, a rotation of this log.

        Other files with that naming are read if they were modified at `since` or later.
        """
        self.directories.add(os.path.dirname(path))
        naming = self.naming_of(path)
        # Were worker-1.log renamed to worker-9.log, that would say nothing of worker-2.log.
        if naming.shape != Naming.of(self.path, self.directory).shape:
            self.namings[naming] = min(since, self.namings.get(naming, since))


def histories(
    directories: Collection[str],
    places: Sequence[Place],
    began: Mapping[str, int],
    bookmarks: Sequence[Bookmark],
    matching: Matching,
) -> dict[str, dict[str, LogHistory]]:
    """The history of each log in these directories, by directory and then by the log's name.

    `began` says when each pattern was first scanned, and `bookmarks` are those of the last scan.
    """
    known = [*(each.log for each in bookmarks), *(each.log for each in matching.found.values())]
    by_directory = _empty_histories(
        [p for p in places if directory_of(p) in directories], began, known
    )
    logs = {log.path: log for each in by_directory.values() for log in each.values()}
    for bookmark in bookmarks:
        if log := logs.get(bookmark.log):
            if bookmark.path != printable(log.path):
                log.learn(bookmark.path, bookmark.stamp.modified)
            elif not log.last or log.last.missing_since:
                log.last, log.since = bookmark, bookmark.stamp.modified
    for file, bookmark in matching.found.items():
        if log := logs.get(bookmark.log):
            note_file(log, file, matching)
    for each in by_directory.values():
        _learn_from_links(each.values())
    return by_directory


def note_file(log: LogHistory, file: LogFile, matching: Matching) -> None:
    """Updates a log's history with one of its files, to which `matching` has given a bookmark."""
    previous = matching.previous.get(file)
    if file.path == log.path:
        log.file = file
        if previous and log.last in (previous, None):
            log.last, log.since, log.is_same = previous, previous.stamp.modified, True
    elif previous:
        log.learn(file.path, previous.stamp.modified)
        log.is_rotated |= previous == log.last
    else:
        log.learn(file.path, log.since)
        log.is_rotated |= matching.found[file].unread > 0


def _empty_histories(
    places: Iterable[Place], began: Mapping[str, int], known: Iterable[str]
) -> dict[str, dict[str, LogHistory]]:
    """An empty history for each log that the places name, by directory and then by name.

    A name with a wildcard stands for the `known` paths that it matches.
    """
    names = defaultdict[str, set[str]](set)
    for directory, name in map(os.path.split, known):
        names[directory].add(name)
    logs = defaultdict[str, dict[str, LogHistory]](dict)
    for place in places:
        directory, wanted = directory_of(place), decoded(place.name)
        for name in (
            fnmatch.filter(names[directory], wanted) if glob.has_magic(wanted) else [wanted]
        ):
            log = LogHistory(os.path.join(directory, name), place.pattern, began[place.pattern])
            logs[directory].setdefault(name, log)
    return logs


def _learn_from_links(logs: Collection[LogHistory]) -> None:
    """Records the naming of a log whose link is pointed to a new file at each rotation.

    `rotatelogs -L` rotates that way. The files that the link pointed to in between are then found
    as rotations.
    """
    # When the files that links have left were last written, by pattern and shape of name.
    left: dict[tuple[str, str], int] = {}
    for log in logs:
        if log.file and not log.file.is_current and log.last:
            key = (log.pattern, Naming.of(log.path, log.directory).shape)
            left[key] = max(left.get(key, 0), log.since)
    if not left:
        return
    for log in logs:
        if log.file and log.file.is_current and not log.last:
            naming = Naming.of(log.path, log.directory)
            if since := left.get((log.pattern, naming.shape)):
                log.namings[naming] = since
