"""The marks of the rows that a watch has counted, in chunks that are loaded only when needed.

A mark is present if its row was last seen in the table, meeting `where`. An absent one is kept for
a while, so that a row which comes back is not counted again.
"""

import math
import zlib
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise, repeat
from operator import sub
from typing import NamedTuple

from alertd.tables.marks import END, START, Digest, Mark

CHUNK = 4_000  # marks
_CACHED = 8  # chunks
_WIDTH = 13  # bytes of the step from one mark to the next
_MOST_UNPACKED = 4 * _CACHED  # changed chunks


class Absence(NamedTuple):
    """How long the mark of a row that has gone is kept, and for how many identical rows."""

    expires: int  # in days since 1970
    rows: int = 1

    @classmethod
    def unpack(cls, number: int) -> "Absence":
        """The absence that `pack` has turned into this number."""
        further_rows, expires = divmod(number, 2**32)
        return cls(expires, further_rows + 1)

    def pack(self) -> int:
        """The absence as one number, for storing."""
        return (self.rows - 1) * 2**32 + self.expires


@dataclass(frozen=True)
class Chunk:
    """Neighbouring marks of an account: those of rows in the table, and of rows that have gone."""

    present: list[Mark] = field(default_factory=list)  # in order, once for each row
    absent: dict[Mark, Absence] = field(default_factory=dict)

    @classmethod
    def unpack(cls, packed: bytes) -> "Chunk":
        """The chunk that `pack` has turned into these bytes."""
        raw = zlib.decompress(packed)
        count, *numbers = (int.from_bytes(raw[n : n + _WIDTH]) for n in range(0, len(raw), _WIDTH))
        present, absent = numbers[:count], numbers[count::2]
        absences = map(Absence.unpack, numbers[count + 1 :: 2])
        return cls(_from_steps(present), dict(zip(_from_steps(absent), absences, strict=True)))

    def counted(self) -> Counter[Mark]:
        """How many rows of each mark have been counted, whether present or absent."""
        rows = Counter({mark: absence.rows for mark, absence in self.absent.items()})
        rows.update(self.present)
        return rows

    def pack(self) -> bytes:
        """The chunk as compressed bytes, with each mark written as the step from the one before."""
        absent = sorted(self.absent)
        pairs = zip(_steps(absent), (self.absent[mark].pack() for mark in absent), strict=True)
        numbers = [len(self.present), *_steps(self.present), *(n for pair in pairs for n in pair)]
        return zlib.compress(b"".join(map(int.to_bytes, numbers, repeat(_WIDTH))), 1)


@dataclass(frozen=True)
class ChunkSummary:
    """What is known of a chunk of marks without loading it.

    The chunk reaches from `low` to the next chunk's `low`.
    """

    low: Mark
    digest: Digest
    expires: int | None  # the day on which the first of the chunk's absent marks expires


class Account:
    """The marks of the rows that a watch has counted, with the changes that are yet to be stored.

    `load` gives the packed chunk that begins at a mark, as it was last stored. Every range here
    reaches from `low` up to before `high`.
    """

    def __init__(
        self,
        summaries: Iterable[ChunkSummary] = (),
        load: Callable[[Mark], bytes | None] = lambda _: None,
    ) -> None:
        self._summaries = sorted(summaries, key=lambda each: each.low)
        self._load = load
        self._cache: dict[Mark, Chunk] = {}
        # None stands for a chunk that has gone. If many have changed, the older ones are packed.
        self._changed: dict[Mark, Chunk | bytes | None] = {}

    def draft(self) -> "Account":
        """A copy of the account to make further changes to.

        The changes to this account must have been stored.
        """
        copy = Account(self._summaries, self._load)
        known = self._cache | self._changed
        chunks = [(low, chunk) for low, chunk in known.items() if isinstance(chunk, Chunk)]
        copy._cache = dict(chunks[-_CACHED:])
        return copy

    @property
    def is_changed(self) -> bool:
        return bool(self._changed)

    @property
    def is_large_change(self) -> bool:
        """Whether so many chunks have changed that they should be stored, to bound the memory."""
        return sum(map(bool, self._changed.values())) >= _CACHED

    def changes(self) -> Iterator[tuple[Mark, tuple[ChunkSummary, bytes] | None]]:
        """Each changed chunk's lowest mark, with its summary and packed bytes, for storing.

        A chunk that has gone has None in their place.
        """
        summaries = {each.low: each for each in self._summaries}
        for low, chunk in self._changed.items():
            packed = chunk.pack() if isinstance(chunk, Chunk) else chunk
            yield low, (summaries[low], packed) if packed else None

    def digest(self, low: Mark, high: Mark) -> Digest:
        """The count and the sum of the account's present marks in a range."""
        numbers = self._overlapping(low, high)
        edges = {*numbers[:1], *numbers[-1:]}
        inner = (self._summaries[number].digest for number in numbers[1:-1])
        outer = (Digest.of(_between(self._chunk(number).present, low, high)) for number in edges)
        return Digest.sum([*inner, *outer])

    def within(self, low: Mark, high: Mark) -> Chunk:
        """The account's present and absent marks in a range, as one chunk."""
        chunks = [self._chunk(number) for number in self._overlapping(low, high)]
        return Chunk(
            [mark for chunk in chunks for mark in _between(chunk.present, low, high)],
            {m: its for chunk in chunks for m, its in chunk.absent.items() if low <= m < high},
        )

    def chunks(self) -> Iterator[Chunk]:
        """All of the account's chunks in order, each loaded when it is reached."""
        return map(self._chunk, range(len(self._summaries)))

    def boundaries(self, low: Mark, high: Mark) -> list[Mark]:
        """The marks at which the account's chunks begin inside a range."""
        return [self._summaries[number].low for number in self._overlapping(low, high)[1:]]

    def has_expired(self, low: Mark, high: Mark, today: int) -> bool:
        """Whether a chunk that overlaps the range has an absent mark that is due to be dropped."""
        days = (self._summaries[number].expires for number in self._overlapping(low, high))
        return any(day is not None and day <= today for day in days)

    def replace(self, low: Mark, high: Mark, new: Chunk, today: int) -> None:
        """Replaces the account's marks in a range with those of `new`.

        Absent marks that have expired are dropped from every chunk that the range touches.
        """
        numbers = self._overlapping(low, high) or range(min(len(self._summaries), 1))
        old = [self._chunk(number) for number in numbers]
        present = [mark for chunk in old for mark in chunk.present]
        present[bisect_left(present, low) : bisect_left(present, high)] = new.present
        absent = {m: its for chunk in old for m, its in chunk.absent.items() if not low <= m < high}
        absent = {mark: its for mark, its in (absent | new.absent).items() if its.expires > today}
        chunks = dict(_split(present, absent))
        self._changed |= dict.fromkeys(self._summaries[number].low for number in numbers) | chunks
        self._summaries[numbers.start : numbers.stop] = (
            ChunkSummary(first, Digest.of(chunk.present), _first_expiry(chunk))
            for first, chunk in chunks.items()
        )
        unpacked = [(at, each) for at, each in self._changed.items() if isinstance(each, Chunk)]
        self._changed |= {at: each.pack() for at, each in unpacked[:-_MOST_UNPACKED]}

    def clear(self, low: Mark = START) -> None:
        """Removes all marks from `low` on from the account."""
        whole = bisect_left(self._summaries, low, key=lambda each: each.low)
        self._changed |= dict.fromkeys(each.low for each in self._summaries[whole:])
        del self._summaries[whole:]
        if self.within(low, END) != Chunk():
            self.replace(low, END, Chunk(), today=0)

    def _overlapping(self, low: Mark, high: Mark) -> range:
        """The numbers of the chunks that may have marks in a range."""
        first = bisect_right(self._summaries, low, key=lambda each: each.low)
        return range(max(first - 1, 0), bisect_left(self._summaries, high, key=lambda s: s.low))

    def _chunk(self, number: int) -> Chunk:
        """The chunk with this number: as changed, else as cached, else loaded from the state."""
        low = self._summaries[number].low
        if chunk := self._changed.get(low):
            return chunk if isinstance(chunk, Chunk) else Chunk.unpack(chunk)
        if not (chunk := self._cache.pop(low, None)):
            chunk = Chunk.unpack(packed) if (packed := self._load(low)) else Chunk()
        self._cache = dict([*self._cache.items(), (low, chunk)][-_CACHED:])
        return chunk


def _first_expiry(chunk: Chunk) -> int | None:
    """The day on which the first of a chunk's absent marks expires, if it has any."""
    return min(chunk.absent.values()).expires if chunk.absent else None


def _split(present: list[Mark], absent: dict[Mark, Absence]) -> Iterator[tuple[Mark, Chunk]]:
    """Splits marks into chunks of like size, and yields each with its lowest mark."""
    if every := sorted([*present, *absent]):
        size = math.ceil(len(every) / math.ceil(len(every) / CHUNK))
        for low, high in pairwise([*dict.fromkeys(every[::size]), END]):
            gone = {mark: its for mark, its in absent.items() if low <= mark < high}
            yield low, Chunk(_between(present, low, high), gone)


def _between(marks: list[Mark], low: Mark, high: Mark) -> list[Mark]:
    """The part of a sorted list of marks that lies in a range."""
    return marks[bisect_left(marks, low) : bisect_left(marks, high)]


def _steps(marks: Sequence[Mark]) -> list[int]:
    """The difference from each mark to the one before, which compresses better than the marks."""
    return list(map(sub, marks, [START, *marks]))


def _from_steps(steps: Sequence[int]) -> list[Mark]:
    """The marks that a list of differences adds up to."""
    return list(accumulate(steps, initial=START))[1:]
