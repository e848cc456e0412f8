"""Counting a batch of rows by kind, with a masked sample of each."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from functools import cache
from typing import Any

from alertd.config import Config
from alertd.config.patterns import Pattern
from alertd.databases.layout import Layout, Row
from alertd.databases.values import first_and_last, instant, to_text
from alertd.levels import Level, Scale, recognise
from alertd.mailer import grouping
from alertd.mailer.masking import MASK, is_secret, mask_secrets, shown
from alertd.mailer.messages import unfold
from alertd.state import tallies
from alertd.state.records import MOST_VARIANTS, Key, Sample, Tally
from alertd.text import clip, clip_middle, one_line

log = logging.getLogger(__name__)

LONGEST_TITLE = 200
_LONGEST_SAMPLE = 4000
_MOST_FIELDS = 40
_LONGEST_KEPT = 300  # characters of a shape; of a longer one, a checksum will do


@dataclass(frozen=True)
class Reading:
    """How to understand the rows of one source."""

    source: str
    place: str
    key_name: str = ""
    is_numbered: bool = False  # the key is a running number, and so no secret whatever its name
    # The names of a row's `extra` values, in this order.
    traces: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    group_by: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()
    scale: Scale | None = None
    min_level: Level | None = None
    zone: tzinfo | None = None
    redact: tuple[Pattern, ...] = ()
    host: str = ""  # if the source is one host's among several

    @property
    def identity(self) -> str:
        return self.source + self.host

    @classmethod
    def of_watch(cls, name: str, config: Config, layout: Layout) -> "Reading":
        watch = config.watch[name]
        return cls(
            f"watch.{name}",
            f"table {watch.table} in database {watch.database}",
            layout.key.name if layout.key else "",
            is_numbered=layout.is_by_key,
            traces=tuple(term.name for term in layout.traces),
            codes=tuple(term.name for term in layout.codes),
            context=tuple(term.name for term in layout.context),
            group_by=tuple(term.name for term in layout.group_by),
            withheld=layout.withheld,
            scale=layout.scale,
            min_level=watch.min_level,
            zone=layout.zone,
            redact=config.redactions(f"watch.{name}"),
        )


def tally(reading: Reading, rows: Sequence[Row], now: float) -> list[Tally]:
    """One tally for each kind and level. Only rows below `min_level` are in none.

    No row can make this fail: one that cannot be grouped or shown is counted all the same.
    """
    groups: dict[tuple[str, Level, str], list[Row]] = defaultdict(list)
    overflowing = set()
    for some in _alike(reading, rows):
        written = to_text(some[0].level)
        level = recognise(written, reading.scale)
        if level and reading.min_level and level < reading.min_level:
            continue
        label, severity = str(level or _brief(reading, written, 30)), level or Level.ERROR
        if len(groups) >= tallies.MOST_KINDS:  # spares masking rows that no one would see
            kind, label = tallies.overflow(reading.source, severity), str(level or "")
            overflowing.add(kind)
        else:
            kind = _kind(reading, label, some[0])
        groups[kind, severity, label] += some
    found = [_summarise(reading, *group, some, now) for group, some in groups.items()]
    return [tallies.as_overflow(t) if t.kind in overflowing else t for t in found]


def title(message: str) -> str:
    lines = [line for line in message.splitlines() if line.strip()]
    if lines and lines[0].startswith("Traceback (most recent call last)"):
        last_frame = max(index for index, line in enumerate(lines) if line[0] == " " or not index)
        lines = lines[last_frame + 1 :] or lines
    return clip(one_line(lines[0]), LONGEST_TITLE) if lines else "(no message)"


def _alike(reading: Reading, rows: Sequence[Row]) -> Iterable[list[Row]]:
    """What a row unfolds to may be far larger than it is, so none of that is kept."""
    alike: dict[tuple[Any, object], list[Row]] = defaultdict(list)
    for row in rows:
        traits = _traits(reading, row)
        is_short = len(traits) == 1 and len(traits[0]) < _LONGEST_KEPT
        alike[row.level, traits if is_short else grouping.kind_id(*traits)].append(row)
    return alike.values()


def _traits(reading: Reading, row: Row) -> tuple[str, ...]:
    """What the rows of one kind have in common."""
    try:
        if reading.group_by:
            return tuple(map(to_text, row.extra[-len(reading.group_by) :]))
        traits = (grouping.shape(_message(row)),)
        if not (reading.traces or reading.codes):
            return traits
        traces = row.extra[: len(reading.traces)]
        codes = row.extra[len(traces) : len(traces) + len(reading.codes)]
        return (*traits, *(grouping.shape(to_text(each)) for each in traces), *map(to_text, codes))
    except Exception as error:
        _log_once(reading.source, type(error).__name__)
        return (re.sub(r"\d+", "", to_text(row.message)),)


def _message(row: Row) -> str:
    if row.variables or type(row.message) is not str or row.message[:1] in '{["':
        return unfold(row.message, row.variables)
    return row.message


def _kind(reading: Reading, level: str, row: Row) -> str:
    traits = _traits(reading, row)
    if reading.group_by:
        return grouping.kind_id(reading.identity, *traits)
    # Messages that differ only in a secret would read the same, so they are one kind.
    with suppress(Exception):  # which showing the row will meet again
        traits = tuple(mask_secrets(trait, reading.redact) for trait in traits)
    return grouping.kind_id(reading.identity, level, *traits)


def _summarise(
    reading: Reading, kind: str, severity: Level, level: str, rows: list[Row], now: float
) -> Tally:
    keys = [row.key for row in rows if row.key is not None]
    if set(map(type, keys)) == {int}:
        keys.sort()  # late commits have low keys
    times = first_and_last([row.time for row in rows], reading.zone)
    times = times or [datetime.fromtimestamp(now, UTC)]
    sample = _sample(reading, rows[-1])
    heading = title(sample.message or "".join(t for _, t in sample.fields[: bool(reading.traces)]))
    others = {(row.message, row.variables): row for row in rows[:50]}
    others.pop((rows[-1].message, rows[-1].variables), None)
    variants = (
        title(_shown_message(reading, row)) for row in list(others.values())[:MOST_VARIANTS]
    )
    return Tally(
        kind,
        reading.source,
        one_line(f"{reading.place} on {reading.host}" if reading.host else reading.place),
        heading,
        severity,
        len(rows),
        level=level,
        first_time=min(times, key=instant),
        last_time=max(times, key=instant),
        key_name=clip(one_line(reading.key_name), 64),
        first_key=_key(reading, keys[0]) if keys else None,
        last_key=_key(reading, keys[-1]) if keys else None,
        sample=replace(sample, message=clip_middle(sample.message, _LONGEST_SAMPLE)),
        variants=tuple(variant for variant in dict.fromkeys(variants) if variant != heading),
    )


def _sample(reading: Reading, row: Row) -> Sample:
    """Masked before it is clipped, so that no pattern is cut in half."""
    names = reading.traces + reading.codes + reading.context
    fields = [
        (clip(one_line(name), 64), MASK if is_secret(name) else clip_middle(text, _LONGEST_SAMPLE))
        for name, value in list(zip(names, row.extra, strict=False))[:_MOST_FIELDS]
        if (text := shown(to_text(value), reading.redact).strip())
    ]
    withheld = (*names[_MOST_FIELDS:], *reading.withheld)[:_MOST_FIELDS]
    return Sample(
        _shown_message(reading, row),
        tuple(fields),
        tuple(clip(one_line(name), 64) for name in withheld),
    )


def _shown_message(reading: Reading, row: Row) -> str:
    try:
        message = _message(row)
    except Exception as error:
        _log_once(reading.source, type(error).__name__)
        message = to_text(row.message)
    return shown(message, reading.redact).strip()


def _key(reading: Reading, key: object) -> Key:
    text = key.hex() if isinstance(key, bytes) else str(key)
    if is_secret(reading.key_name) and not reading.is_numbered:
        return MASK
    brief = _brief(reading, text, 64)
    return key if type(key) is int and brief == text else brief


def _brief(reading: Reading, text: str, length: int) -> str:
    return clip(one_line(shown(text, reading.redact)), length)


@cache
def _log_once(source: str, exception: str) -> None:
    """Without the error's own words, which may quote the event."""
    log.error("an event raised %s, and is shown plainly", exception, extra={"job": source})
