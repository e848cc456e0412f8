"""A row's mark: its ordinal and 32 bits of checksum, as one number that sorts by both."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import add, and_, lshift, mod, rshift
from typing import Any, NamedTuple

Mark = int

NO_ORDINAL = -(2**63) - 1  # stands for the ordinal of the rows that have none
START: Mark = NO_ORDINAL << 32  # the lowest mark: those of rows without an ordinal begin here
ORDINALS_START: Mark = (NO_ORDINAL + 1) << 32  # where the marks of rows with an ordinal begin
END: Mark = 2**64 << 32  # above all marks

MODULUS = 65_521  # keeps the sum of ordinals within 64 bits
_LOW_BITS = 2**32 - 1


class Digest(NamedTuple):
    """A count and a sum over some marks, by which two sets of marks are compared.

    A count alone would miss a delete and an insert.
    """

    rows: int = 0
    total: int = 0  # of their checksums, and of their ordinals by the modulus

    @classmethod
    def of(cls, marks: list[Mark]) -> "Digest":
        """The digest of a sorted list of marks."""
        ordinals = map(rshift, marks[bisect_left(marks, ORDINALS_START) :], repeat(32))
        total = sum(map(mod, map(abs, ordinals), repeat(MODULUS)))
        return cls(len(marks), total + sum(map(and_, marks, repeat(_LOW_BITS))))

    @classmethod
    def sum(cls, digests: Iterable[tuple[int, int]]) -> "Digest":
        """The digest of several sets of marks together, from the digest of each."""
        return cls(*map(sum, zip(*digests, strict=True)))


def mark_of(ordinal: int | None, checksum: int = 0) -> Mark:
    """A row's mark, the one number that is made of its ordinal and its checksum.

    Without a checksum, it is the lowest mark of that ordinal.
    """
    return ((NO_ORDINAL if ordinal is None else ordinal) << 32) + checksum


def marks_of(ordinals: Sequence[Any], checksums: Sequence[int]) -> list[Mark]:
    """The marks of many rows, from their ordinals and their checksums."""
    if None in ordinals:
        return list(map(mark_of, ordinals, checksums))
    return list(map(add, map(lshift, ordinals, repeat(32)), checksums))


def ordinal_of(mark: Mark) -> int:
    return mark >> 32


def checksum_of(mark: Mark) -> int:
    return mark & _LOW_BITS
