"""What a row is known by: its address and 32 bits of checksum, as one number that sorts by both."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import add, and_, lshift, mod, rshift
from typing import Any, NamedTuple

Mark = int

STRAY = -(2**63) - 1  # stands for the address of the rows that have none
STRAYS: Mark = STRAY << 32  # their marks begin here,
FIRST: Mark = (STRAY + 1) << 32  # and the others' here,
END: Mark = 2**64 << 32  # and end before this

MODULUS = 65_521  # keeps the sum of addresses within 64 bits
_LOW_BITS = 2**32 - 1


class Digest(NamedTuple):
    """Of some marks. A count alone would miss a delete and an insert."""

    rows: int = 0
    total: int = 0  # of their checksums, and of their addresses by the modulus

    @classmethod
    def of(cls, marks: list[Mark]) -> "Digest":
        """They are in order."""
        addresses = map(rshift, marks[bisect_left(marks, FIRST) :], repeat(32))
        total = sum(map(mod, map(abs, addresses), repeat(MODULUS)))
        return cls(len(marks), total + sum(map(and_, marks, repeat(_LOW_BITS))))

    @classmethod
    def sum(cls, digests: Iterable[tuple[int, int]]) -> "Digest":
        return cls(*map(sum, zip(*digests, strict=True)))


def mark_of(address: int | None, checksum: int = 0) -> Mark:
    return ((STRAY if address is None else address) << 32) + checksum


def marks_of(addresses: Sequence[Any], checksums: Sequence[int]) -> list[Mark]:
    if None in addresses:
        return list(map(mark_of, addresses, checksums))
    return list(map(add, map(lshift, addresses, repeat(32)), checksums))


def address_of(mark: Mark) -> int:
    return mark >> 32


def checksum_of(mark: Mark) -> int:
    return mark & _LOW_BITS
