"""Giving each file its bookmark: the one that it had under any name, or a new one."""

import os
from collections.abc import Callable, Iterable, Sequence
from zlib import crc32

from alertd.logs.contents import Changed, Contents, can_unpack
from alertd.logs.finding import LogFile
from alertd.logs.position import OPENING, UNSEEN, WINDOW, Bookmark
from alertd.logs.rotation import earlier_names, first_name, is_compressed, is_of_another_day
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
        self._new: list[LogFile] = []
        readable = (f for f in files if not is_compressed(f.path) or can_unpack(f.path))
        waiting = self._match_unchanged(sorted(readable, key=lambda file: file.stamp.modified))
        waiting = [file for file in waiting if not self._tried(self._match_by_inode, file)]
        if any(not (each.missing_since or each.is_of_copy) for each in self.unclaimed):
            # A copy may have become all that is left.
            copies = [file for file, bookmark in self.found.items() if bookmark.is_of_copy]
            self.unclaimed += map(self.found.pop, copies)
            waiting = copies + waiting
        for file in waiting:
            self._tried(self._match_by_content, file)
        self._drop_needless(files)

    def _tried(self, match: Callable[[LogFile], bool], file: LogFile) -> bool:
        """Whether the file has been seen to."""
        try:
            return match(file)
        except Changed:
            self.is_unsettled = True
        except OSError as error:
            is_past, size = self._is_past(file), file.stamp.size
            if file.is_named or not (is_past or file.is_stranger):
                self.problems[file.path] = error
            if is_past and file.is_named and not self._of_inode(file):
                self.found[file] = Bookmark(printable(file.path), file.stamp, size, size)
        return True

    def _match_unchanged(self, files: Sequence[LogFile]) -> list[LogFile]:
        """Returns the other files."""
        by_stamp = {file.stamp: file for file in files}
        bookmarks, self.unclaimed = self.unclaimed, []
        for bookmark in bookmarks:
            if bookmark.opening != UNSEEN and (file := by_stamp.pop(bookmark.stamp, None)):
                self.found[file] = bookmark._replace(path=printable(file.path), missing_since=None)
            else:
                self.unclaimed.append(bookmark)
        return [file for file in files if file not in self.found]

    def _match_by_inode(self, file: LogFile) -> bool:
        """Of files that begin alike, this keeps each with its own."""
        return not is_compressed(file.path) and self._claim(file, self._of_inode(file))

    def _of_inode(self, file: LogFile) -> list[Bookmark]:
        same = (each for each in self.unclaimed if each.stamp.inode == file.stamp.inode)
        return [each for each in same if not each.is_of_copy]

    def _match_by_content(self, file: LogFile) -> bool:
        if file.is_stranger:
            return False
        if is_compressed(file.path):
            opening = self._contents.read(file, 0, OPENING)
            if self._is_past(file) and not any(_opens(each, opening) for each in self.unclaimed):
                return True
            if self._is_being_made(file):
                raise Changed
        length, is_whole = self._contents.measure(file)
        is_copy = length > 0 and self._is_copy(file)
        if not is_copy and self._claim(file, [b for b in self.unclaimed if not b.is_of_copy]):
            return True
        copies = [each for each in self.unclaimed if each.is_of_copy and each.length == length]
        if not is_copy and self._claim(file, self._of_earlier_releases(file)):
            return True
        is_copy = is_copy or self._claim(file, copies)
        is_old = is_copy or self._is_past(file)
        if not (is_old or is_whole):
            self.losses.append((file.path, "is damaged, so its end cannot be read"))
        self._keep(file, self._contents.read_all(file, 0, min(length, WINDOW)), length * is_old)
        self.found[file] = self.found[file]._replace(is_of_copy=is_copy)
        self._new.append(file)
        return True

    def _of_earlier_releases(self, file: LogFile) -> list[Bookmark]:
        """A deploy may have copied their logs."""
        alike = (
            each for each in self.found if (each.pattern, each.name) == (file.pattern, file.name)
        )
        return [self.found[each] for each in alike if file.is_current and not each.is_current]

    def _drop_needless(self, files: Sequence[LogFile]) -> None:
        """That of an empty file only serves to tell that it has gone without a trace."""
        inodes = {file.stamp.inode for file in files if not file.is_stranger}
        rotated = {first_name(file.name) for file in self._new if earlier_names(file.name)}
        self.unclaimed = [
            each
            for each in self.unclaimed
            if not each.is_of_copy
            and (
                each.length
                or not (
                    each.stamp.inode in inodes or first_name(os.path.basename(each.path)) in rotated
                )
            )
        ]

    def _is_being_made(self, file: LogFile) -> bool:
        age = abs(self._now - file.changed)
        if age < 1 and os.path.splitext(file.path)[0] in self._by_path:
            return True  # most likely, which spares unpacking it
        return age < _COMPRESSING and not self._contents.measure(file)[1]

    def _is_copy(self, file: LogFile) -> bool:
        """Whether all of it is still in the file that it is named after, or was unpacked from."""
        directory, read = os.path.dirname(file.path), self._contents.read
        packed = self._by_path.get(f"{file.path}.gz")
        is_unpacked = packed in self.found and not self.found[packed].is_of_copy
        for name in (*earlier_names(file.name), *[f"{file.name}.gz"] * is_unpacked):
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
        for each in bookmarks:
            if each.opening == UNSEEN and each.stamp.inode == file.stamp.inode:
                self._keep(file, head, each.offset * (length >= each.offset))
                self.unclaimed.remove(each)
                return True
        alike = [each for each in bookmarks if _opens(each, head)]
        for bookmark in sorted(alike, key=lambda each: each.offset, reverse=True):
            if _may_be(bookmark, file, length) and self._holds(bookmark, file, head, length):
                if bookmark.length > max(length, bookmark.offset):
                    self.losses.append((file.path, "lacks the end of the log that it is a copy of"))
                is_shorter = length < bookmark.offset
                self._keep(
                    file, head, min(bookmark.offset, length), None if is_shorter else bookmark.tail
                )
                if bookmark in self.unclaimed:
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
    is_new = bookmark.missing_since and not earlier_names(file.name)
    is_new = is_new or is_of_another_day(file.name, os.path.basename(bookmark.path))
    return is_older or not (is_new and bookmark.length < WINDOW)
