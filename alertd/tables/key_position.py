"""How far a table has been read, and whether it is still the table that was read.

After TRUNCATE, a restore or, in SQLite, deleting the newest row, keys are used again. A cursor
alone would pass over those rows. So a position keeps witnesses: the time and a checksum of the
newest rows read, of the first, and of a few in between. A witness that has vanished means a
purge. One that has become another row means that its key was used again.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

from alertd.databases.tables import Generation
from alertd.stored import As
from alertd.tables import gaps as gap_list
from alertd.tables.gaps import Fence, Gap
from alertd.tables.layout import Followed
from alertd.text import to_text
from alertd.times import instant, to_time

BEFORE_ALL = -(2**63)

_NEWEST = 32  # rows in a run of witnesses at the cursor
_GAPS_IN_SQL = 2_000


class Witness(NamedTuple):
    key: int
    time: float | None
    checksum: int

    @classmethod
    def of(cls, key: int, time: Any, message: Any) -> "Witness":
        moment = to_time(time, None)
        checksum = zlib.crc32(to_text(message).encode(errors="replace"))
        return cls(key, instant(moment) if moment else None, checksum)


@dataclass(frozen=True)
class KeyPosition:
    """Every row up to `cursor` has been read, except in the gaps."""

    followed: Annotated[Followed, As("origin")]
    cursor: Annotated[int, As("cursor")] = BEFORE_ALL
    gaps: Annotated[tuple[Gap, ...], As("gaps")] = ()
    fence: Annotated[Fence | None, As("fence")] = None
    witnesses: Annotated[tuple[Witness, ...], As("witnesses")] = ()
    marks: Annotated[str, As("marks")] = ""  # the columns that the witnesses were taken from
    generation: Annotated[Generation, As("generation")] = Generation()  # noqa: RUF009 (immutable)

    def witnessed_by(self, more: Iterable[Witness]) -> "KeyPosition":
        by_key = {witness.key: witness for witness in (*self.witnesses, *more)}
        return replace(self, witnesses=tuple(by_key[key] for key in worth_keeping(sorted(by_key))))

    def has_read(self, key: int) -> bool:
        return key <= self.cursor and not gap_list.holds(self.gaps, key)

    def read_sql(self, key: str) -> str:
        """SQL for the rows that have been read. With very many gaps, it errs towards too few."""
        gaps, beyond = self.gaps[:_GAPS_IN_SQL], self.gaps[_GAPS_IN_SQL:]
        read = f"{key} <= {beyond[0].low - 1 if beyond else self.cursor}"
        return f"{read} AND {_outside(gaps, key)}" if gaps else read

    def rewound(self, cursor: int) -> "KeyPosition":
        if cursor == self.cursor:
            return self
        gaps = (gap._replace(high=min(gap.high, cursor)) for gap in self.gaps if gap.low <= cursor)
        witnesses = (witness for witness in self.witnesses if witness.key <= cursor)
        return replace(
            self, cursor=cursor, gaps=tuple(gaps), fence=None, witnesses=tuple(witnesses)
        )


def _outside(gaps: Sequence[Gap], key: str) -> str:
    """A binary search, spelt out."""
    if len(gaps) == 1:
        return f"{key} NOT BETWEEN {gaps[0].low} AND {gaps[0].high}"
    lower, upper = gaps[: len(gaps) // 2], gaps[len(gaps) // 2 :]
    return (
        f"CASE WHEN {key} < {upper[0].low} THEN {_outside(lower, key)}"
        f" ELSE {_outside(upper, key)} END"
    )


def worth_keeping(keys: Sequence[int]) -> list[int]:
    """Of rising keys: the newest, and the oldest in each doubling of the distance from those."""
    oldest: dict[int, int] = {}
    for key in keys[:-_NEWEST]:
        oldest.setdefault((keys[-1] - key).bit_length(), key)
    return [*oldest.values(), *keys[-_NEWEST:]]


def resume_point(
    position: KeyPosition,
    top: Witness | None,
    found: Mapping[int, Witness],
    generation: Generation,
    *,
    comparable: bool,
) -> int:
    """The key up to which the table still holds only rows that were read.

    `top` is the table's highest row up to the cursor, and `found` is what it has now under the
    witnesses' keys. In doubt the answer is low: counting a row twice is better than never.
    """
    old = position.witnesses
    changes = [was != now for was, now in zip(position.generation, generation, strict=True)]
    rebuilt, untouched = all(changes), bool(generation.storage) and not any(changes)
    newest = max((was.time for was in old if was.time is not None), default=None)
    # Rows can leave a view and come back. The cursor stays if a reuse of their keys would show.
    steady = untouched and newest is not None
    if top is None:
        return position.cursor if steady else BEFORE_ALL

    def same(was: Witness) -> bool:
        now = found[was.key]
        if not comparable:
            return not rebuilt
        if was.time is None:  # the same message proves little: errors repeat
            return not rebuilt and was == now
        return was.time == now.time and (untouched or was.checksum == now.checksum)

    alike = [was.key for was in old if was.key in found and same(was)]
    unlike = [was for was in old if was.key in found and not same(was)]
    if len(unlike) > len(alike) and all(was.time is None for was in unlike):
        alike = [key for key in alike if key < unlike[0].key]  # the others match by chance
    intact = max(alike, default=BEFORE_ALL)

    if newest is None or top.time is None:
        younger = not generation.storage  # with nothing else to go by, it may be
    else:
        younger = comparable and top.time > newest
    stranger = top.key not in found and not gap_list.holds(position.gaps, top.key)
    reused = (
        rebuilt
        or any(was.key > intact for was in unlike)
        or (stranger and (younger or not old or top.key < old[0].key))
    )
    return intact if reused else position.cursor if steady else top.key
