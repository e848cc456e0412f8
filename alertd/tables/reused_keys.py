"""Noticing that a table's keys have been given out again, where the marks alone do not show it."""

from collections import Counter

from alertd.tables.account import Account, Chunk
from alertd.tables.marks import ORDINALS_START, Mark, mark_of, ordinal_of
from alertd.tables.statements import Statements

LastCounted = tuple[tuple[int, int], ...]

_LAST_COUNTED = 32
_MOST_IN_A_SECOND = 10_000


def without_reused(known: Counter[Mark], present: Counter[Mark], before: Chunk) -> Counter[Mark]:
    """The known marks, less those that only match by chance after keys were given out again.

    Where most keys of a stretch have got other messages, the rows among them with the same message
    are new as well.
    """
    lost = {ordinal_of(mark) for mark in before.present if mark not in present}
    changed = [mark for mark in present if mark not in known and ordinal_of(mark) in lost]
    among = {mark for mark in known if changed and changed[0] < mark < changed[-1]}
    if len(changed) > len(among):
        return Counter({mark: rows for mark, rows in known.items() if mark not in among})
    return known


def last_counted(table: Statements, account: Account, cursor: Mark) -> LastCounted:
    """The last few counted keys before the cursor, each with a checksum of its row's message.

    A key that is given out again within the second differs only in its message.
    """
    if not table.layout.message_checksum or cursor <= ORDINALS_START:
        return ()
    low = table.step(cursor, -_LAST_COUNTED - 1) or ORDINALS_START
    if not table.layout.is_indexed:
        low = mark_of(ordinal_of(cursor - 1))
    counted = set(account.within(low, cursor).present)
    found = _messages(table, low, cursor)
    return tuple((ordinal_of(mark), found[mark]) for mark in found if mark in counted)


def forget_reused(
    table: Statements, account: Account, counted: LastCounted, today: int, *, is_singly: bool
) -> Mark | None:
    """Takes rows out of the account if the last counted keys now have other messages.

    Returns the mark to read from again, or None if no key was given out again. `is_singly` says
    that the last few keys can be given out again, and not only all of them.
    """
    old, high = dict(counted), mark_of(counted[-1][0] + 1)
    messages = _messages(table, mark_of(counted[0][0]), high)
    found = {ordinal_of(mark): checksum for mark, checksum in messages.items()}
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
    """The checksum of the message for each of a range's first marks whose time is in seconds."""
    found = table.marks(low, high, _LAST_COUNTED * 2, table.layout.message_checksum, filtered=False)
    return {mark: checksum for mark, _, checksum in found if checksum is not None}
