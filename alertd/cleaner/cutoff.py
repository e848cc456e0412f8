"""The moment before which rows have expired."""

import calendar
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo

from alertd.durations import Duration

# No zone is further behind UTC, so a time that is read in this zone is as recent as it can be.
_WESTMOST = timedelta(hours=-12)


@dataclass(frozen=True)
class Cutoff:
    """The moment before which rows have expired, for times with a zone and without one."""

    moment: datetime  # in UTC
    # A clock in the table's zone that showed less than this showed it before `moment`.
    without_zone: datetime

    @classmethod
    def of(cls, now: datetime, keep: Duration, zone: tzinfo | None) -> "Cutoff":
        """The cut-off that lies `keep` before `now`, counting in calendar months.

        `zone` is the zone of times that have none. Without it, they are taken to be in UTC-12,
        which deletes least.
        """
        local = now.astimezone(zone or UTC)
        year, month = divmod(local.year * 12 + local.month - 1 - keep.months, 12)
        day = min(local.day, calendar.monthrange(year, month + 1)[1])
        moment = local.replace(year=year, month=month + 1, day=day).astimezone(UTC)
        moment -= timedelta(seconds=keep.seconds)
        # When clocks go back an hour comes twice, and a time in it may mean the second.
        offset = moment.astimezone(zone).replace(fold=1).utcoffset() if zone else _WESTMOST
        without_zone = (moment + (offset or timedelta())).replace(tzinfo=None)
        return cls(moment, without_zone)

    @property
    def day(self) -> datetime:
        """The cut-off for a column of dates: the midnight that begins the cut-off's day.

        A date has expired only when all of that day has.
        """
        return datetime.combine(self.without_zone.date(), time())
