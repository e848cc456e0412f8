"""Giving each file its bookmark: the one that it had under any name, or a new one."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from zlib import crc32

from alertd.logs.contents import Changed, Contents, can_unpack
from alertd.logs.finding import LogFile
from alertd.logs.position import OPENING, WINDOW, Bookmark
from alertd.logs.rotation import earlier_names, is_compressed
from alertd.text import printable

_COMPRESSING = 60.0  # seconds without a change, after which a compressed file will not become whole


class Matching:
    """A bookmark goes to one file. `is_past` says of one that has none that it is no news."""

    def __init__(
        self,
        files: Sequence[LogFile],
        bookmarks: Iterable[Bookmark],
        contents: Contents,
        is_past: Callable[[LogFile], bool],
        now: float,
    ) -> None:
        self.found: dict[LogFile, Bookmark] = {}
        self.unclaimed = list(bookmarks)
        self.problems: dict[str, OSError] = {}
        self.losses: list[tuple[str, str]] = []  # each a file, and what has happened to it
        self.is_unsettled = False  # some file has to wait for another look
        self._by_path = {file.path: file for file in files}
        self._contents = contents
        self._is_past = is_past
        self._now = now
        self._waiting = [f for f in files if not is_compressed(f.path) or can_unpack(f.path)]
        self._waiting.sort(key=lambda file: file.stamp.modified)
        self._match_unchanged()
        for match in (self._match_by_inode, self._match_by_content):
            files, self._waiting = self._waiting, []
            for file in files:
                with self._examining(file):
                    self._waiting += [file] * (file.stamp.size > 0 and not match(file))

    @contextmanager
    def _examining(self, file: LogFile) -> Iterator[None]:
        try:
            yield
        except Changed:
            self.is_unsettled = True
        except OSError as error:
            if file.is_named or not self._is_past(file):
                self.problems[file.path] = error

    def _match_unchanged(self) -> None:
        files = {file.stamp: file for file in self._waiting}
        bookmarks, self.unclaimed = self.unclaimed, []
        for bookmark in bookmarks:
            if file := files.pop(bookmark.stamp, None):
                self.found[file] = bookmark._replace(path=printable(file.path), missing_since=None)
            else:
                self.unclaimed.append(bookmark)
        self._waiting = [file for file in self._waiting if file not in self.found]

    def _match_by_inode(self, file: LogFile) -> bool:
        """Of files that begin alike, this keeps each with its own."""
        same = [each for each in self.unclaimed if each.stamp.inode == file.stamp.inode]
        return not is_compressed(file.path) and self._claim(file, same)

    def _match_by_content(self, file: LogFile) -> bool:
        if is_compressed(file.path):
            opening = self._contents.read(file, 0, OPENING)
            if self._is_past(file) and not any(_opens(each, opening) for each in self.unclaimed):
                return True
            if self._is_being_made(file):
                raise Changed
        if self._is_copy(file) or self._claim(file, self.unclaimed):
            return True
        length, is_whole = self._contents.measure(file)
        if not (is_past := self._is_past(file)) and not is_whole:
            self.losses.append((file.path, "is damaged, so its end cannot be read"))
        head = self._contents.read_all(file, 0, min(length, WINDOW))
        self._keep(file, head, length * is_past)
        return True

    def _is_being_made(self, file: LogFile) -> bool:
        age = abs(self._now - file.changed)
        if age < 1 and os.path.splitext(file.path)[0] in self._by_path:
            return True  # most likely, which spares unpacking it
        return age < _COMPRESSING and not self._contents.measure(file)[1]

    def _is_copy(self, file: LogFile) -> bool:
        """Whether all of it is still in the file that it is named after, which is read instead."""
        directory, read = os.path.dirname(file.path), self._contents.read
        for name in earlier_names(file.name):
            if original := self._by_path.get(os.path.join(directory, name)):
                length = self._contents.measure(file)[0]
                size = min(length, WINDOW)
                if all(
                    read(file, at, size) == read(original, at, size) for at in (length - size, 0)
                ):
                    return True
        return False

    def _claim(self, file: LogFile, bookmarks: Sequence[Bookmark]) -> bool:
        if not bookmarks:
            return False
        length = self._contents.measure(file)[0]
        head = self._contents.read_all(file, 0, min(length, WINDOW))
        alike = [each for each in bookmarks if _opens(each, head)]
        for bookmark in sorted(alike, key=lambda each: each.offset, reverse=True):
            if _may_be(bookmark, file, length) and self._holds(bookmark, file, head, length):
                if bookmark.length > max(length, bookmark.offset):
                    self.losses.append((file.path, "lacks the end of the log that it is a copy of"))
                is_shorter = length < bookmark.offset
                self._keep(
                    file, head, min(bookmark.offset, length), None if is_shorter else bookmark.tail
                )
                self.unclaimed.remove(bookmark)
                return True
        return False

    def _holds(self, bookmark: Bookmark, file: LogFile, head: bytes, length: int) -> bool:
        """As far as the file reaches."""
        size = min(bookmark.length, WINDOW)
        return (length < size or crc32(head[:size]) == bookmark.head) and (
            length < bookmark.offset or self._tail(file, bookmark.offset) == bookmark.tail
        )

    def _keep(self, file: LogFile, head: bytes, offset: int, tail: int | None = None) -> None:
        length = self._contents.measure(file)[0]
        checksums = (
            crc32(head[:OPENING]),
            crc32(head),
            self._tail(file, offset) if tail is None else tail,
        )
        self.found[file] = Bookmark(printable(file.path), file.stamp, length, offset, *checksums)

    def _tail(self, file: LogFile, offset: int) -> int:
        size = min(offset, WINDOW)
        return crc32(self._contents.read_all(file, offset - size, size))


def _opens(bookmark: Bookmark, head: bytes) -> bool:
    size = min(bookmark.length, OPENING)
    return size > 0 and (crc32(head[:size]) == bookmark.opening)


def _may_be(bookmark: Bookmark, file: LogFile, length: int) -> bool:
    """Whether it can be the same log, if it holds the same."""
    is_older = file.stamp.modified <= bookmark.stamp.modified
    if length < bookmark.length:  # a copy, made before the last lines were written
        return is_older and file.stamp.inode != bookmark.stamp.inode
    # A short file that had gone may well have been written anew, with the same words.
    is_new = bookmark.missing_since and bookmark.length < WINDOW and not earlier_names(file.name)
    return is_older or not is_new
