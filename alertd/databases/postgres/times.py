"""Times in PostgreSQL."""

from datetime import datetime

from alertd.databases.session import Session
from alertd.databases.tables import Table, Term
from alertd.databases.times import Form, Times, unix_seconds_sql
from alertd.times import GO_SUFFIX, ISO_DATE, ISO_TIME, ISO_ZONE, UNIX_TEXT

_FORMS: dict[str, Form] = {
    "timestamp with time zone": "zoned",
    "timestamp without time zone": "naive",
    "date": "date",
    **dict.fromkeys(("integer", "bigint", "numeric", "real", "double precision"), "number"),
    **dict.fromkeys(("text", "character varying", "character"), "text"),
}


class PostgresTimes(Times):
    """Writes the SQL for comparing and converting times in PostgreSQL."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def now(self) -> datetime:
        return datetime.fromisoformat(self._session.one("SELECT now()::text"))

    def form(self, table: Table, time: Term) -> Form | None:
        if time.column:
            return _FORMS.get(time.column.declared)
        none = f"(SELECT {time.sql} FROM {table.name} LIMIT 0)"
        return _FORMS.get(self._session.one(f"SELECT pg_typeof({none})::text"))

    def literal(self, time: datetime, form: Form) -> str:
        type_ = {"zoned": "timestamptz", "naive": "timestamp", "date": "date"}[form]
        return f"{type_} '{time.isoformat()}'"

    def seconds(self, sql: str, form: Form) -> str:
        return f"date_part('epoch', {sql})"

    def text_seconds(self, sql: str, naive_shift: float, date_shift: float) -> str:
        # The patterns admit real dates only, since one cast that fails would fail the statement.
        text = f"replace(btrim({sql}), ',', '.')"  # Python's logging writes 10:00:00,123
        text = f"regexp_replace({text}, '{GO_SUFFIX}', '')"
        return f"""CASE
            WHEN {text} !~ '^{ISO_DATE}({ISO_TIME}({ISO_ZONE})?)?$' THEN CASE
                WHEN btrim({sql}) ~ '^{UNIX_TEXT}$' THEN {unix_seconds_sql(f"{sql}::float8")} END
            WHEN length({text}) = 10 THEN date_part('epoch', {text}::date) + {date_shift}
            WHEN substr({text}, 12) ~ '[-+ZU]' THEN date_part('epoch', {text}::timestamptz)
            ELSE date_part('epoch', {text}::timestamp) + {naive_shift}
        END"""
