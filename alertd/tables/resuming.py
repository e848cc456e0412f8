"""Fitting a stored position to the table and the watch as they are now."""

from contextlib import suppress
from dataclasses import replace

from alertd import lazy
from alertd.databases.errors import DatabaseError
from alertd.tables import restoring
from alertd.tables.account import Account
from alertd.tables.layout import Layout
from alertd.tables.marks import NO_ORDINAL, ORDINALS_START, START, Mark, mark_of, ordinal_of
from alertd.tables.position import Adoption, Position
from alertd.tables.statements import Statements


def first_position(layout: Layout) -> Position:
    """The position of a watch that has read none of its table's rows."""
    return Position(
        layout.followed,
        layout.basis,
        layout.where,
        generation=layout.table.generation,
        key_type=layout.key_type,
        time_type=layout.time_type,
        primary_key=layout.table.key,
    )


def begin(table: Statements, account: Account, *, skips_old: bool) -> Position:
    """Empties the account, and returns the position of a watch that starts, or starts anew.

    With `skips_old`, the rows that are there already will make no events.
    """
    account.clear()
    new = first_position(table.layout)
    return _adopting(new, table.top()) if skips_old else new


def has_moved_rows(layout: Layout, old: Position) -> bool:
    """Whether the followed time has changed its type, so that the account needs a translation."""
    is_whole = old.basis and not old.adoption  # the account has every row that is not new
    return bool(is_whole) and not layout.is_by_key and _has_other_axis(layout, old)


def resume(table: Statements, old: Position, account: Account) -> Position:
    """The position to go on from, given a stored one and the table and watch as they are now.

    It empties the account if the table has started over, or its rows have other ordinals.
    """
    layout = table.layout
    new = first_position(layout)
    if not old.basis:  # converted from format 4, and not polled since
        adoption = lazy.load("alertd.upgrade.watches:adoption_of")(old, table)
        return replace(new, adoption=adoption, audited=old.audited)  # which finds the cursor too
    if _is_truncated(layout, old) or restoring.has_started_over(table, old, account):
        account.clear()  # nothing else could tell its rows from the old ones
        return new
    if not old.fits(layout):
        return _marking_anew(new, old, account, table)
    if old.where != layout.where and old.where:
        adopting = _adopting(new, old.cursor)
        with suppress(DatabaseError), table.session.reading():  # a column of it may be gone
            table.session.rows(f"SELECT 1 FROM {layout.table.name} WHERE {old.where} LIMIT 0")
            return adopting if old.adoption else _adopting(new, old.cursor, unless=old.where)
        return adopting
    return replace(
        old,
        followed=new.followed,
        where=new.where,
        key_type=new.key_type,
        time_type=new.time_type,
        primary_key=new.primary_key,
        restored=0,
        audited=START if restoring.is_recreated(layout, old) else old.audited,
    )


def _is_truncated(layout: Layout, old: Position) -> bool:
    """Whether a table with a key and no time has been emptied, and its sequence restarted.

    A restore renews its files too, and so does a change to the type of the key.
    """
    was, now = old.generation, layout.table.generation
    if was.storage == now.storage or was.numbering == now.numbering:
        return False
    is_explained = restoring.is_recreated(layout, old) or old.key_type not in ("", layout.key_type)
    return layout.is_by_key and not layout.time and not is_explained


def _has_other_axis(layout: Layout, old: Position) -> bool:
    """Whether a row may now have another ordinal than when the position was stored."""
    if layout.is_by_key:
        return old.axis_basis.split()[:1] != layout.axis_basis.split()[:1]
    return old.axis_basis != layout.axis_basis or old.time_type not in ("", layout.time_type)


def _adopting(position: Position, cursor: Mark, unless: str = "") -> Position:
    """The position changed so that the rows before `cursor` are adopted, and make no events.

    Rows that meet the SQL condition `unless` make events all the same.
    """
    adoption = Adoption(ordinal_of(max(cursor, ORDINALS_START) - 1), unless)
    return replace(position, cursor=cursor, adoption=adoption, audited=START)


def _marking_anew(new: Position, old: Position, account: Account, table: Statements) -> Position:
    """The position in which the rows that have been counted are adopted under their new marks.

    Where rows may have been added since the last poll, only as many are old as were counted.
    """
    if _has_other_axis(table.layout, old):  # the old cursor means nothing
        account.clear()
        return _adopting(new, table.top())
    last = ordinal_of(max(old.cursor, ORDINALS_START) - 1)
    counts = {
        ordinal: account.digest(mark_of(ordinal), mark_of(ordinal + 1)).rows
        for ordinal in (NO_ORDINAL, last)
    }
    adoption = old.adoption or Adoption(last - 1, only_known=True, counts=counts)
    return replace(new, cursor=old.cursor, adoption=adoption, audited=START)
