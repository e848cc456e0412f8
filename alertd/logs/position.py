"""How far the files of one source have been read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple, TypeVar
from urllib.parse import quote, unquote

from alertd.stored import As

WINDOW = 16_384  # bytes at the start of a file, and before its offset, by which it is known
UNSEEN = -1  # for the checksums of a file that could not be opened
OPENING = 64  # bytes by which a copy is known that is shorter than that

# Seconds for which all files that have gone are remembered, and for which the latest of them are.
_ALL_MISSING_KEPT = 3600
_SOME_MISSING_KEPT = 30 * 86400
_MOST_MISSING = 200


class Stamp(NamedTuple):
    """While it stays the same, a file has not changed."""

    inode: int
    size: int
    modified: int  # nanoseconds


class Bookmark(NamedTuple):
    path: str  # where its file was last seen, as printable text
    stamp: Stamp
    length: int  # of the content, which differs from the size if that is compressed
    offset: int
    # Checksums of the OPENING, and of the WINDOW at the start and before the offset.
    opening: int = UNSEEN
    head: int = UNSEEN
    tail: int = UNSEEN
    missing_since: float | None = None
    is_of_copy: bool = False  # of a file whose content is read elsewhere
    other_log: str = ""  # the encoded path of its log, unless that is `path`
    lost_directory: bool = False  # it is missing because its whole directory was
    formats: tuple[str, ...] = ()  # the names of those that have been found in it

    @property
    def unread(self) -> int:
        return self.length - self.offset

    @property
    def log(self) -> str:
        """The path under which its file was written, before any rotation."""
        return decoded(self.other_log) if self.other_log else self.path


class Skipped(NamedTuple):
    """A file that is not read: an old compressed one, or one that is only named like a log."""

    path: str  # encoded
    stamp: Stamp
    tail: int  # the checksum of its last WINDOW, not unpacked
    missing_since: float | None = None


class Place(NamedTuple):
    """Where a pattern has led, past all links. It is still looked at when they lead elsewhere."""

    pattern: str
    directory: str  # encoded, like the name
    name: str  # a glob
    is_current: bool = True
    past: int | None = None  # when the newest file there that is no news was modified


@dataclass(frozen=True)
class FilesPosition:
    # For each pattern, when it was first looked at, in nanoseconds.
    began: Annotated[dict[str, int], As("began")]
    places: Annotated[list[Place], As("places")] = field(default_factory=list)
    bookmarks: Annotated[list[Bookmark], As("bookmarks")] = field(default_factory=list)
    # None in what 0.2.0 has stored.
    skipped: Annotated[list[Skipped] | None, As("skipped")] = None
    # For each pattern whose directory has ever been there, whether it is now. Likewise for files.
    has_directory: Annotated[dict[str, bool], As("has_directory")] = field(default_factory=dict)
    has_files: Annotated[dict[str, bool], As("has_files")] = field(default_factory=dict)


_Record = TypeVar("_Record", Bookmark, Skipped)


def as_missing(records: Iterable[_Record], now: float) -> list[_Record]:
    """The records of files that have gone, for as long as those may come back."""
    missing = [each._replace(missing_since=each.missing_since or now) for each in records]
    missing.sort(key=lambda each: each.missing_since or 0)
    return [
        each
        for newer, each in zip(reversed(range(len(missing))), missing, strict=True)
        if now - (each.missing_since or 0)
        < (_SOME_MISSING_KEPT if newer < _MOST_MISSING else _ALL_MISSING_KEPT)
    ]


def encoded(path: str) -> str:
    """The path in percent-encoding, since a path need not be text."""
    return quote(path, errors="surrogateescape")


def decoded(path: str) -> str:
    return unquote(path, errors="surrogateescape")
