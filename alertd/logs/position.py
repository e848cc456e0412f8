"""How far the files of one source have been read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple, TypeVar
from urllib.parse import quote, unquote

from alertd.stored import As

WINDOW = 16_384  # bytes at the start of a file, and before its offset, by which it is known
UNSEEN = -1  # for the checksums of a file that could not be opened
OPENING = 64  # bytes at the start, by which a copy is known that is shorter than the WINDOW

# Seconds for which a file that has gone is remembered: any, and one of the last _MOST_MISSING.
_ALL_MISSING_KEPT = 3600
_SOME_MISSING_KEPT = 30 * 86400
_MOST_MISSING = 200


class Stamp(NamedTuple):
    """A file's inode, size and time. While they stay the same, the file is taken for unchanged."""

    inode: int
    size: int
    modified: int  # nanoseconds


class Bookmark(NamedTuple):
    """How far one file has been read, with checksums that find its content under any name."""

    path: str  # where its file was last seen, as printable text
    stamp: Stamp
    length: int  # of the content, which differs from the size if that is compressed
    offset: int  # in the content, up to which it has been read
    # Checksums of the OPENING, and of the WINDOW at the start and before the offset.
    opening: int = UNSEEN
    head: int = UNSEEN
    tail: int = UNSEEN
    missing_since: float | None = None
    is_of_copy: bool = False  # its file is a copy, whose content is read from the original
    other_log: str = ""  # the encoded path of its log, unless that is `path`
    lost_directory: bool = False  # it is missing because its whole directory was
    formats: tuple[str, ...] = ()  # the names of the log formats that have been found in its file

    @property
    def unread(self) -> int:
        """How many bytes of the file's content come after the offset."""
        return self.length - self.offset

    @property
    def log(self) -> str:
        """The path under which the bookmark's file was written, before any rotation."""
        return decoded(self.other_log) if self.other_log else self.path


class Skipped(NamedTuple):
    """The record of a file that is not read.

    That is an old compressed file, or one that is only named like a log.
    """

    path: str  # encoded
    stamp: Stamp
    tail: int  # the checksum of its last WINDOW, not unpacked
    missing_since: float | None = None


class Place(NamedTuple):
    """A real directory and a file name in it, to which a pattern has led through any links.

    The place is still listed when the links lead elsewhere.
    """

    pattern: str
    directory: str  # encoded, like the name
    name: str  # a glob
    is_current: bool = True  # the pattern still leads here
    old_until: int | None = None  # the mtime of the newest file there that is too old to be read


@dataclass(frozen=True)
class FilesPosition:
    """All that is stored of one source's log files: where they are, and how far each is read."""

    # For each pattern, when it was first scanned, in nanoseconds.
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
    """The records of files that have gone, marked as missing, less those missing for too long."""
    missing = [each._replace(missing_since=each.missing_since or now) for each in records]
    missing.sort(key=lambda each: each.missing_since or 0)
    kept = []
    for index, each in enumerate(missing):
        is_among_latest = len(missing) - index <= _MOST_MISSING
        kept_for = _SOME_MISSING_KEPT if is_among_latest else _ALL_MISSING_KEPT
        if now - (each.missing_since or 0) < kept_for:
            kept.append(each)
    return kept


def encoded(path: str) -> str:
    """The path in percent-encoding, since a path need not be text."""
    return quote(path, errors="surrogateescape")


def decoded(path: str) -> str:
    """The path that a percent-encoded one stands for."""
    return unquote(path, errors="surrogateescape")
