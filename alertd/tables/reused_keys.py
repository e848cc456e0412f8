"""Keys that are given out again, where the marks alone would not show it."""

from collections import Counter

from alertd.tables.account import Account, Chunk
from alertd.tables.marks import ORDINALS_START, Mark, mark_of, ordinal_of
from alertd.tables.statements import Statements

LastCounted = tuple[tuple[int, int], ...]

_LAST_COUNTED = 32
_MOST_IN_A_SECOND = 10_000


def without_reused(known: Counter[Mark], present: Counter[Mark], before: Chunk) -> Counter[Mark]:
    """Where most keys have got other messages, those among them with the same are so by chance."""
    lost = {ordinal_of(mark) for mark in before.present if mark not in present}
    changed = [mark for mark in present if mark not in known and ordinal_of(mark) in lost]
    among = {mark for mark in known if changed and changed[0] < mark < changed[-1]}
    if len(changed) > len(among):
        return Counter({mark: rows for mark, rows in known.items() if mark not in among})
    return known


def last_counted(table: Statements, account: Account, cursor: Mark) -> LastCounted:
    """A key that is given out again within the second differs only in its message."""
    if not table.layout.message_checksum or cursor <= ORDINALS_START:
        return ()
    low = table.step(cursor, -_LAST_COUNTED - 1) or ORDINALS_START
    if not table.layout.is_indexed:
        low = mark_of(ordinal_of(cursor - 1))
    counted = set(account.within(low, cursor).present)
    found = _messages(table, low, cursor)
    return tuple((ordinal_of(mark), found[mark]) for mark in found if mark in counted)


def forget_reused(
    table: Statements, account: Account, were: LastCounted, today: int, *, is_singly: bool
) -> Mark | None:
    """Returns where to read from again, if the last last_counted have all become other rows.

    `is_singly` says that the last few keys can be given out again, and not only all of them.
    """
    old, high = dict(were), mark_of(were[-1][0] + 1)
    found = {ordinal_of(m): now for m, now in _messages(table, mark_of(were[0][0]), high).items()}
    same = [key for key in old if found.get(key) == old[key]]
    changed = [key for key in old if key in found and key > max(same, default=key - 1)]
    if not changed or (same and not is_singly):
        return None
    low = mark_of(changed[0]) if same else table.step(high, -_MOST_IN_A_SECOND) or ORDINALS_START
    is_then = table.layout.same_time_as(changed[-1])
    rows = table.marks(low, high, _MOST_IN_A_SECOND, is_then, filtered=False)
    doubtful, known = {mark for mark, _, then in rows if then}, account.within(low, high)
    present = [mark for mark in known.present if mark not in doubtful]
    absent = {mark: its for mark, its in known.absent.items() if mark not in doubtful}
    account.replace(low, high, Chunk(present, absent), today)
    return mark_of(ordinal_of(min(doubtful, default=high)))


def _messages(table: Statements, low: Mark, high: Mark) -> dict[Mark, int]:
    found = table.marks(low, high, _LAST_COUNTED * 2, table.layout.message_checksum, filtered=False)
    return {mark: checksum for mark, _, checksum in found if checksum is not None}
