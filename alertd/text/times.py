"""The times at which lines of a log begin."""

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
# Verbose, and without groups of its own.
TIME = rf"""(?:
    (?: \d{{4}}[-/.]\d\d[-/.]\d\d(?:[T_-]|\ {{1,2}})
      | (?:[A-Z][a-z]{{2}},\ )?\d\d?[-/\ ]{_MONTH}[-/\ ]\d{{4}}[:\ ]
      | (?:[A-Z][a-z]{{2}},?\ )?{_MONTH}\ {{1,2}}\d\d?(?:,?\ \d{{4}},?)?[ ]
      | \d\d?[-/.]\d\d?[-/.]\d{{4}},?\  | \d\d[-/]\d\d[-/]\d\d\  | \d{{6}}\ {{1,2}}
    )?{_CLOCK}(?:\ 20\d\d(?=\]))?(?:{_ZONE})?
    | \d{{4}}-\d\d-\d\d[T\ ]\d\d:\d\d(?![:\d]) | \d\d?:\d\d[AP]M | 1\.\d+e\+09(?=\t)
    | 1[5-9]\d{{8}}(?:\d{{3}})?(?=[\]:]) )"""

_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| UTC| ?[-+][\d:]+)?")
_PARTS = re.compile(
    r"(?P<date>.*?)(?P<hour>\d\d?):(?P<minute>\d\d):(?P<second>\d\d)(?!:\d\d\b|\d)(?:[.,:]\d+)?"
    r"(?:\s(?P<half>[AP])M)?(?: (?P<year>\d{4}))? ?(?P<zone>.*)"
)


def in_iso(written: str) -> str | None:
    """A time in ISO 8601, or None if it does not say which day it is.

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
        return time.isoformat() + zone * (zone in ("Z", "UTC") or zone.startswith(("+", "-")))
    return None


def are_together(one: str | float | None, other: str | float | None) -> bool:
    """Whether two times of one log, as written or in ISO 8601, are as close as one write takes."""
    if one == other:
        return True
    first, second = (_moment(each) for each in (one, other))
    if first is None or second is None:  # of a day that is not known, the clock has to do
        return str(one).partition(".")[0] == str(other).partition(".")[0]
    return abs(first - second) <= _TOGETHER


def _moment(time: str | float | None) -> float | None:
    found = to_time(time, None) or (to_time(in_iso(time), None) if isinstance(time, str) else None)
    return instant(found) if found else None


def _day(written: str) -> datetime:
    numbers = [int(number) for number in re.findall(r"\d+", written)]
    month = next((number for number, name in enumerate(_MONTHS, 1) if name in written), None)
    match month, numbers:
        case None, [year, month_number, day] if year > 1000:
            return datetime(year, month_number, day)
        case int(), [day, year]:
            return datetime(year, month, day)
        case int(), [day]:  # syslog's, which is the last such day
            latest = datetime.now() + timedelta(days=1)
            return datetime(latest.year - ((month, day) > (latest.month, latest.day)), month, day)
    raise ValueError("the day and the month cannot be told apart")
