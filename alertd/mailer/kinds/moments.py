"""When an event happened, given that its time may lack a zone.

While the mailer keeps up, the newest event has only just happened, and so gives its zone away.
"""

import time
from dataclasses import dataclass
from datetime import datetime

from alertd.state.zones import Zone
from alertd.times import instant

_STEP, _FURTHEST, _SUMMER = 900, 14 * 3600, 3600  # seconds, of zones' offsets
_PROMPT = 30  # seconds within which an event is read


def learnt(zone: Zone, newest: datetime, now: float) -> Zone:
    """A time may be dated back, so a zone that is neither UTC nor ours has to show twice."""
    lag = now - instant(newest)
    offset = round(lag / _STEP) * _STEP
    if abs(lag - offset) > _PROMPT or abs(offset) > _FURTHEST:
        return zone
    is_possible = zone.known is None or abs(offset - zone.known) <= _SUMMER
    is_sure = offset in (0, _ours(now)) or (offset == zone.suspected and is_possible)
    return Zone(offset if is_sure else zone.known, offset)


@dataclass(frozen=True)
class Clock:
    """Of a source, as some of its events are read."""

    now: float
    shift: float = 0  # to add to a time that has no zone, taken as UTC

    @classmethod
    def of(cls, zone: Zone, newest: datetime, now: float) -> "Clock":
        """By the first zone in which none of them lies ahead: the known one, ours, or UTC."""
        most = now - instant(newest) + _PROMPT
        likely = (each for each in (zone.known, _ours(now), 0) if each is not None)
        return cls(now, next((each for each in likely if each <= most), zone.known or 0))

    def when(self, written: datetime | None) -> float:
        """Never after it was read."""
        if written is None:
            return self.now
        return min(instant(written) + (0 if written.tzinfo else self.shift), self.now)

    def at_latest(self, written: datetime | None) -> float:
        """A date alone stands for its whole day."""
        is_date = written is not None and written.time() == datetime.min.time()
        return min(self.when(written) + 86400 * is_date, self.now)


def _ours(now: float) -> int:
    return -time.localtime(now).tm_gmtoff
