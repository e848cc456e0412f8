"""What a row is known by: its address and 32 bits of checksum, as one number that sorts by both."""

from collections.abc import Iterable
from typing import NamedTuple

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
        addresses = sum(abs(mark >> 32) % MODULUS for mark in marks if mark >= FIRST)
        return cls(len(marks), sum(mark & _LOW_BITS for mark in marks) + addresses)

    @classmethod
    def sum(cls, digests: Iterable[tuple[int, int]]) -> "Digest":
        return cls(*map(sum, zip(*digests, strict=True)))


def mark_of(address: int | None, checksum: int = 0) -> Mark:
    return ((STRAY if address is None else address) << 32) + checksum


def address_of(mark: Mark) -> int:
    return mark >> 32


def checksum_of(mark: Mark) -> int:
    return mark & _LOW_BITS
