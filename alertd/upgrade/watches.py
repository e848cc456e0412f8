"""A watch's position of format 4, which had no account: the rows that it had read are adopted.

`convert` rewrites such positions when the state is migrated. The rest needs the table, so
`alertd.tables` loads it by name when it polls from a converted position.
"""

import json
import zlib
from dataclasses import dataclass, field, replace
from typing import Annotated

from alertd.databases.session import Session
from alertd.databases.times import FLOOR, unix_seconds_sql
from alertd.display import to_text
from alertd.state import sources
from alertd.state.store import Transaction
from alertd.stored import As, from_json, to_json
from alertd.tables.axis import LAST_TIME
from alertd.tables.layout import Followed, Layout, text_sql
from alertd.tables.marks import NO_ORDINAL, START, Mark, mark_of
from alertd.tables.position import Adoption, Position
from alertd.tables.statements import Statements


@dataclass(frozen=True)
class _OldPosition:
    """A watch's position as format 4 stored it."""

    followed: Annotated[Followed, As("origin")]
    # By key. Each of the last counted rows has a key, a time and a checksum of the message.
    cursor: Annotated[int, As("cursor")] = NO_ORDINAL
    gaps: Annotated[list[tuple[int, int, float | None]], As("gaps")] = field(default_factory=list)
    last_counted: Annotated[list[tuple[int, float | None, int]], As("witnesses")] = field(
        default_factory=list
    )
    # By time. An old mark is microseconds and a checksum. Each that was seen has a number of rows.
    floor: Annotated[tuple[int, int], As("floor")] = (0, 0)
    seen: Annotated[list[tuple[int, int, int]], As("seen")] = field(default_factory=list)


def convert(tx: Transaction) -> None:
    """Rewrites each watch's position that is still of format 4, and leaves the others as they are.

    A state of format 8 has such a position too, if its watch has not run since format 4.
    """
    for key, stored in sources.positions(tx).items():
        if key.startswith("watch.") and "marked_by" not in json.loads(stored):
            sources.advance(tx, key, to_json(position_of(stored)))


def position_of(stored: str) -> Position:
    """Today's position for one of format 4. Its `basis` is empty until its first poll."""
    old = from_json(_OldPosition, stored)
    if old.followed.method == "key":
        adoption = Adoption(old.cursor, gaps=tuple((low, high) for low, high, _ in old.gaps))
    else:
        shift = 2**31 if old.followed.backend == "postgresql" else 0  # its checksums had a sign
        counts = {_mark(micros, checksum + shift): rows for micros, checksum, rows in old.seen}
        floor = _mark(old.floor[0], max(old.floor[1] + shift, -1))
        adoption = Adoption(floor, counts=counts, by_old_marks=True)
    last_counted = tuple((key, checksum) for key, _, checksum in old.last_counted)
    return Position(
        old.followed, basis="", last_counted=last_counted, adoption=adoption, audited=START
    )


def adoption_of(old: Position, table: Statements) -> Adoption | None:
    """The adoption to go on with, at the first poll from a position that was of format 4.

    If the last counted rows show that keys have been given out again since, the adoption ends at
    the last of those rows that is unchanged.
    """
    if not (old.adoption and old.last_counted and (message := table.layout.plain_message)):
        return old.adoption
    text = text_sql(table.session, message, 200)
    is_same = {
        key: zlib.crc32(to_text(found).encode(errors="replace")) == checksum
        for key, checksum in old.last_counted
        for _, _, found in table.marks(
            mark_of(key), mark_of(key + 1), most=1, note=text, filtered=False
        )
    }
    if all(is_same.values()) and table.top() > mark_of(old.last_counted[0][0]):
        return old.adoption
    unchanged = [key for key in is_same if is_same[key]]
    return replace(old.adoption, until=max(unchanged, default=NO_ORDINAL))


def old_mark_sql(session: Session, layout: Layout) -> str:
    """SQL for the mark that format 4 gave a row, as text: its microseconds and its checksum."""
    checksum = session.checksum([text_sql(session, term, 2000) for term in layout.identity])
    return session.joined(f"coalesce({_micros(session, layout)}, -1)", "' '", checksum)


def parse_old_mark(text: object) -> Mark:
    """A row's mark of format 4, from the text that `old_mark_sql` selects."""
    return _mark(*map(int, to_text(text).split()))


def _mark(micros: int, checksum: int) -> Mark:
    """A mark of format 4 as one number. Negative `micros` stand for a row without a time."""
    return mark_of(None if micros < 0 else micros, checksum)


def _micros(session: Session, layout: Layout) -> str:
    """SQL for a row's time as format 4 read it: microseconds of Unix time, or NULL."""
    if not (time := layout.followed_time) or not (form := session.times.form(layout.table, time)):
        return "NULL"
    if form == "text":
        seconds = session.times.text_seconds(time.sql, naive_shift=0, date_shift=0)
    elif form == "number":
        seconds = unix_seconds_sql(time.sql)
    else:
        seconds = session.times.seconds(time.sql, form)
    is_valid = f"{seconds} BETWEEN {FLOOR.timestamp():.0f} AND {LAST_TIME.timestamp():.0f}"
    if form == "text":  # a time with both an offset and a zone's name was none
        is_valid += "".join(f" AND {time.sql} NOT LIKE '% {sign}____ _%'" for sign in "+-")
    return f"CASE WHEN {is_valid} THEN {session.whole(f'{seconds} * 1000000')} END"
