"""Telling a table that is being restored from one that has started over.

A restore creates the table empty, and brings the old rows back later. Marks that hold a time
outlast that as absent ones. Other marks may come to belong to new rows, so they are dropped once
their rows have gone. To keep them, the watch leaves its account alone until the restore is over.
"""

from collections.abc import Callable
from dataclasses import replace

from alertd.databases.errors import BadValue, TooSlow
from alertd.tables.account import Account
from alertd.tables.layout import Layout
from alertd.tables.marks import END, ORDINALS_START, START, mark_of, ordinal_of
from alertd.tables.position import Position
from alertd.tables.statements import Statements

_BULK = 100  # rows. So many at once are brought by a restore, and fewer by the application
_LONGEST_PAUSE = 60.0  # seconds in the middle of a table's rows, after which no more are expected


def is_recreated(layout: Layout, old: Position) -> bool:
    """Whether the table has been dropped and created again since the position was stored."""
    # Older positions have no `creation`, but PostgreSQL's `storage` begins with it.
    was = old.generation.creation or old.generation.storage.partition(":")[0]
    return was not in ("", layout.table.generation.creation)


def waiting(
    table: Statements, old: Position, account: Account, now: float, has_unread: Callable[[], bool]
) -> Position | None:
    """The position to keep while a restore may yet bring a table's old rows back.

    It is None if the watch is to go on. The watch waits only while the table has no unread row, so
    nothing is mailed later for the wait.
    """
    layout = table.layout
    # Under other marks, only the checksum of a key can tell an old row from a new one.
    has_keys = layout.is_unique and old.has_checksums_of(layout)
    if not (is_recreated(layout, old) if old.fits(layout) else has_keys):
        return None
    if table.is_empty():
        return replace(old, restored=0, audited=None, audited_at=now) if _has_any(account) else None
    rows = _rows_of_part(table, old, account) if old.fits(layout) else None
    if rows is None or _is_too_few(rows, account):
        return None
    if not old.restored or rows >= old.restored + _BULK:
        until = now + _LONGEST_PAUSE
    elif rows == old.restored and now < old.rested_at:
        until = old.rested_at
    else:
        return None
    # As an audit that rests, so that there is a poll when the wait is over.
    return None if has_unread() else replace(old, restored=rows, audited=START, rested_at=until)


def has_started_over(table: Statements, old: Position, account: Account) -> bool:
    """Whether a table that was created anew has so few rows that they only seem to be old ones."""
    if not is_recreated(table.layout, old):
        return False
    rows = _rows_of_part(table, old, account)
    return rows is not None and _is_too_few(rows, account)


def _has_any(account: Account) -> bool:
    """Whether the account has any mark, present or absent."""
    return next(account.chunks(), None) is not None


def _is_too_few(rows: int, account: Account) -> bool:
    """Whether a table has too few rows, beside those in the account, to be amid a restore."""
    return rows < min(_BULK, account.digest(START, END).rows / 2)


def _rows_of_part(table: Statements, old: Position, account: Account) -> int | None:
    """How many wanted rows the table has, if it may hold only a part of its old ones.

    That is so if they are fewer than were counted, and the marks of the others would be lost.
    Otherwise it is None.
    """
    layout, counted = table.layout, account.digest(START, END).rows
    if layout.keeps_absent(ORDINALS_START if layout.followed_by else START):
        return None
    try:
        if layout.followed_by and _has_newest_rows(table, old, account):
            return None  # at most, older ones were purged
        rows = table.count_wanted(counted)
    except (BadValue, TooSlow):
        return None
    return rows if rows < counted else None


def _has_newest_rows(table: Statements, old: Position, account: Account) -> bool:
    """Whether the table still has as many rows just before the cursor as were counted there."""
    last = max(mark_of(ordinal_of(old.cursor - 1)), ORDINALS_START)
    has_as_many = table.digest(last, old.cursor).rows >= account.digest(last, old.cursor).rows
    return has_as_many and table.top() >= old.cursor
