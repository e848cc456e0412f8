"""How far the files of one source have been read."""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from alertd.stored import As

WINDOW = 16_384  # bytes at the start of a file, and before its offset, by which it is known
UNSEEN = -1  # for the checksums of a file that could not be opened
OPENING = 64  # bytes by which a copy is known that is shorter than that


class Stamp(NamedTuple):
    """While it stays the same, a file has not changed."""

    inode: int
    size: int
    modified: int  # nanoseconds


class Bookmark(NamedTuple):
    path: str  # where its file was last seen; only to be shown
    stamp: Stamp
    length: int  # of the content, which differs from the size if that is compressed
    offset: int
    # Checksums of the OPENING, and of the WINDOW at the start and before the offset.
    opening: int = UNSEEN
    head: int = UNSEEN
    tail: int = UNSEEN
    missing_since: float | None = None
    is_of_copy: bool = False  # of a file whose content is read elsewhere

    @property
    def unread(self) -> int:
        return self.length - self.offset


class Place(NamedTuple):
    """Where a pattern has led, past all links. It is still looked at when they lead elsewhere."""

    pattern: str
    directory: str  # percent-encoded like the name, since a path need not be text
    name: str  # a glob
    is_current: bool = True
    past: int | None = None  # when the newest file there that is no news was modified


@dataclass(frozen=True)
class FilesPosition:
    # For each pattern, when it was first looked at, in nanoseconds.
    began: Annotated[dict[str, int], As("began")]
    places: Annotated[list[Place], As("places")] = field(default_factory=list)
    bookmarks: Annotated[list[Bookmark], As("bookmarks")] = field(default_factory=list)
