"""Which columns identify a row as one event, and which show that the event has recurred."""

import re

from alertd.databases.session import Session
from alertd.databases.tables import Column, Table, Term
from alertd.tables import column_guessing

# The name of a column that counts how often an error has happened, without its underscores.
_COUNT = re.compile(
    r"(num|total)?(occurr?ences?|hits?|times(seen)?|repeats?|count(er)?)(count)?"  # num_hits
    r"|(seen|error|event|failure)count"  # error_count
)
# The name of a column that says when it last happened, such as last_seen_at.
_LAST_SEEN = re.compile(r"(last|latest)(seen|occurr?ed|occurr?ence|notice|hit)(at|on|time|date)?")


def recurrence(table: Table) -> list[Column]:
    """The columns that an application updates when the error of a row happens again."""
    found = []
    for column in table.columns:
        name = re.sub(r"[\W_]", "", column.name.lower())
        is_count = column.type == "integer" and _COUNT.fullmatch(name)
        if column.readable and (is_count or _LAST_SEEN.fullmatch(name)):
            found.append(column)
    return found


def is_kept_on_edit(time: Term) -> bool:
    """Whether a row keeps this time when it is edited."""
    return not (time.column and (time.column.on_update or column_guessing.is_later(time.column)))


def shows_reused_keys(time: Term) -> bool:
    """Whether a time column can show that a row's key has been given out again.

    A date is too coarse for that, and a time that changes with edits says nothing.
    """
    return is_kept_on_edit(time) and not is_date(time)


def is_date(time: Term) -> bool:
    """Whether a time is a column of dates, with no time of day."""
    return bool(time.column and time.column.declared.lower() == "date")


def message_checksum(session: Session, time: Term, message: Term) -> str:
    """SQL for a checksum of a row's message, or NULL if its time has a fraction of a second."""
    is_fine = f"{session.as_text(time.sql, 'other', 100)} LIKE '%.%'"
    checksum = session.checksum([session.checksum_input(message)])
    return f"CASE WHEN {is_fine} THEN NULL ELSE {checksum} END"
