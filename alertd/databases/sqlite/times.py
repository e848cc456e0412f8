"""Times in SQLite, which has no type for them."""

from datetime import UTC, datetime

from alertd.databases.session import Session
from alertd.databases.tables import Table, Term
from alertd.databases.times import Form, Times, unix_seconds_sql
from alertd.times import strict_seconds


class SqliteTimes(Times):
    """Writes the SQL for converting times in SQLite, where they are texts or numbers."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def now(self) -> datetime:
        return datetime.now(UTC).astimezone()  # it has no clock but this host's

    def form(self, table: Table, time: Term) -> Form:
        """Whether a column holds its times as numbers or as text, going by its first 1,000 rows.

        Its declared type says nothing, since any column may hold anything.
        """
        some = f"SELECT typeof({time.sql}) AS type FROM {table.name} LIMIT 1000"
        types = {type_ for (type_,) in self._session.rows(f"SELECT DISTINCT type FROM ({some})")}
        return "number" if types & {"integer", "real"} and "text" not in types else "text"

    def text_seconds(self, sql: str, naive_shift: float, date_shift: float) -> str:
        # SQLite's own functions take 'now', '12:00', any number and February 31 for times.
        return (
            f"CASE typeof({sql}) WHEN 'text'"
            f" THEN alertd_seconds(CAST({sql} AS BLOB), {naive_shift}, {date_shift})"
            f" ELSE {unix_seconds_sql(sql)} END"
        )


def alertd_seconds(text: bytes, naive_shift: float, date_shift: float) -> float | None:
    """The Unix time that a text gives, or None if it is no time, as a function for SQLite's SQL.

    `naive_shift` seconds are added to a time without a zone, and `date_shift` to a bare date.
    """
    # As bytes, since text that is not UTF-8 would fail the statement. UTF-16 has NULs between.
    return strict_seconds(text.replace(b"\0", b"").decode("latin-1"), naive_shift, date_shift)
