"""The times at which lines of a log begin."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_MONTH = f"(?:{'|'.join(_MONTHS)})"
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?(?:\ [AP]M)?"
_ZONE_NAME = r"UTC|GMT|MSK|(?!CRIT|GET|POST|PUT)[A-Z]{1,3}T|[A-Z]\w+/[\w/+-]+(?=\])"
_ZONE = rf"(?:Z|\ ?[-+]\d\d(?::?\d\d)?|\ (?:{_ZONE_NAME}))\b"
# Verbose, and without groups of its own.
TIME = rf"""(?:
    (?: \d{{4}}[-/.]\d\d[-/.]\d\d(?:[T_]|\ {{1,2}})
      | \d\d?[-/\ ]{_MONTH}[-/\ ]\d{{4}}[:\ ]
      | (?:[A-Z][a-z]{{2}},?\ )?{_MONTH}\ {{1,2}}\d\d?(?:,\ \d{{4}})?[ ]
      | \d\d?[/.]\d\d?[/.]\d{{4}},?\  | \d{{6}}\ {{1,2}}
    )?{_CLOCK}(?:\ 20\d\d(?=\]))?(?:{_ZONE})?
    | \d{{4}}-\d\d-\d\d[T\ ]\d\d:\d\d(?![:\d]) | \d\d?:\d\d[AP]M | 1\.\d+e\+09(?=\t) )"""

_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:[\d:.,]+(?:Z| UTC| ?[-+][\d:]+)?")
_PARTS = re.compile(
    r"(?P<date>.*?)(?P<hour>\d\d?):(?P<minute>\d\d):(?P<second>\d\d)(?!:|\d)(?:[.,]\d+)?"
    r"(?: (?P<half>[AP])M)?(?: (?P<year>\d{4}))? ?(?P<zone>.*)"
)


def in_iso(written: str) -> str | None:
    """None if it does not say which day it is. A zone that is only abbreviated is left out."""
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
        zone = parts["zone"].replace("GMT", "UTC")
        if "/" in zone:
            return time.replace(tzinfo=ZoneInfo(zone)).isoformat()
        return time.isoformat() + zone * (zone in ("Z", "UTC") or zone.startswith(("+", "-")))
    return None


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
