"""The moment before which rows have expired, and when the next run is due."""

import calendar
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo

from alertd.durations import DAY, Duration

# No zone is further behind UTC, so read in this one a time is as recent as it can be.
_WESTMOST = timedelta(hours=-12)


@dataclass(frozen=True)
class Cutoff:
    moment: datetime  # in UTC
    wall: datetime  # without a zone: a clock that showed less than this showed it before `moment`

    @classmethod
    def of(cls, now: datetime, keep: Duration, zone: tzinfo | None) -> "Cutoff":
        local = now.astimezone(zone or UTC)
        year, month = divmod(local.year * 12 + local.month - 1 - keep.months, 12)
        day = min(local.day, calendar.monthrange(year, month + 1)[1])
        moment = local.replace(year=year, month=month + 1, day=day).astimezone(UTC)
        moment -= timedelta(seconds=keep.seconds)
        # When clocks go back an hour comes twice, and a time in it may mean the second.
        offset = moment.astimezone(zone).replace(fold=1).utcoffset() if zone else _WESTMOST
        return cls(moment, (moment + (offset or timedelta())).replace(tzinfo=None))

    @property
    def day(self) -> datetime:
        """A date has expired only when all of that day has."""
        return datetime.combine(self.wall.date(), time())


def next_run(last: float | None, interval: float, at: time | None, now: float) -> float:
    """`last` is when the last whole run began. `at` is on this host's clock."""
    if last is not None and last > now:
        last = None  # the clock has been set back
    if at is None:
        return now if last is None else last + interval
    after = now if last is None else last + max(interval - DAY, 0)
    day = datetime.fromtimestamp(after).date()
    times = (datetime.combine(day + timedelta(days=n), at).timestamp() for n in range(3))
    return next(moment for moment in times if moment > after)
