"""The names that rotation gives a log.

A few forms are so usual that the name alone shows a rotated file: `earlier_names` knows them. Any
other is learnt from a file that holds what the log held, and is described by its `Naming`.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from alertd.display import printable

_COMPRESSED = re.compile(r"\.(?:gz|xz|bz2|zst|lz4|zip|7z|Z)$")
_DATE = r"(?:\d{4}-?\d\d|\d\d-\d\d-\d{4})[\d._T:-]*"
# A number or a date, at the end or before the extension. Not worker-2.log, which is another log.
_MARK = re.compile(rf"(?:[._-]{_DATE}|\.\d{{1,4}}|\.(?:old|bak)$)(?=(?:\.[a-z]+)?$)")

_CALENDAR = (
    "January February March April May June July August September October November December "
    "Monday Tuesday Wednesday Thursday Friday Saturday Sunday AM PM"
).split()
_CALENDAR_WORD = "|".join([*_CALENDAR, *(word[:3] for word in _CALENDAR)])
# What differs between the rotated files of one log.
_VARYING = re.compile(
    rf"""
      [0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}  # a UUID
    | [0-9a-f]{{16,}}                                      # svlogd's @4000000067c41e2a0b1f3c5d.s
    | \d+
    | (?<![A-Za-z])(?:{_CALENDAR_WORD})(?![a-z])           # app.log-02Mar2026
    """,
    re.VERBOSE,
)
# An end that only some rotations have: the 1 of error.log-old1, or svlogd's .s and .u.
_OPTIONAL_END = re.compile(r"(?<=[a-z])[._-]?#$|(?<=#)\.[su]$")
_STARTS_WITH_TIME = re.compile(r"\W?\d\d[\d._-]{4}")  # 2026-03-02.log.gz
_LONGEST_COUNTER = 3  # digits
_SHORTEST_DATE = 6  # digits


def is_compressed(name: str) -> bool:
    return bool(_COMPRESSED.search(name))


def unpacked(name: str) -> str:
    """The name without the extension that compression gave it."""
    return _COMPRESSED.sub("", name)


@lru_cache(maxsize=100_000)
def earlier_names(name: str) -> tuple[str, ...]:
    """A file's names before the usual rotations: app.log.2 and app.log for app.log.2.gz."""
    earlier = unpacked(name) if is_compressed(name) else _MARK.sub("", name, count=1)
    return (earlier, *earlier_names(earlier)) if earlier and earlier != name else ()


def first_name(name: str) -> str:
    """A file's name before all the usual rotations: app.log for app.log.2.gz."""
    return (name, *earlier_names(name))[-1]


def is_of_another_day(name: str, old: str) -> bool:
    """Whether the file name `old` has a date that `name` lacks.

    Rotation may add a date to a name, but never changes one.
    """
    return bool((date := re.search(_DATE, old)) and date[0].partition(".")[0] not in name)


def starts_with_time(name: str) -> bool:
    """Whether a file name begins with a date or a time, as 2026-03-02.log.gz does."""
    return bool(_STARTS_WITH_TIME.match(name))


class Naming(NamedTuple):
    """What the names of one log's rotated files have in common."""

    shape: str  # relative to the log's directory: old/*-#.log for app.log and old/app-12.log.gz
    width: int  # the length of the longest number or other part that varies

    @classmethod
    def of(cls, path: str, home: str, log: str = "") -> "Naming":
        """The naming of the file at `path`, relative to the directory `home`.

        In its shape, a star stands for the name `log` less its extension, and # for a number or
        another part that varies.
        """
        directory, name = os.path.split(unpacked(path))
        if log and (parts := _around_stem(name, log)):
            name = "*".join(parts)
        if directory != home:
            name = os.path.join(os.path.relpath(directory, home), name)
        name = printable(name)  # as a bookmark has it
        width = max(map(len, _VARYING.findall(name)), default=0)
        return cls(_OPTIONAL_END.sub("", _VARYING.sub("#", name)), width)

    def covers(self, other: "Naming") -> bool:
        """Whether a file with the `other` naming belongs to the same series of rotations.

        The naming of app-9.log covers that of app-10.log, but not that of app-8080.log.
        """
        return other.shape == self.shape and other.width <= max(self.width + 1, _LONGEST_COUNTER)


class LogNames:
    """The names of some logs, searchable by the names of files that may be their rotations."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)
        self._by_stem = defaultdict[str, list[str]](list)
        for name in sorted(self._names):
            self._by_stem[_stem(name)].append(name)
        self._stem_lengths = sorted(set(map(len, self._by_stem)), reverse=True)
        self._name_lengths = sorted(set(map(len, self._names)), reverse=True)

    def within(self, name: str) -> list[str]:
        """The names of the logs that a file's name contains at its start or end, closest first."""
        name = unpacked(name)
        ends = [name[-length:] for length in self._name_lengths if name[-length:] in self._names]
        starts = [log for n in self._stem_lengths for log in self._by_stem.get(name[:n], ())]
        logs = [log for log in dict.fromkeys(starts + ends) if _around_stem(name, log)]
        return sorted(logs, key=lambda log: log not in name)


def is_numbered(name: str, log: str) -> bool:
    """Whether a file name is the log's name with only a number or a time added.

    For app.log, app-1.log is, and app-worker-1.log is not.
    """
    name = unpacked(name)
    if name.startswith(log) and name != log and name[-1].isdigit():  # error.log-old1
        return True
    before, after = _around_stem(name, log) or ("", "")
    mark = before + after.replace(os.path.splitext(log)[1], "", 1)
    words = re.sub(r"[\W_TZ]", "", _VARYING.sub("", mark))
    return bool(_VARYING.search(mark)) and not words


def could_be_another_log(name: str, log: str) -> bool:
    """Whether a numbered file name would suit a separate log as well as a rotation of `log`.

    An example is worker-2.log beside worker.log.
    """
    added_digits = sum(map(str.isdigit, name)) - sum(map(str.isdigit, log))
    keeps_extension = os.path.splitext(name)[1] == os.path.splitext(log)[1]
    return keeps_extension and added_digits < _SHORTEST_DATE


def _stem(log: str) -> str:
    return os.path.splitext(log)[0]


def _around_stem(name: str, log: str) -> tuple[str, str] | None:
    """The parts of a file name before and after the log's name less its extension.

    Returns None if the file is not named after the log.
    """
    stem = _stem(log)
    if name.startswith(stem):
        return "", name.removeprefix(stem)
    if name.endswith(log):
        return name.removesuffix(log), log.removeprefix(stem)
    return None
