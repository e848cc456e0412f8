"""Comparing a file with the one that it may be a copy of."""

from bisect import bisect_left

from alertd.logs.contents import Contents
from alertd.logs.listing import LogFile
from alertd.logs.position import WINDOW
from alertd.logs.rotation import is_compressed


def is_within(file: LogFile, original: LogFile, contents: Contents) -> bool:
    """Whether `file` is not empty, and `original` begins with all of its content."""
    head = contents.read(file, 0, WINDOW)
    if not head or head != contents.read(original, 0, len(head)):
        return False  # without unpacking the rest
    return len(head) < WINDOW or _agree_before(contents.measure(file)[0], file, original, contents)


def shared_length(file: LogFile, original: LogFile, contents: Contents) -> int:
    """How many bytes at the start of two files are the same.

    If the files then differ, only whole lines count, and the result is 0 if either is compressed.
    """
    most = min(contents.measure(file)[0], contents.measure(original)[0])
    if _agree_before(most, file, original, contents):
        return most
    if is_compressed(file.path) or is_compressed(original.path):
        return 0
    shared = bisect_left(
        range(1, most + 1), True, key=lambda end: not _agree_before(end, file, original, contents)
    )
    start = max(shared - WINDOW, 0)
    return start + contents.read_all(file, start, shared - start).rfind(b"\n") + 1


def _agree_before(end: int, file: LogFile, other: LogFile, contents: Contents) -> bool:
    """Whether two files have the same WINDOW bytes before the offset `end`."""
    size = min(end, WINDOW)
    return contents.read(file, end - size, size) == contents.read(other, end - size, size)
