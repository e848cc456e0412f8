"""Noting what has happened, whoever is told, and finding the kinds that have come back."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from alertd.mailer.kinds import moments, overflow, succession
from alertd.mailer.kinds.moments import Clock
from alertd.model import MOST_OCCURRENCES, KindCount, Nature, Occurrence, SourceName
from alertd.state import kinds, zones
from alertd.state.kinds import History
from alertd.state.store import Transaction

HOURS, DAYS = 7 * 24, 90  # that have their counts
_ABSENCE = 7 * 86400  # after so long without it, a kind is back


def note(tx: Transaction, found: Sequence[KindCount], now: float) -> list[KindCount]:
    """Returns them, with those that are the first of their kind, or back, marked as such.

    A reminder of what has been resolved is left out. What a person has made an error is not quiet.
    """
    clocks = {source: _clock(tx, source, found, now) for source in {k.source for k in found}}
    loud = kinds.loud(tx) if any(kind.is_quiet for kind in found) else {}
    noted, quiet = [], set[str]()
    for kind in found:
        if kind.events and not kinds.history(tx, _own_id(kind)):
            kind = replace(kind, id=succession.known_id(tx, kind, now) or kind.id)
        if kind.is_quiet and kind.family in loud:
            kind = replace(kind, is_quiet=False)
        if kind.is_quiet:
            kind = overflow.admitted(kind, quiet)
            quiet.add(kind.id)
        noted.append(_note(tx, kind, clocks[kind.source]) if kind.events else kind)
    for kind in found:
        if kind.nature is Nature.CLEARED and is_alarm(kind.source):
            kinds.resolve(tx, [kind.family], now)
        elif kind.nature is Nature.ALARM and kinds.resolved_at(tx, kind.family):
            kinds.reopen(tx, kind.family, None)
    for source in {kind.source for kind in noted if kind.is_first}:
        kinds.prune(tx, source, now)
    return [
        k for k in noted if not (k.nature is Nature.REMINDER and kinds.resolved_at(tx, k.family))
    ]


def is_alarm(source: SourceName) -> bool:
    """Such kinds are resolved when they clear, and not by a person."""
    return source.section == "query"


def days_of(history: History) -> Counter[int]:
    """Format 4 has only hours."""
    days = Counter(history.by_day)
    for hour, count in () if days else history.by_hour.items():
        days[day_of(hour * 3600)] += count
    return days


def day_of(moment: float) -> int:
    return date.fromtimestamp(moment).toordinal()


def _clock(tx: Transaction, source: str, found: Sequence[KindCount], now: float) -> Clock:
    times = (kind.last_time for kind in found if kind.source == source)
    if not (newest := max((time for time in times if time and not time.tzinfo), default=None)):
        return Clock(now)
    old = zones.of(tx, source)
    if (zone := moments.learnt(old, newest, now)) != old:
        zones.keep(tx, source, zone)
    return Clock.of(zone, newest, now)


def _note(tx: Transaction, kind: KindCount, clock: Clock) -> KindCount:
    now = clock.now
    old = kinds.history(tx, _own_id(kind))
    its = replace(kind, id=_own_id(kind))
    kinds.keep(tx, _with(old, its, clock))
    if not old:
        return replace(kind, is_first=True)
    if kind.is_quiet:
        return kind
    if old.is_quiet:
        kinds.reopen(tx, its.id, None)
        return replace(kind, is_first=True)
    is_error, resolved_at = kind.nature is Nature.ERROR, kinds.resolved_at(tx, its.id)
    if (
        resolved_at
        and not kind.nature.is_of_alarm
        and clock.at_latest(kind.last_time) >= resolved_at
    ):
        kinds.reopen(tx, its.id, clock.when(kind.last_time))
        return replace(kind, is_regression=is_error, is_news=is_error)
    is_back = is_error and now - old.last_seen >= _ABSENCE and not resolved_at
    return replace(kind, quiet_for=now - old.last_seen) if is_back else kind


def _own_id(kind: KindCount) -> str:
    """All the reports of a job have one history."""
    return kind.family if kind.nature is Nature.REPORT else kind.id


def _with(old: History | None, kind: KindCount, clock: Clock) -> History:
    now = clock.now
    hours, days = Counter(old.by_hour if old else ()), days_of(old) if old else Counter()
    for time, count in (kind.times or {kind.last_time: kind.count}).items():
        when = max(clock.when(time), now - 86400 * (DAYS + 2))
        hours[int(when // 3600)] += count
        days[day_of(when)] += count
    new = kind.latest or [Occurrence(kind.last_time, kind.last_key)]
    latest = [*(old.latest or [(old.last_at, old.kind.last_key)] if old else ())]
    latest += [(clock.when(each.time), each.key) for each in new]
    if not old:
        total = kind
    elif kind.is_quiet and not old.is_quiet:  # the sample stays that of an error
        total = kind.plus(old.kind)
    else:
        total = old.kind.plus(kind)
    return History(
        total,
        old.first_seen if old else now,
        now,
        {hour: count for hour, count in hours.items() if hour > now // 3600 - HOURS},
        {day: count for day, count in days.items() if day > day_of(now) - DAYS},
        min(clock.when(kind.first_time), old.first_at if old else now),
        tuple(sorted(latest, key=lambda each: each[0])[-MOST_OCCURRENCES:]),
        quiet=(old.quiet if old else 0) + (kind.count if kind.is_quiet else 0),
    )
