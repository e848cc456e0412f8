"""Finding the bookmarks that may be a file's, in the same time however many there are."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from zlib import crc32

from alertd.display import printable
from alertd.logs.listing import LogFile
from alertd.logs.position import OPENING, WINDOW, Bookmark, encoded
from alertd.logs.rotation import earlier_names, is_of_another_day

# Bookmarks that are tried for each key. Thousands of logs can begin with one banner.
_MOST_TRIED = 50


class BookmarkIndex:
    """An ordered set of bookmarks, searchable by a file's inode or by its first bytes."""

    def __init__(self, bookmarks: Iterable[Bookmark] = ()) -> None:
        self._all: dict[Bookmark, None] = {}
        self._by_key = defaultdict[Hashable, dict[Bookmark, None]](dict)
        self._opening_sizes: set[int] = set()
        for bookmark in bookmarks:
            self.add(bookmark)

    def __iter__(self) -> Iterator[Bookmark]:
        return iter(self._all)

    def __contains__(self, bookmark: Bookmark) -> bool:
        return bookmark in self._all

    def add(self, bookmark: Bookmark) -> None:
        self._all[bookmark] = None
        self._opening_sizes.add(min(bookmark.length, OPENING))
        for key in _keys(bookmark):
            self._by_key[key][bookmark] = None

    def remove(self, bookmark: Bookmark) -> None:
        del self._all[bookmark]
        for key in _keys(bookmark):
            del self._by_key[key][bookmark]

    def of_inode(self, inode: int) -> list[Bookmark]:
        return list(self._by_key.get(("inode", inode), ()))

    def opening_like(self, file: LogFile, head: bytes) -> list[Bookmark]:
        """The bookmarks whose files began with the same bytes as `file`, the likeliest first.

        `head` is the file's first WINDOW bytes. Only the first OPENING of them have to match.
        """
        sizes = (size for size in self._opening_sizes if 0 < size <= len(head))
        openings = [(size, crc32(head[:size])) for size in sizes]
        keys = [
            ("path", printable(file.path)),
            *(("log", file.log, *opening) for opening in openings),
            *(("name", os.path.basename(file.log), *opening) for opening in openings),
            ("head", len(head), crc32(head)),
            *(("opening", *opening) for opening in openings),
        ]
        found = (each for key in keys for each in islice(self._by_key.get(key, ()), _MOST_TRIED))
        return [each for each in dict.fromkeys(found) if _opening_matches(each, head)]


def starts_alike(bookmark: Bookmark, head: bytes) -> bool:
    """Whether a file's first bytes match the bookmark's checksums, as far as the file reaches."""
    size = min(bookmark.length, WINDOW)
    return _opening_matches(bookmark, head) and (
        len(head) < size or crc32(head[:size]) == bookmark.head
    )


def moved_to(file: LogFile, bookmark: Bookmark) -> Bookmark:
    """An unchanged file's bookmark, with the file's present path and no longer marked missing."""
    if (bookmark.path, bookmark.log, bookmark.missing_since) == (file.path, file.log, None):
        return bookmark
    return placed(bookmark._replace(missing_since=None, lost_directory=False), file, bookmark)


def placed(bookmark: Bookmark, file: LogFile, old: Bookmark | None) -> Bookmark:
    """A copy of the bookmark with the file's path and log filled in.

    A file whose log is unknown keeps the log of `old`, its previous bookmark.
    """
    path = printable(file.path)
    log = old.log if old and file.has_unknown_log else file.log
    return bookmark._replace(path=path, other_log="" if log == path else encoded(log))


def may_be_of(bookmark: Bookmark, file: LogFile, length: int) -> bool:
    """Whether a file's time, length and name allow it to be the bookmark's file or a copy of it.

    The content is not compared. `length` is the file's length when unpacked.
    """
    is_older = file.stamp.modified <= bookmark.stamp.modified
    if length < bookmark.length:  # a copy, made before the last lines were written
        return is_older and file.stamp.inode != bookmark.stamp.inode
    if is_older or bookmark.length >= WINDOW:
        return True
    # A short file that had gone may well have been written anew, with the same words.
    was_deleted = bookmark.missing_since and not bookmark.lost_directory
    is_anew = was_deleted and file.path == file.log and not earlier_names(file.name)
    return not (is_anew or is_of_another_day(file.name, os.path.basename(bookmark.path)))


def _opening_matches(bookmark: Bookmark, head: bytes) -> bool:
    """Whether `head`, a file's first bytes, matches the bookmark's checksum of the OPENING."""
    size = min(bookmark.length, OPENING)
    return size > 0 and crc32(head[:size]) == bookmark.opening


def _keys(bookmark: Bookmark) -> list[Hashable]:
    """The keys under which the index holds a bookmark."""
    opening = (min(bookmark.length, OPENING), bookmark.opening)
    return [
        ("inode", bookmark.stamp.inode),
        ("path", bookmark.path),
        ("log", bookmark.log, *opening),
        ("name", os.path.basename(bookmark.log), *opening),
        ("head", min(bookmark.length, WINDOW), bookmark.head),
        ("opening", *opening),
    ]
