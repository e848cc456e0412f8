"""Telling which files were there before their pattern's first scan, and so are not read."""

import os
from collections import defaultdict
from collections.abc import Sequence

from alertd.logs.listing import FileListing, LogFile, directory_of
from alertd.logs.position import FilesPosition
from alertd.logs.rotation import is_compressed
from alertd.logs.skipping import SkippedFiles


class OldFiles:
    """The files that were there before their pattern's first scan, and so are not read.

    Rotated files always count. With `includes_named`, so do the files that the pattern names.

    They are known by their times, which renaming and logrotate's compression leave alone. A copy
    has a new time: a plain one is known by its bookmark, a compressed one as a skipped file.
    """

    def __init__(
        self,
        old: FilesPosition,
        listing: FileListing,
        patterns: Sequence[str],
        skipped: SkippedFiles,
        now: float,
        *,
        includes_named: bool,
    ) -> None:
        self.began = {pattern: old.began.get(pattern) or int(now * 1e9) for pattern in patterns}
        self._includes_named = includes_named
        self._skipped = skipped
        self._until = {
            (place.pattern, directory_of(place)): place.old_until
            for place in old.places
            if place.old_until is not None
        }
        newest = defaultdict[tuple[str, str], int](int)
        for file in listing.files:
            is_old = file.pattern not in old.began or file.stamp.modified < old.began[file.pattern]
            if is_old and (includes_named or not file.is_named):
                newest[_place_of(file)] = max(newest[_place_of(file)], file.stamp.modified)
        self.places = []
        for place in listing.places:
            key = (place.pattern, directory_of(place))
            if key[1] not in listing.problems:  # a time in the future must not hide what comes
                self._until.setdefault(key, min(newest[key], int((now + 1) * 1e9)))
            self.places.append(place._replace(old_until=self._until.get(key)))
        # 0.2.0 could not unpack .zst and .zip, and kept no record of those that it had seen.
        times = [each.stamp.modified for each in old.bookmarks if old.skipped is None]
        self._unrecorded_until = max(times, default=0)

    def has(self, file: LogFile) -> bool:
        """Whether the file is an old one, or a compressed file that is recorded as skipped."""
        is_old = file.stamp.modified <= self._until.get(_place_of(file), 0)
        if is_old and (self._includes_named or not file.is_named):
            return True
        if file.path.endswith((".zst", ".zip")) and file.stamp.modified < self._unrecorded_until:
            return True
        return is_compressed(file.path) and self._skipped.has(file)


def _place_of(file: LogFile) -> tuple[str, str]:
    """A file's pattern and directory, by which the time of the newest old file is kept."""
    return file.pattern, os.path.dirname(file.path)
