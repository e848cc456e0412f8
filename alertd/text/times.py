"""Finding, converting and comparing the times that stand at the start of a log's lines."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from alertd.times import instant, to_time

_TOGETHER = 1.0  # seconds
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_MONTH = f"(?:{'|'.join(_MONTHS)})"
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d{1,9}|:\d{3}\b)?(?:\s[AP]M)?"
_ZONE_NAME = r"UTC|GMT|MSK|(?!CRIT|GET|POST|PUT)[A-Z]{1,3}T|[A-Z]\w+/[\w/+-]+(?=\])"
_ZONE = rf"(?:Z|\ ?[-+]\d\d(?::?\d\d)?|\ GMT[-+]\d{{4}}|\ (?:{_ZONE_NAME}))\b"
# A time as logs write it. The pattern is verbose, and has no groups. Its forms, in order:
# - a clock with an optional zone, after one of these dates or none: 2026-03-09, 09/Mar/2026,
#   Mon Mar 9, 09.03.2026, 26/03/09 or 260309;
# - a time without seconds: 2026-03-09 07:30 or 7:30AM;
# - a Unix time: 1.773041405e+09 or 1773041405.
TIME = rf"""(?:
    (?: \d{{4}}[-/.]\d\d[-/.]\d\d(?:[T_-]|\ {{1,2}})
      | (?:[A-Z][a-z]{{2}},\ )?\d\d?[-/\ ]{_MONTH}[-/\ ]\d{{4}}[:\ ]
      | (?:[A-Z][a-z]{{2}},?\ )?{_MONTH}\ {{1,2}}\d\d?(?:,?\ \d{{4}},?)?[ ]
      | \d\d?[-/.]\d\d?[-/.]\d{{4}},?\  | \d\d[-/]\d\d[-/]\d\d\  | \d{{6}}\ {{1,2}}
    )?{_CLOCK}(?:\ 20\d\d(?=\]))?(?:{_ZONE})?
    | \d{{4}}-\d\d-\d\d[T\ ]\d\d:\d\d(?![:\d]) | \d\d?:\d\d[AP]M | 1\.\d+e\+09(?=\t)
    | 1[5-9]\d{{8}}(?:\d{{3}})?(?=[\]:]) )"""

_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| UTC| ?[-+][\d:]+)?")
# The parts of a time that is not in ISO 8601: "Mar 9, 2026 7:30:05 PM UTC"
_PARTS = re.compile(
    r"(?P<date>.*?)(?P<hour>\d\d?):(?P<minute>\d\d):(?P<second>\d\d)(?!:\d\d\b|\d)(?:[.,:]\d+)?"
    r"(?:\s(?P<half>[AP])M)?(?: (?P<year>\d{4}))? ?(?P<zone>.*)"
)


def in_iso(written: str) -> str | None:
    """A log's time converted to ISO 8601, or None if it does not say which day it is.

    A zone that is only abbreviated is left out.
    """
    if _ISO.fullmatch(written):
        return written
    if not (parts := _PARTS.fullmatch(written)):
        return None
    hour = int(parts["hour"])
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "P")
    with suppress(ValueError, ZoneInfoNotFoundError, OSError):
        day = _day(f"{parts['date']} {parts['year'] or ''}")
        time = day.replace(hour=hour, minute=int(parts["minute"]), second=int(parts["second"]))
        zone = parts["zone"].replace("GMT+", "+").replace("GMT-", "-").replace("GMT", "UTC")
        if "/" in zone:
            return time.replace(tzinfo=ZoneInfo(zone)).isoformat()
        if zone in ("Z", "UTC") or zone.startswith(("+", "-")):
            return time.isoformat() + zone
        return time.isoformat()
    return None


def are_together(one: str | float | None, other: str | float | None) -> bool:
    """Whether two times in one log are within a second, as those of one write are.

    Each may be as it is written, in ISO 8601, or a Unix time.
    """
    if one == other:
        return True
    first, second = (_moment(each) for each in (one, other))
    if first is None or second is None:  # of a day that is not known, the clock has to do
        return str(one).partition(".")[0] == str(other).partition(".")[0]
    return abs(first - second) <= _TOGETHER


def _moment(time: str | float | None) -> float | None:
    """A log's time as a Unix time, or None if it cannot be read."""
    found = to_time(time, None) or (to_time(in_iso(time), None) if isinstance(time, str) else None)
    return instant(found) if found else None


def _day(written: str) -> datetime:
    """The date in a text such as "09/Mar/2026". Raises `ValueError` if it is ambiguous."""
    numbers = [int(number) for number in re.findall(r"\d+", written)]
    month = next((number for number, name in enumerate(_MONTHS, 1) if name in written), None)
    match month, numbers:
        case None, [year, month_number, day] if year > 1000:
            return datetime(year, month_number, day)
        case int(), [day, year]:
            return datetime(year, month, day)
        case int(), [day]:  # syslog's, which is the last such day
            latest = datetime.now() + timedelta(days=1)
            is_last_year = (month, day) > (latest.month, latest.day)
            return datetime(latest.year - 1 if is_last_year else latest.year, month, day)
    raise ValueError("the day and the month cannot be told apart")
