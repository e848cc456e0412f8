"""When an event happened, given that its time may lack a zone.

While the mailer keeps up, the newest event has only just happened, and so gives its zone away.
"""

import time
from dataclasses import dataclass
from datetime import datetime

from alertd.state.zones import Zone
from alertd.times import instant

_STEP = 900  # seconds, of which every zone's offset is a multiple
_FURTHEST = 14 * 3600  # the largest offset
_SUMMER = 3600  # by which summer time changes an offset
_PROMPT = 30  # seconds within which an event is read


def learnt(zone: Zone, newest: datetime, now: float) -> Zone:
    """What is known of a source's zone, once its newest event's time is compared with `now`.

    A time may be dated back, so a zone that is neither UTC nor this host's has to show twice.
    """
    lag = now - instant(newest)
    offset = round(lag / _STEP) * _STEP
    if abs(lag - offset) > _PROMPT or abs(offset) > _FURTHEST:
        return zone
    is_possible = zone.known is None or abs(offset - zone.known) <= _SUMMER
    is_sure = offset in (0, _host_offset(now)) or (offset == zone.suspected and is_possible)
    return Zone(offset if is_sure else zone.known, offset)


@dataclass(frozen=True)
class Clock:
    """Turns the times that one source has written into Unix times, at the moment of one read."""

    now: float
    shift: float = 0  # to add to a time that has no zone, taken as UTC

    @classmethod
    def of(cls, zone: Zone, newest: datetime, now: float) -> "Clock":
        """The clock for the first zone in which the newest event is not in the future.

        It tries the source's known zone, this host's, and UTC.
        """
        most = now - instant(newest) + _PROMPT
        likely = (each for each in (zone.known, _host_offset(now), 0) if each is not None)
        return cls(now, next((each for each in likely if each <= most), zone.known or 0))

    def when(self, written: datetime | None) -> float:
        """The Unix time for an event's written time. It is never later than the read."""
        if written is None:
            return self.now
        return min(instant(written) + (0 if written.tzinfo else self.shift), self.now)

    def at_latest(self, written: datetime | None) -> float:
        """The latest Unix time that a written time can mean.

        A date alone stands for its whole day.
        """
        is_date = written is not None and written.time() == datetime.min.time()
        return min(self.when(written) + (86400 if is_date else 0), self.now)


def _host_offset(now: float) -> int:
    """The seconds by which this host's zone is behind UTC."""
    return -time.localtime(now).tm_gmtoff
