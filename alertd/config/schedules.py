"""Schedules as crontab(5) writes them, turned into the calendar expressions of systemd.time(7)."""

import re
import time
from typing import NamedTuple

AT_BOOT = "@reboot"

_NICKNAMES = {
    "@hourly": "0 * * * *",
    **dict.fromkeys(("@daily", "@midnight"), "0 0 * * *"),
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    **dict.fromkeys(("@yearly", "@annually"), "0 0 1 1 *"),
}
_WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday sunday".split()
_MONTHS = "january february march april may june july august september october november december"
_ITEM = re.compile(r"(?:\*|(?P<first>\w+)(?:-(?P<last>\w+))?)(?:/(?P<step>[0-9]{1,4}))?", re.ASCII)


class _Field(NamedTuple):
    noun: str
    values: range
    names: list[str] = []  # noqa: RUF012


_FIELDS = (
    _Field("minute", range(60)),
    _Field("hour", range(24)),
    _Field("day", range(1, 32)),
    _Field("month", range(1, 13), _MONTHS.split()),
    _Field("weekday", range(8), _WEEKDAYS),
)


def calendars(schedule: str) -> list[str]:
    """It is due at the times of any of them. Raises `ValueError` for a bad one of cron's."""
    if schedule.lower() == AT_BOOT:
        return []
    fields = _NICKNAMES.get(schedule.lower(), schedule).split()
    if fields[0].startswith("@") and not fields[0][1:].isdigit():
        raise ValueError(f'"{schedule}" is not known; write {", ".join(_NICKNAMES)} or {AT_BOOT}')
    if len(fields) < len(_FIELDS):
        return [schedule]  # it is systemd's already
    if len(fields) > len(_FIELDS):
        raise ValueError("crontab's schedules have five fields: minute, hour, day, month, weekday")
    minutes, hours, days, months, weekdays = map(_values, fields, _FIELDS)
    named = {_WEEKDAYS[number][:3].title(): None for number in weekdays}
    on_weekdays = f"{','.join(named)} " * (len(named) < 7)
    minute, hour, day, month = map(_listed, (minutes, hours, days, months), _FIELDS)
    # Either will do, unless one of the two begins with a star.
    is_either = not (fields[2].startswith("*") or fields[4].startswith("*"))
    dates = [f"*-{month}-{day}", f"{on_weekdays}*-{month}-*"]
    dates = dates if is_either else [on_weekdays + dates[0]]
    # In local time, systemd would rest through the hour that comes twice in autumn.
    is_zoneless = set(dates) == {"*-*-*"} and hour == "*" and not time.timezone % 3600
    return [f"{date} {hour}:{minute}:00{' UTC' * is_zoneless}" for date in dates]


def _values(written: str, field: _Field) -> list[int]:
    values: set[int] = set()
    for item in written.split(","):
        if not (found := _ITEM.fullmatch(item)) or not int(found["step"] or 1):
            raise ValueError(f'"{item}" is no {field.noun}; write one like *, 5, 1-5 or */2')
        first = _number(found["first"], field) if found["first"] else field.values[0]
        is_open = found["step"] or not found["first"]
        last = (
            _number(found["last"], field)
            if found["last"]
            else field.values[-1]
            if is_open
            else first
        )
        last = 7 if field.noun == "weekday" and first and not last else last  # as in fri-sun
        if first > last:
            raise ValueError(f'"{item}" runs backwards; write it as two ranges')
        values.update(range(first, last + 1, int(found["step"] or 1)))
    return sorted(values)


def _number(written: str, field: _Field) -> int:
    if written.isdigit() and len(written) < 5 and int(written) in field.values:
        return int(written)
    for number, name in zip(field.values, field.names, strict=False):
        if len(written) >= 3 and name.startswith(written.lower()):
            return number
    limits = f"{field.values[0]} to {field.values[-1]}"
    raise ValueError(f'"{written}" is no {field.noun}; write one from {limits}')


def _listed(values: list[int], field: _Field) -> str:
    return "*" if values == list(field.values) else ",".join(f"{value:02}" for value in values)
