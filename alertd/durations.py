"""Lengths of time and rates, as people and systemd write them."""

import re
from dataclasses import dataclass

from alertd.display import span

DAY = 86400
_MEAN_MONTH = 30.436875 * DAY
_LONGEST = 100 * 12 * _MEAN_MONTH  # so that every sum with today is still a date

_SECONDS = {
    name: size
    for names, size in (
        ("ms msec millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1),
        ("min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", DAY),
        ("w week weeks", 7 * DAY),
    )
    for name in names.split()
}
_MONTHS = {"month": 1, "months": 1, "y": 12, "yr": 12, "year": 12, "years": 12}
_NUMBER = r"[0-9]{1,12}(?:\.[0-9]{1,6})?"
_PART = re.compile(rf"({_NUMBER})\s*([a-z]+)\s*")


@dataclass(frozen=True)
class Duration:
    """A length of time, as calendar months and seconds. They are apart since months differ."""

    months: int = 0
    seconds: float = 0

    @classmethod
    def parse(cls, written: object) -> "Duration":
        """Reads a length of time such as "1h 30min". A `ValueError` says how to mend a bad one."""
        text = str(written).strip().lower()
        if re.fullmatch(_NUMBER, text):
            raise ValueError(f'{text} has no unit; write "{text}s", "{text}min" or "{text} days"')
        if text.startswith("-"):
            raise ValueError(f'"{text}" is negative; write a time such as "10min"')
        if not re.fullmatch(f"(?:{_PART.pattern})+", text):
            raise ValueError(f'"{text}" is no length of time; write one like "90s" or "1h 30min"')
        months, seconds = 0, 0.0
        for amount, unit in _PART.findall(text):
            if unit in _SECONDS:
                seconds += float(amount) * _SECONDS[unit]
            elif unit in _MONTHS and amount.isdigit():
                months += int(amount) * _MONTHS[unit]
            elif unit in _MONTHS:
                raise ValueError(f'"{text}" has part of a calendar month; write it in days')
            elif unit == "m":
                raise ValueError(
                    f'"{written}" could be minutes or months; '
                    f'write "{amount}min" or "{amount} months"'
                )
            else:
                raise ValueError(
                    f'"{unit}" is no unit; write ms, s, min, h, days, weeks, months or years'
                )
        duration = cls(months, seconds)
        if not 0 < duration.total_seconds <= _LONGEST:
            raise ValueError(f'"{text}" is out of range; write more than zero, 100 years at most')
        return duration

    @property
    def total_seconds(self) -> float:
        """The length in seconds, with each month at its mean length."""
        return self.months * _MEAN_MONTH + self.seconds


@dataclass(frozen=True)
class Limit:
    """A limit on mail: at most `count` mails in any `window` seconds."""

    count: int
    window: float

    MOST = 10_000  # the time of each mail in the window is stored

    @classmethod
    def parse(cls, written: object) -> "Limit":
        """Reads a limit such as "10/hour". A `ValueError` says how to mend a wrong one."""
        match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*(\S.*)", str(written))
        if not match:
            raise ValueError(f'"{written}" is no limit; write one like "10/hour" or "3/10min"')
        count, window = int(match[1]), match[2]
        if not 1 <= count <= cls.MOST:
            raise ValueError(f"{count} mails is out of range; write 1 to {cls.MOST}")
        duration = Duration.parse(window if window[0] in "-0123456789" else f"1{window}")
        return cls(count, duration.total_seconds)

    def __str__(self) -> str:
        return f"{self.count}/{span(self.window)}"


@dataclass(frozen=True)
class RepeatAfter:
    """The seconds between the mails about something that goes on, which double up to `most`."""

    least: float
    most: float

    def wait(self, known_for: float) -> float:
        """The seconds after a mail that came `known_for` seconds after the first."""
        return min(self.least + max(known_for, 0), self.most)
