"""Schedules as the calendar expressions of systemd.time(7), and when they are next due."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

from alertd.config import schedules
from alertd.config.schedules import CronSchedule
from alertd.errors import Outage

_ELAPSE = re.compile(r"(?:Next elapse|\(in UTC\)): \w+ ([-\d]+ [:\d]+) UTC$", re.MULTILINE)
_HOST_ZONE = Path("/etc/localtime")
# After so many years the dates fall on the same weekdays again, so the expressions for the changes
# of the clock are the same whenever they are made.
_CYCLE = 28


def expressions(schedule: str, zone: ZoneInfo | None, year: int) -> list[str]:
    """The `OnCalendar` expressions of a schedule's timer, from `year` on. @reboot has none.

    Without a zone, they follow the host's. A crontab schedule's may fire at times when cron would
    not run it, around a change of the clock, so each firing is checked by `scripts/due`.
    """
    if schedule.lower() == schedules.AT_BOOT:
        return []
    suffix = f" {zone.key}" if zone else ""
    if not (parsed := schedules.parse(schedule)):
        return [schedule + suffix]
    clock = zone or _host_zone()
    by_the_clock = _by_the_clock(parsed)
    if _is_the_same_in_utc(parsed, clock, year):
        return [f"{each} UTC" for each in by_the_clock]
    return [*(each + suffix for each in by_the_clock), *_at_changes(parsed, clock, year)]


def next_time(schedule: str, after: float, zone: ZoneInfo | None = None) -> float:
    """The first time after `after` at which a schedule is due. Raises an `Outage` if none is."""
    if schedule.lower() == schedules.AT_BOOT:
        raise Outage(f'"{schedule}" names no time; write a schedule such as "0 8 * * *"')
    parsed = schedules.parse(schedule)
    found = parsed.next_time(after, zone) if parsed else _next_by_systemd(schedule, after, zone)
    if found is None:
        raise Outage(f'"{schedule}" never comes; correct the date')
    return found


def _next_by_systemd(schedule: str, after: float, zone: ZoneInfo | None) -> float | None:
    """When a calendar expression is next due, by `systemd-analyze`. None if it never is."""
    expression = f"{schedule} {zone.key}" if zone else schedule
    command = ["systemd-analyze", "calendar", f"--base-time=@{int(after)}", "--", expression]
    try:
        done = subprocess.run(command, capture_output=True, text=True)
    except FileNotFoundError:
        raise Outage("a schedule takes systemd, which is not installed") from None
    if done.returncode:
        raise Outage(
            f'"{expression}" is no schedule; write crontab\'s five fields, like "*/5 * * * *", or '
            'a calendar expression, like "Mon 08:00"'
        )
    if not (found := _ELAPSE.search(done.stdout)):
        return None
    return datetime.fromisoformat(found[1]).replace(tzinfo=UTC).timestamp()


def _by_the_clock(schedule: CronSchedule) -> list[str]:
    """The expressions for the readings of the clock that a schedule names."""
    weekdays = ""
    if len(schedule.weekdays) < 7:
        weekdays = ",".join(map(_weekday, schedule.weekdays)) + " "
    minute, hour, day, month = (
        "*" if values == list(field.values) else _listed(values)
        for field, values in zip(
            schedules.FIELDS,
            (schedule.minutes, schedule.hours, schedule.days, schedule.months),
            strict=False,
        )
    )
    if schedule.takes_either_day:
        dates = [f"*-{month}-{day}", f"{weekdays}*-{month}-*"]
    else:
        dates = [f"{weekdays}*-{month}-{day}"]
    return [f"{each} {hour}:{minute}:00" for each in dates]


def _is_the_same_in_utc(schedule: CronSchedule, zone: tzinfo, year: int) -> bool:
    """Whether a schedule runs in every hour, in a zone whose hours begin when those of UTC do."""
    is_hourly = all(each.startswith("*-*-* *:") for each in _by_the_clock(schedule))
    offsets = set(_daily_offsets(zone, year).values())
    has_whole_hours = not any(offset % timedelta(hours=1) for offset in offsets)
    return is_hourly and has_whole_hours and not schedule.has_fixed_time


def _at_changes(schedule: CronSchedule, zone: tzinfo, year: int) -> Iterator[str]:
    """The expressions, in UTC, for the runs at readings that the clock skips or shows twice.

    By the clock, systemd would pass over the former, and take only one of each of the latter.
    """
    runs = set[int]()
    for day in _days_near_changes(zone, year):
        for reading in schedule.readings_on(day):
            local = reading.replace(tzinfo=zone)
            if local.utcoffset() != local.replace(fold=1).utcoffset():
                runs.update(schedule.times_for(reading, zone))
    days, minutes = defaultdict(set), defaultdict(set)
    for at in (datetime.fromtimestamp(each, UTC) for each in runs):
        group = (at.month, _weekday(at.isoweekday()), at.hour, at.second)
        days[group].add(at.day)
        minutes[group].add(at.minute)
    for group in sorted(days):
        month, weekday, hour, second = group
        times = f"{hour:02}:{_listed(minutes[group])}:{second:02}"
        yield f"{weekday} *-{month:02}-{_listed(days[group])} {times} UTC"


@cache
def _days_near_changes(zone: tzinfo, year: int) -> set[date]:
    """The local dates on which a zone's clock may change, in the cycle that begins with `year`."""
    offsets = _daily_offsets(zone, year)
    changes = (day for day, following in pairwise(offsets) if offsets[day] != offsets[following])
    return {day + timedelta(days=days) for day in changes for days in (-1, 0, 1)}


@cache
def _daily_offsets(zone: tzinfo, year: int) -> dict[date, timedelta]:
    """A zone's offset as each day begins in UTC, through the cycle that begins with `year`."""
    first = datetime(year - 1, 12, 31, tzinfo=UTC)  # when the year has begun in the east
    last = datetime(year + _CYCLE, 1, 1, tzinfo=UTC)
    days = (first + timedelta(days=days) for days in range((last - first).days + 1))
    return {day.date(): day.astimezone(zone).utcoffset() or timedelta() for day in days}


@cache
def _host_zone() -> tzinfo:
    """The zone that systemd goes by, whatever TZ says in this process."""
    if not _HOST_ZONE.exists():
        return UTC
    with _HOST_ZONE.open("rb") as file:
        return ZoneInfo.from_file(file)


def _weekday(number: int) -> str:
    return schedules.WEEKDAYS[number][:3].title()


def _listed(values: Iterable[int]) -> str:
    """Numbers as a list for a calendar expression, such as "05,20"."""
    return ",".join(f"{value:02}" for value in sorted(values))
