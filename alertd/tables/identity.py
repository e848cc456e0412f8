"""Which columns make a row the event that it is."""

import re

from alertd.databases.session import Session
from alertd.databases.tables import Column, Table, Term
from alertd.tables import column_guessing

_COUNT = re.compile(
    r"(num|total)?(occurr?ences?|hits?|times(seen)?|repeats?|count(er)?)(count)?"
    r"|(seen|error|event|failure)count"
)
_LAST_SEEN = re.compile(r"(last|latest)(seen|occurr?ed|occurr?ence|notice|hit)(at|on|time|date)?")


def recurrence(table: Table) -> list[Column]:
    """Those that an application updates when the error of a row happens again."""
    return [
        column
        for column, name in ((c, re.sub(r"[\W_]", "", c.name.lower())) for c in table.columns)
        if column.readable
        and (_LAST_SEEN.fullmatch(name) or (column.type == "integer" and _COUNT.fullmatch(name)))
    ]


def is_kept_on_edit(time: Term) -> bool:
    """Whether a row keeps this time when it is edited."""
    return not (time.column and (time.column.on_update or column_guessing.is_later(time.column)))


def shows_reused_keys(time: Term) -> bool:
    """Whether it shows that a key has been given out again. A date is too coarse."""
    return is_kept_on_edit(time) and not is_date(time)


def is_date(time: Term) -> bool:
    return bool(time.column and time.column.declared.lower() == "date")


def message_checksum(session: Session, time: Term, message: Term) -> str:
    """SQL for a checksum of the message. It is NULL if the time has a fraction of a second."""
    is_fine = f"{session.as_text(time.sql, 'other', 100)} LIKE '%.%'"
    checksum = session.checksum([session.checksum_input(message)])
    return f"CASE WHEN {is_fine} THEN NULL ELSE {checksum} END"
