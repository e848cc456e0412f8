"""Whether a job keeps to its schedule, from one look at its timer to the next."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Annotated

from alertd.processes.timers import Timer
from alertd.stored import As

_LATE = 10.0  # seconds after its time, by which a run has begun
# Seconds. A run that fell into downtime is no loss if the next one comes this soon afterwards.
_SOON = 3600.0
_LATER_TIMES = 2  # of its schedule, which a run has to outlast before it may be hanging
_OUTLAST = 2  # and by this factor the longest run that has ended well
_PILE = 20  # runs at once, which are too many even if some others end

# The first time of a job's schedule after a given one. Infinite if there is none.
NextTime = Callable[[float], float]


class Fault(Enum):
    """How a job fails to keep to its schedule."""

    OFF = "off"
    MISSED = "missed"
    HANGS = "hangs"


@dataclass(frozen=True)
class Record:
    """What is remembered of a job from look to look."""

    # A run is owed for each time of its schedule after this. None while its timer is off.
    since: Annotated[float | None, As("since")] = None
    oldest: Annotated[float | None, As("oldest")] = None  # the start of the oldest run still going
    longest: Annotated[float, As("longest")] = 0  # seconds, of the runs that have ended well
    fault: Annotated[Fault | None, As("fault")] = None


def advance(old: Record, timer: Timer, next_time: NextTime, now: float, *, is_new: bool) -> Record:
    """A job's record after one more look. Of one that `is_new`, nothing earlier is owed."""
    if timer.active_since is None:
        return Record(longest=old.longest, fault=None if timer.may_be_off else Fault.OFF)
    began = now if is_new else old.since or timer.active_since
    since = min(max(began, timer.set_at, timer.last_run), now)
    if since < timer.active_since and next_time(timer.active_since) <= timer.active_since + _SOON:
        since = timer.active_since
    oldest = timer.going[0] if timer.going else None
    longest = old.longest
    if old.oldest and old.oldest != oldest and timer.has_ended_well:
        longest = max(longest, timer.last_end - old.oldest)
    record = Record(since, oldest, longest)
    still_hangs = old.fault is Fault.HANGS and oldest == old.oldest
    if still_hangs or (oldest and _hangs(timer, longest, next_time, now)):
        return replace(record, fault=Fault.HANGS)
    is_missed = not timer.going and now > next_time(since) + _LATE
    return replace(record, fault=Fault.MISSED if is_missed else None)


def _hangs(timer: Timer, longest: float, next_time: NextTime, now: float) -> bool:
    """Whether the oldest run has lasted far too long, and later ones are skipped or pile up."""
    oldest, *later = timer.going
    if now - oldest <= _OUTLAST * longest:
        return False
    due = oldest
    for _ in range(_LATER_TIMES):
        if (due := next_time(due)) > now - _LATE:
            return False
    # As with Laravel's scheduler, one long run may be going while many short ones come and go.
    is_overtaken = timer.last_end > next_time(oldest)
    return not is_overtaken or len(later) >= _PILE
