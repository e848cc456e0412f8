"""When a table's next run is due."""

import hashlib
from datetime import datetime, time, timedelta

from alertd.config import schema
from alertd.durations import DAY
from alertd.state.cleanings import Cleaning


def checksum(clean: schema.Clean) -> str:
    """A checksum of the settings in a `[clean.NAME]`, which changes when a setting does.

    It goes by the config's names, and passes over keys that are not set.
    """
    given = sorted(f"{name} {value}" for name, value in clean if value)
    return hashlib.sha256("\n".join(given).encode()).hexdigest()[:16]


def due(
    last: Cleaning, clean: schema.Clean, cleaner: schema.Cleaner, since: float, now: float
) -> float:
    """The Unix time at which a table is next to be cleaned, given the record of its last run.

    A run that has failed, or one of the daemon's that was interrupted, is due now. After a change
    of the settings, the next run counts as the first. With `at`, a first run waits for the first
    such time after `since`.
    """
    if last.error or (last.resumes and not last.ended):
        return now
    began = last.began if last.settings == checksum(clean) else None
    return next_run(began, cleaner.interval, cleaner.at, now if began else min(since, now))


def next_run(last: float | None, interval: float, at: time | None, now: float) -> float:
    """The Unix time of the next run, `interval` seconds after the last or at the time of day `at`.

    `last` is when the last whole run began, or None if there was none. `at` is on this host's
    clock.
    """
    if last is not None and last > now:
        last = None  # the clock has been set back
    if at is None:
        return now if last is None else last + interval
    after = now if last is None else last + max(interval - DAY, 0)
    day = datetime.fromtimestamp(after).date()
    times = (datetime.combine(day + timedelta(days=n), at).timestamp() for n in range(3))
    return next(moment for moment in times if moment > after)
