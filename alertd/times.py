"""Reading times, in whatever form an application has written them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Any

# Unix times from 1990 to 2286. In that range their size tells their unit, and none looks like a
# date written as a number, such as 20260131 or 202601311200.
UNIX_SECONDS = (631_152_000, 10**10)
UNIX_UNITS = (1, 10**3, 10**6)

# Exactly the real dates and times, in the regular expressions that Python and SQL share.
ISO_DATE = (
    "([1-9][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)"
    "|(0[13578]|1[02])-31)|(2000|[1-9][0-9](0[48]|[2468][048]|[13579][26]))-02-29)"
)
ISO_TIME = "[T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.,][0-9]{1,9})?)?"
ISO_ZONE = " ?(Z|UTC|[-+](0[0-9]|1[0-4])(:?[0-5][0-9])?)"
# What Go adds after the offset: the zone's name, and a reading of its monotonic clock.
GO_SUFFIX = "(?<= [-+][0-9]{4}) ([A-Za-z]{3,5}|[-+][0-9]{2,4})( m=[-+][0-9.]+)?$"
UNIX_TEXT = "[0-9]{1,20}([.][0-9]{1,30})?"
_ISO = re.compile(f"{ISO_DATE}({ISO_TIME}(?P<zone>{ISO_ZONE})?)?")
_GO_SUFFIX = re.compile(GO_SUFFIX)
_EPOCH = datetime(1970, 1, 1)


def to_time(value: object, zone: tzinfo | None) -> datetime | None:
    """A time that has no zone gets `zone`, or stays without. None if there is no time to read."""
    if isinstance(value, str):
        text = value.strip()
        if text[4:5] == "-":
            with suppress(ValueError):
                text = _GO_SUFFIX.sub("", text).replace("UTC", "Z")
                time = datetime.fromisoformat(text[:11] + text[11:].replace(" ", ""))
                if 2 < time.year < 9998:  # beyond that, a change of zone overflows
                    return _storable(time if time.tzinfo else time.replace(tzinfo=zone))
            return None
        with suppress(ValueError):
            value = float(text)
    if isinstance(value, int | float):
        for unit in UNIX_UNITS:
            if UNIX_SECONDS[0] <= value / unit < UNIX_SECONDS[1]:
                return datetime.fromtimestamp(value / unit, UTC)
    return None


def _storable(time: datetime) -> datetime:
    """An offset with seconds, as zones had before 1900, would not be read back from JSON."""
    offset = time.utcoffset()
    return time.astimezone(UTC) if offset and offset.total_seconds() % 60 else time


def first_and_last(values: list[Any], zone: tzinfo | None) -> list[datetime]:
    """Some times, among which are the first and the last of all."""
    with suppress(TypeError):  # values of one form sort as their times do, so two are enough
        low, high = min(values), max(values)
        first, last = to_time(low, zone), to_time(high, zone)
        is_one_form = isinstance(low, str) and low[10:11] == high[10:11]
        if first and last and is_one_form and first.utcoffset() == last.utcoffset():
            return [first, last]
    return [time for value in set(values) if (time := to_time(value, zone))]


def instant(time: datetime) -> float:
    """For putting times in order, also those without a zone."""
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def strict_seconds(text: str, naive_shift: float, date_shift: float) -> float | None:
    """The Unix time of text that can mean nothing else. What lacks a zone or a time is shifted."""
    text = _GO_SUFFIX.sub("", text.strip(" "))
    if match := _ISO.fullmatch(text):
        if zone := match["zone"]:
            wall = text.removesuffix(zone)
            return datetime.fromisoformat(wall + zone.strip().replace("UTC", "Z")).timestamp()
        shift = date_shift if len(text) == 10 else naive_shift
        return (datetime.fromisoformat(text) - _EPOCH).total_seconds() + shift
    time = to_time(text, None) if re.fullmatch(UNIX_TEXT, text) else None
    return time.timestamp() if time else None
