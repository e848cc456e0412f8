"""Noting what has happened, whoever is told, and finding the kinds that have come back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from alertd.mailer.kinds import learning, merging, moments, overflow
from alertd.mailer.kinds.moments import Clock
from alertd.mailer.kinds.succession import Succession
from alertd.model import MOST_OCCURRENCES, KindCount, Nature, Occurrence, SourceName, family_of
from alertd.state import aliases, examples, kinds, mutes, zones
from alertd.state.kinds import History, day_of
from alertd.state.store import Transaction

HOURS, DAYS = 7 * 24, 90  # that have their counts
_ABSENCE = 7 * 86400  # after so long without it, a kind is back


def note(tx: Transaction, found: Sequence[KindCount], now: float) -> list[KindCount]:
    """Adds counts to their kinds' histories, and returns them under the ids that people know.

    Those that are the first of their kind, or back, are marked as such. Several may share an id.

    A reminder of what has been resolved is left out. What a person has made an error is not quiet.
    """
    clocks = {source: _clock(tx, source, found, now) for source in {k.source for k in found}}
    loud = kinds.loud(tx) if any(kind.is_quiet for kind in found) else {}
    succession = Succession(tx, now)
    noted, quiet = list[KindCount](), set[str]()
    for kind in found:
        kind, joined = learning.fold(tx, succession.known(kind), now)
        if joined:
            noted = [_moved(tx, each, joined) if each.id in joined else each for each in noted]
        if kind.is_quiet and kind.family in loud:
            kind = replace(kind, is_quiet=False)
        if kind.is_quiet:
            own, kind = kind.id, overflow.admitted(kind, quiet)
            quiet.add(kind.id)
            if own != kind.id and not kinds.history(tx, own):
                examples.forget(tx, [own])  # which no pruning would come to
        noted.append(_note(tx, kind, clocks[kind.source]) if kind.events else kind)
    for kind in found:
        if kind.nature is Nature.CLEARED and is_alarm(kind.source):
            kinds.resolve(tx, [kind.family], now)
        elif kind.nature is Nature.ALARM and kinds.resolved_at(tx, kind.family):
            kinds.reopen(tx, kind.family, None)
    for source in {kind.source for kind in noted if kind.is_first}:
        _prune(tx, source, now)
    return [
        k for k in noted if not (k.nature is Nature.REMINDER and kinds.resolved_at(tx, k.family))
    ]


def is_alarm(source: SourceName) -> bool:
    """Such kinds are resolved when they clear, and not by a person."""
    return source.section == "query"


def _moved(tx: Transaction, kind: KindCount, values: Mapping[str, str]) -> KindCount:
    """A count from earlier in the batch, whose kind has since become one with others."""
    kind = merging.with_value(kind, values[kind.id])
    target = aliases.target_of(tx, kind.id)
    return replace(kind, id=target, is_first=False) if target else kind


def _prune(tx: Transaction, source: str, now: float) -> None:
    """Forgets old kinds, and what stood for them unless a person's decision still needs that."""
    if gone := kinds.prune(tx, source, now):
        decided = mutes.silenced(tx, now).keys() | kinds.loud(tx).keys()
        gone = [id_ for id_ in gone if family_of(id_) not in decided]
        aliases.forget(tx, gone)
        examples.forget(tx, gone)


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
    hours, days = Counter(old.by_hour if old else ()), old.days if old else Counter()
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
