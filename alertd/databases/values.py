"""Making sense of what a row holds, whatever that is."""

from contextlib import suppress
from datetime import UTC, datetime, tzinfo

# Unix times from 1973 to 2286, the range in which their size tells their unit.
UNIX_SECONDS = (10**8, 10**10)
UNIX_UNITS = (1, 10**3, 10**6)


def to_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        odd = text.count("\ufffd") + text.count("\0")
        return "(binary data)" if odd > len(text) / 10 else text
    return "" if value is None else str(value)


def to_time(value: object, zone: tzinfo | None) -> datetime | None:
    """A time that has no zone gets `zone`, or stays without. None if there is no time to read."""
    if isinstance(value, str):
        text = value.strip()
        if text[4:5] == "-":
            with suppress(ValueError):
                time = datetime.fromisoformat(text.replace(" UTC", "Z").replace(" +", "+"))
                if 1 < time.year < 9999:  # beyond that, a change of zone overflows
                    return time if time.tzinfo else time.replace(tzinfo=zone)
            return None
        with suppress(ValueError):
            value = float(text)
    if isinstance(value, int | float):
        for unit in UNIX_UNITS:
            if UNIX_SECONDS[0] <= value / unit < UNIX_SECONDS[1]:
                return datetime.fromtimestamp(value / unit, UTC)
    return None


def instant(time: datetime) -> float:
    """For putting times in order, also those without a zone."""
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
