"""Counting a batch of events by kind. No event can make that fail."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from alertd.levels import Level, recognise
from alertd.mailer.kinds import grouping, overflow, samples
from alertd.mailer.kinds.ignoring import Patterns
from alertd.mailer.kinds.masking import mask_secrets
from alertd.mailer.kinds.messages import message_of
from alertd.mailer.kinds.origin import Origin
from alertd.model import MOST_VARIANTS, AlarmChange, Event, KindCount, Nature
from alertd.text import clip, one_line, to_text
from alertd.times import first_and_last, instant

_LONGEST_KEPT = 300  # characters of a shape; of a longer one, a checksum will do


def count(origin: Origin, events: Sequence[Event], now: float) -> list[KindCount]:
    """One for each kind and level. Only those below `min_level`, or ignored, are in none."""
    if ignore := Patterns(origin.ignore):
        events = [event for event in events if not ignore.find(_texts(event))]
    groups: dict[tuple[str, Level, str], list[Event]] = defaultdict(list)
    for alike in _alike(events):
        written = to_text(alike[0].level)
        level = recognise(written, origin.scale)
        if level and origin.min_level and level < origin.min_level:
            continue
        if overflow.is_full(groups) and not alike[0].alarm:  # spares masking what no one would see
            kind, label = "", str(level or "")
        else:
            label = str(level or samples.brief(origin, written, 30))
            kind = _id(origin, label, alike[0])
        groups[kind, level or Level.ERROR, label] += alike
    counts = (_count(origin, *group, some, now) for group, some in groups.items())
    return [kind if kind.id else overflow.as_overflow(kind) for kind in counts]


def _texts(event: Event) -> Iterator[str]:
    yield message_of(event)
    yield from (to_text(value) for _, value in event.traces + event.codes + event.context)


def _alike(events: Sequence[Event]) -> Iterable[list[Event]]:
    alike: dict[tuple[Any, object], list[Event]] = defaultdict(list)
    for event in events:
        traits = _traits(event)
        is_short = len(traits) == 1 and len(traits[0]) < _LONGEST_KEPT
        alike[event.level, traits if is_short else grouping.kind_id(*traits)].append(event)
    return alike.values()


def _traits(event: Event) -> tuple[str, ...]:
    """What the events of one kind have in common."""
    if event.group or event.alarm:
        return tuple(map(to_text, event.alarm[:2] if event.alarm else event.group))
    message = message_of(event)
    try:
        if not (event.traces or event.codes):
            return (grouping.shape(message),)
        texts = (message, *(to_text(trace) for _, trace in event.traces))
        return (*map(grouping.shape, texts), *(to_text(code) for _, code in event.codes))
    except Exception:
        return (re.sub(r"\d+", "", message),)


def _id(origin: Origin, level: str, event: Event) -> str:
    if alarm := event.alarm:
        return alarm_id(alarm.family, alarm.nature)
    traits = _traits(event)
    if event.group:
        return origin.id_of(*traits)
    # Messages that differ only in a secret would read the same, so they are one kind.
    with suppress(Exception):  # which showing the event will meet again, and tell of
        traits = tuple(mask_secrets(trait, origin.redact) for trait in traits)
    return origin.id_of(level, *traits)


def alarm_id(family: str, nature: Nature) -> str:
    return family if nature is Nature.ALARM else f"{family}/{nature.value}"


def _count(
    origin: Origin, kind: str, severity: Level, level: str, events: list[Event], now: float
) -> KindCount:
    keys = [event.key for event in events if event.key is not None]
    if set(map(type, keys)) == {int}:
        keys.sort()  # late commits have low keys
    times = first_and_last([event.time for event in events], origin.zone)
    times = times or [datetime.fromtimestamp(now, UTC)]
    latest = events[-1]
    title, sample = samples.describe(origin, latest)
    others = {(event.message, event.variables): event for event in events[:50]}
    others.pop((latest.message, latest.variables), None)
    variants = (samples.title_of(origin, each) for each in list(others.values())[:MOST_VARIANTS])
    counted = KindCount(
        kind,
        origin.source,
        one_line(f"{origin.place} on {origin.host}" if origin.host else origin.place),
        title,
        severity,
        len(events),
        level=level,
        first_time=min(times, key=instant),
        last_time=max(times, key=instant),
        key_name=clip(one_line(origin.key_name), 64),
        first_key=samples.key(origin, keys[0]) if keys else None,
        last_key=samples.key(origin, keys[-1]) if keys else None,
        sample=sample,
        variants=tuple(variant for variant in dict.fromkeys(variants) if variant != title),
    )
    return _as_alarm(counted, latest.alarm) if latest.alarm else counted


def _as_alarm(kind: KindCount, alarm: AlarmChange) -> KindCount:
    since = datetime.fromtimestamp(alarm.since, UTC)
    return replace(kind, nature=alarm.nature, title=alarm.title, first_time=since)
