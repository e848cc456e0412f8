"""Which files were there before a pattern was first looked at, and are no news."""

import os
from collections import defaultdict
from collections.abc import Sequence

from alertd.logs.finding import LogFile, Survey, directory_of
from alertd.logs.position import FilesPosition


class Past:
    """It has the rotated copies, or with `has_all` also the files that a pattern names.

    They are known by their times, which renaming and logrotate's compression leave alone.
    """

    def __init__(
        self,
        old: FilesPosition,
        survey: Survey,
        patterns: Sequence[str],
        now: float,
        *,
        has_all: bool,
    ) -> None:
        self.began = {pattern: old.began.get(pattern) or int(now * 1e9) for pattern in patterns}
        self._has_all = has_all
        self._until = {
            (place.pattern, directory_of(place)): place.past
            for place in old.places
            if place.past is not None
        }
        newest = defaultdict[tuple[str, str], int](int)
        for file in survey.files:
            is_old = file.pattern not in old.began or file.stamp.modified < old.began[file.pattern]
            if is_old and (has_all or not file.is_named):
                newest[_place_of(file)] = max(newest[_place_of(file)], file.stamp.modified)
        self.places = []
        for place in survey.places:
            key = (place.pattern, directory_of(place))
            if key[1] not in survey.problems:  # a time in the future must not hide what comes
                self._until.setdefault(key, min(newest[key], int((now + 1) * 1e9)))
            self.places.append(place._replace(past=self._until.get(key)))

    def has(self, file: LogFile) -> bool:
        is_old = file.stamp.modified <= self._until.get(_place_of(file), 0)
        return is_old and (self._has_all or not file.is_named)


def _place_of(file: LogFile) -> tuple[str, str]:
    return file.pattern, os.path.dirname(file.path)
