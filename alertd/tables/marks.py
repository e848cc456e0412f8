"""What a row is known by: its ordinal and 32 bits of checksum, as one number that sorts by both."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import add, and_, lshift, mod, rshift
from typing import Any, NamedTuple

Mark = int

NO_ORDINAL = -(2**63) - 1  # stands for the ordinal of the rows that have none
START: Mark = NO_ORDINAL << 32  # their marks begin here,
ORDINALS_START: Mark = (NO_ORDINAL + 1) << 32  # and the others' here,
END: Mark = 2**64 << 32  # and end before this

MODULUS = 65_521  # keeps the sum of ordinals within 64 bits
_LOW_BITS = 2**32 - 1


class Digest(NamedTuple):
    """Of some marks. A count alone would miss a delete and an insert."""

    rows: int = 0
    total: int = 0  # of their checksums, and of their ordinals by the modulus

    @classmethod
    def of(cls, marks: list[Mark]) -> "Digest":
        """They are in order."""
        ordinals = map(rshift, marks[bisect_left(marks, ORDINALS_START) :], repeat(32))
        total = sum(map(mod, map(abs, ordinals), repeat(MODULUS)))
        return cls(len(marks), total + sum(map(and_, marks, repeat(_LOW_BITS))))

    @classmethod
    def sum(cls, digests: Iterable[tuple[int, int]]) -> "Digest":
        return cls(*map(sum, zip(*digests, strict=True)))


def mark_of(ordinal: int | None, checksum: int = 0) -> Mark:
    return ((NO_ORDINAL if ordinal is None else ordinal) << 32) + checksum


def marks_of(ordinals: Sequence[Any], checksums: Sequence[int]) -> list[Mark]:
    if None in ordinals:
        return list(map(mark_of, ordinals, checksums))
    return list(map(add, map(lshift, ordinals, repeat(32)), checksums))


def ordinal_of(mark: Mark) -> int:
    return mark >> 32


def checksum_of(mark: Mark) -> int:
    return mark & _LOW_BITS
