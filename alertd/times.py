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
    "([1-9][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])"  # up to the 28th, as in 2026-02-28
    "|(0[13-9]|1[0-2])-(29|30)"  # the 29th and 30th, but not of February
    "|(0[13578]|1[02])-31)"  # the 31st of a long month
    "|(2000|[1-9][0-9](0[48]|[2468][048]|[13579][26]))-02-29)"  # a leap day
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
    """Reads an ISO time or a Unix time from a value, or returns None if it has none.

    A time that has no zone gets `zone`, or stays without.
    """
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
    """The time, in UTC if its offset has seconds, as zones had before 1900.

    Such an offset would not be read back from JSON.
    """
    offset = time.utcoffset()
    return time.astimezone(UTC) if offset and offset.total_seconds() % 60 else time


def first_and_last(values: list[Any], zone: tzinfo | None) -> list[datetime]:
    """Reads enough of some values as times to have the earliest and the latest among them."""
    with suppress(TypeError):  # values of one form sort as their times do, so two are enough
        low, high = min(values), max(values)
        first, last = to_time(low, zone), to_time(high, zone)
        is_one_form = isinstance(low, str) and low[10:11] == high[10:11]
        if first and last and is_one_form and first.utcoffset() == last.utcoffset():
            return [first, last]
    return [time for value in set(values) if (time := to_time(value, zone))]


def instant(time: datetime) -> float:
    """A time's Unix time, for putting times in order. One without a zone is taken as UTC."""
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def strict_seconds(text: str, naive_shift: float, date_shift: float) -> float | None:
    """The Unix time of a text that can mean nothing else, or None.

    A time without a zone is taken as UTC plus `naive_shift` seconds, and a date alone as its
    midnight in UTC plus `date_shift`.
    """
    text = _GO_SUFFIX.sub("", text.strip(" "))
    if match := _ISO.fullmatch(text):
        if zone := match["zone"]:
            wall = text.removesuffix(zone)
            return datetime.fromisoformat(wall + zone.strip().replace("UTC", "Z")).timestamp()
        shift = date_shift if len(text) == 10 else naive_shift
        return (datetime.fromisoformat(text) - _EPOCH).total_seconds() + shift
    time = to_time(text, None) if re.fullmatch(UNIX_TEXT, text) else None
    return time.timestamp() if time else None
