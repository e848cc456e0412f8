"""Times in MySQL."""

from collections.abc import Callable
from datetime import datetime, timedelta, timezone

from pymysql.constants import FIELD_TYPE

from alertd.databases.session import Session
from alertd.databases.tables import Table, Term
from alertd.databases.times import Form, Times, unix_seconds_sql
from alertd.times import GO_SUFFIX, ISO_DATE, ISO_TIME, ISO_ZONE, UNIX_TEXT

_FORMS: dict[int, Form] = {
    FIELD_TYPE.TIMESTAMP: "zoned",
    FIELD_TYPE.DATETIME: "naive",
    FIELD_TYPE.DATE: "date",
    **dict.fromkeys((FIELD_TYPE.LONG, FIELD_TYPE.LONGLONG), "number"),
    **dict.fromkeys((FIELD_TYPE.NEWDECIMAL, FIELD_TYPE.DOUBLE), "number"),
    **dict.fromkeys((FIELD_TYPE.VAR_STRING, FIELD_TYPE.STRING, FIELD_TYPE.BLOB), "text"),
}


class MysqlTimes(Times):
    """Writes the SQL for comparing and converting times in MySQL and MariaDB."""

    def __init__(self, session: Session, type_of: Callable[[Table, str], int]) -> None:
        self._type_of = type_of
        self._session = session

    def now(self) -> datetime:
        [(seconds, offset)] = self._session.rows(
            "SELECT unix_timestamp(now(6)), timestampdiff(SECOND, utc_timestamp(), now())"
        )
        return datetime.fromtimestamp(seconds, timezone(timedelta(seconds=offset)))

    def form(self, table: Table, time: Term) -> Form | None:
        return _FORMS.get(self._type_of(table, time.sql))

    def literal(self, time: datetime, form: Form) -> str:
        if form != "zoned" or time.year > 2037:  # past which from_unixtime gives NULL
            return f"TIMESTAMP '{time:%Y-%m-%d %H:%M:%S.%f}'"
        # A TIMESTAMP is compared as the session's clock showed it, and one hour a year comes twice.
        at = time.timestamp()
        return f"least(from_unixtime({at:.6f}), from_unixtime({at + 3600:.6f}) - INTERVAL 1 HOUR)"

    def late_literal(self, time: datetime, form: Form) -> str:
        if form != "zoned" or time.year > 2037:
            return self.literal(time, form)
        at = max(time.timestamp(), 3600)
        before = f"from_unixtime({at - 3600:.6f}) + INTERVAL 1 HOUR"
        return f"greatest(from_unixtime({at:.6f}), {before})"

    def is_real(self, sql: str) -> str:
        return f"month({sql}) * day({sql}) > 0"  # unlike 2020-00-00

    def as_real(self, sql: str, form: Form) -> str:
        first = f"makedate(year({sql}), 1) + INTERVAL greatest(month({sql}) - 1, 0) MONTH"
        return sql if form == "zoned" else f"if({self.is_real(sql)}, {sql}, {first})"

    def seconds(self, sql: str, form: Form) -> str:
        if form == "zoned":
            return f"unix_timestamp({sql})"
        return f"(timestampdiff(MICROSECOND, '1970-01-01', {sql}) * 0.000001)"

    def text_seconds(self, sql: str, naive_shift: float, date_shift: float) -> str:
        text = f"replace(trim(convert({sql} USING utf8mb4)), ',', '.') COLLATE utf8mb4_bin"
        text = f"regexp_replace({text}, '{GO_SUFFIX}', '')"
        zone = f"regexp_substr(substr({text}, 12), '[-+ZU].*')"
        wall = self.seconds(
            f"cast(regexp_substr({text}, '^{ISO_DATE}({ISO_TIME})?') AS datetime(6))", "naive"
        )
        digits = f"rpad(concat('', regexp_replace({zone}, '[^0-9]', ''), '0'), 4, '0')"
        offset = f"if({zone} LIKE '-%', -60, 60) * (left({digits}, 2) * 60 + right({digits}, 2))"
        return f"""CASE
            WHEN {text} NOT REGEXP '^{ISO_DATE}({ISO_TIME}({ISO_ZONE})?)?$' THEN CASE
                WHEN trim({sql}) REGEXP '^{UNIX_TEXT}$' THEN {unix_seconds_sql(f"({sql} + 0)")} END
            WHEN char_length({text}) = 10 THEN {wall} + {date_shift}
            WHEN {zone} <> '' THEN {wall} - {offset}
            ELSE {wall} + {naive_shift}
        END"""
