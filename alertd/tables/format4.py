"""Going on from a position of state format 4, which had no account: what it had read is adopted."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Annotated

from alertd.databases.session import Session
from alertd.databases.times import FLOOR, unix_seconds_sql
from alertd.display import to_text
from alertd.stored import As, from_json
from alertd.tables.axis import LAST_TIME
from alertd.tables.layout import Followed, Layout, fetch
from alertd.tables.marks import STRAY, STRAYS, Mark, mark_of
from alertd.tables.position import Adoption, Position
from alertd.tables.statements import Statements


@dataclass(frozen=True)
class _Stored:
    followed: Annotated[Followed, As("origin")]
    basis: Annotated[str | None, As("marked_by")] = None  # which only later formats have
    # By key. A witness is a key, a time and a checksum of the message.
    cursor: Annotated[int, As("cursor")] = STRAY
    gaps: Annotated[list[tuple[int, int, float | None]], As("gaps")] = field(default_factory=list)
    witnesses: Annotated[list[tuple[int, float | None, int]], As("witnesses")] = field(
        default_factory=list
    )
    # By time. A mark is microseconds and a checksum, and those that were seen have a count.
    floor: Annotated[tuple[int, int], As("floor")] = (0, 0)
    seen: Annotated[list[tuple[int, int, int]], As("seen")] = field(default_factory=list)


def parse_position(stored: str) -> Position:
    """Of any format."""
    if (old := from_json(_Stored, stored)).basis is not None:
        return from_json(Position, stored)
    if old.followed.method == "key":
        adoption = Adoption(old.cursor, gaps=tuple((low, high) for low, high, _ in old.gaps))
    else:
        shift = 2**31 * (old.followed.backend == "postgresql")  # whose checksums had a sign
        counts = {_mark(micros, checksum + shift): rows for micros, checksum, rows in old.seen}
        floor = _mark(old.floor[0], max(old.floor[1] + shift, -1))
        adoption = Adoption(floor, counts=counts, by_old_marks=True)
    witnesses = tuple((key, checksum) for key, _, checksum in old.witnesses)
    return Position(old.followed, "", witnesses=witnesses, adoption=adoption, audited=STRAYS)


def adoption_of(old: Position, table: Statements) -> Adoption | None:
    """Its witnesses tell whether keys have been given out again since."""
    if not (old.adoption and old.witnesses and (message := table.layout.plain_message)):
        return old.adoption
    text = fetch(table.session, message, 200)
    is_same = {
        key: zlib.crc32(to_text(found).encode(errors="replace")) == checksum
        for key, checksum in old.witnesses
        for _, _, found in table.marks(mark_of(key), mark_of(key + 1), 1, text, filtered=False)
    }
    if all(is_same.values()) and table.top() > mark_of(old.witnesses[0][0]):
        return old.adoption
    return replace(old.adoption, until=max(filter(is_same.__getitem__, is_same), default=STRAY))


def mark_sql(session: Session, layout: Layout) -> str:
    """For the text that `read_mark` takes."""
    checksum = session.checksum([fetch(session, term, 2000) for term in layout.identity])
    return session.joined(f"coalesce({_micros(session, layout)}, -1)", "' '", checksum)


def read_mark(text: object) -> Mark:
    return _mark(*map(int, to_text(text).split()))


def _mark(micros: int, checksum: int) -> Mark:
    return mark_of(None if micros < 0 else micros, checksum)


def _micros(session: Session, layout: Layout) -> str:
    if not (time := layout.clock) or not (form := session.times.form(layout.table, time)):
        return "NULL"
    if form == "text":
        seconds = session.times.text_seconds(time.sql, 0, 0)
    else:
        is_number = form == "number"
        seconds = unix_seconds_sql(time.sql) if is_number else session.times.seconds(time.sql, form)
    is_valid = f"{seconds} BETWEEN {FLOOR.timestamp():.0f} AND {LAST_TIME.timestamp():.0f}"
    if form == "text":  # a time with both an offset and a zone's name was none
        is_valid += "".join(f" AND {time.sql} NOT LIKE '% {sign}____ _%'" for sign in "+-")
    return f"CASE WHEN {is_valid} THEN {session.whole(f'{seconds} * 1000000')} END"
