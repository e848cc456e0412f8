"""Schedules as crontab(5) writes them, and the times at which Debian's cron runs them.

It uses only the standard library, so that a timer can run it as a script that starts quickly.

Usage: schedules.py SCHEDULE ZONE|"" AFTER    (prints the next time, in seconds since 1970)
"""

import re
import sys
from bisect import bisect
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

AT_BOOT = "@reboot"
NICKNAMES = {
    "@hourly": "0 * * * *",
    **dict.fromkeys(("@daily", "@midnight"), "0 0 * * *"),
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    **dict.fromkeys(("@yearly", "@annually"), "0 0 1 1 *"),
}
WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday sunday".split()
_MONTHS = "january february march april may june july august september october november december"
# One item in a field's list, such as *, 5, mon-fri or 10-20/5.
_ITEM = re.compile(r"(?:\*|(?P<first>\w+)(?:-(?P<last>\w+))?)(?:/(?P<step>[0-9]{1,4}))?", re.ASCII)
# Seconds. cron takes a change of the clock by this much for a correction, and just follows it.
_CORRECTION = 3 * 3600
_LONGEST_WAIT = 41 * 366  # days, for a 29 February on a given weekday


class Field(NamedTuple):
    """One of the five fields of cron's schedules, with the values and names that it allows."""

    noun: str
    values: range
    names: list[str] = []  # noqa: RUF012

    def read(self, written: str) -> list[int]:
        """The values that a list such as `1,10-20/5` names, in order."""
        return sorted({value for item in written.split(",") for value in self._item(item)})

    def runs_backwards(self, item: str) -> bool:
        """Whether an item is a range that ends before it begins, as `22-2` and `mon-sun` do."""
        found = _ITEM.fullmatch(item)
        if not (found and found["last"]):
            return False
        return self._number(found["first"]) > self._number(found["last"])

    def _item(self, item: str) -> range:
        """The values that one item of the field's list names, such as `*`, `5` or `10-20/5`."""
        if not (found := _ITEM.fullmatch(item)) or not int(found["step"] or 1):
            raise ValueError(f'"{item}" is no {self.noun}; write one like *, 5, 1-5 or */2')
        first, last = self.values[0], self.values[-1]
        if found["first"]:
            first = self._number(found["first"])
        if found["last"]:
            last = self._number(found["last"])
        elif found["first"] and not found["step"]:
            last = first
        if self.noun == "weekday" and first > 0 and last == 0:  # as in fri-sun
            last = 7
        if first > last:
            raise ValueError(f'"{item}" runs backwards; write it as two ranges')
        return range(first, last + 1, int(found["step"] or 1))

    def _number(self, written: str) -> int:
        """The field's value that a number or a name such as `mon` stands for."""
        if written.isdigit() and len(written) < 5 and int(written) in self.values:
            return int(written)
        for number, name in zip(self.values, self.names, strict=False):
            if len(written) >= 3 and name.startswith(written.lower()):
                return number
        limits = f"{self.values[0]} to {self.values[-1]}"
        raise ValueError(f'"{written}" is no {self.noun}; write one from {limits}')


FIELDS = (
    Field("minute", range(60)),
    Field("hour", range(24)),
    Field("day", range(1, 32)),
    Field("month", range(1, 13), _MONTHS.split()),
    Field("weekday", range(8), WEEKDAYS),
)


class CronSchedule(NamedTuple):
    """A parsed schedule of cron's: the minutes, hours, days, months and weekdays that it names.

    Its methods' times are seconds since 1970, and a zone of None is the local one.
    """

    minutes: list[int]
    hours: list[int]
    days: list[int]
    months: list[int]
    weekdays: list[int]  # Sunday is 0
    takes_either_day: bool  # neither the day nor the weekday begins with a star
    has_fixed_time: bool  # neither the minute nor the hour begins with a star

    def next_time(self, after: float, zone: tzinfo | None) -> int | None:
        """The schedule's first Unix time after `after`, or None if its date never comes."""
        # A run that the clock skipped late yesterday is today's.
        yesterday = datetime.fromtimestamp(after, zone).date() - timedelta(days=1)
        for days in range(_LONGEST_WAIT):
            readings = self.readings_on(yesterday + timedelta(days=days))
            times = [at for each in readings for at in self.times_for(each, zone) if at > after]
            if times:
                return min(times)
        return None

    def readings_on(self, day: date) -> Iterator[datetime]:
        """The clock times, without a zone, that the schedule names on this day."""
        matches = (day.day in self.days, day.isoweekday() % 7 in self.weekdays)
        day_matches = any(matches) if self.takes_either_day else all(matches)
        if day.month in self.months and day_matches:
            for hour in self.hours:
                for minute in self.minutes:
                    yield datetime.combine(day, time(hour, minute))

    def times_for(self, reading: datetime, zone: tzinfo | None) -> list[int]:
        """The Unix times at which a job runs for a time that the clock shows once, twice or never.

        As cron(8) has it, a job with a fixed time runs once whatever the clock does: when the clock
        skips that time, or when it first shows it. Any other job follows the clock.
        """
        first, second = (int(reading.replace(tzinfo=zone, fold=n).timestamp()) for n in (0, 1))
        if first == second:
            return [first]
        runs_once = self.has_fixed_time and abs(first - second) < _CORRECTION
        if first < second:
            return [first] if runs_once else [first, second]
        if not runs_once:
            return []
        # For a skipped reading, the two lie on either side of the change.
        around = range(second, first + 1)
        return [around[bisect(around, reading, key=lambda at: _reading_at(at, zone))]]


def parse(schedule: str) -> CronSchedule | None:
    """Parses a schedule of cron's: five fields, or a nickname such as @daily.

    Returns None for @reboot and for a calendar expression of systemd's. Raises `ValueError` for a
    bad schedule of cron's.
    """
    if schedule.lower() == AT_BOOT:
        return None
    fields = NICKNAMES.get(schedule.lower(), schedule).split()
    if fields[0].startswith("@") and not fields[0][1:].isdigit():
        raise ValueError(f'"{schedule}" is not known; write {", ".join(NICKNAMES)} or {AT_BOOT}')
    if len(fields) < len(FIELDS):
        return None
    if len(fields) > len(FIELDS):
        raise ValueError("crontab's schedules have five fields: minute, hour, day, month, weekday")
    minutes, hours, days, months, weekdays = map(Field.read, FIELDS, fields)
    any_minute, any_hour, any_day, _, any_weekday = (each.startswith("*") for each in fields)
    return CronSchedule(
        minutes=minutes,
        hours=hours,
        days=days,
        months=months,
        weekdays=sorted({number % 7 for number in weekdays}),
        takes_either_day=not (any_day or any_weekday),
        has_fixed_time=not (any_minute or any_hour),
    )


def _reading_at(at: int, zone: tzinfo | None) -> datetime:
    """The date and time, without a zone, that a clock in `zone` shows at the Unix time `at`."""
    return datetime.fromtimestamp(at, zone).replace(tzinfo=None)


def main(schedule: str, zone: str, after: str) -> None:
    """Prints the schedule's next Unix time after `after`, or an empty line if it has none."""
    if parsed := parse(schedule):
        print(parsed.next_time(int(after), ZoneInfo(zone) if zone else None) or "")


if __name__ == "__main__":
    main(*sys.argv[1:])
