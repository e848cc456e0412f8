"""Counting a batch of rows by kind, with a masked sample of each."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any

from alertd.config import schema
from alertd.databases.layout import Layout, Row
from alertd.databases.values import first_and_last, instant, to_text
from alertd.levels import Level, Scale, recognise
from alertd.mailer import grouping
from alertd.mailer.masking import MASK, is_secret, mask
from alertd.mailer.messages import unfold
from alertd.state import tallies
from alertd.state.records import MOST_VARIANTS, Sample, Tally
from alertd.text import clip, clip_middle, one_line, printable

LONGEST_TITLE = 200
_LONGEST_SAMPLE = 4000
_MOST_FIELDS = 40


@dataclass(frozen=True)
class Reading:
    """How to understand the rows of one source."""

    source: str
    place: str
    key_name: str = ""
    # The names of a row's `extra` values, in this order.
    traces: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    group_by: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()
    scale: Scale | None = None
    min_level: Level | None = None
    zone: tzinfo | None = None
    redact: tuple[re.Pattern[str], ...] = ()
    host: str = ""  # if the source is one host's among several

    @property
    def identity(self) -> str:
        return self.source + self.host

    @classmethod
    def of_watch(cls, name: str, watch: schema.Watch, layout: Layout) -> "Reading":
        return cls(
            f"watch.{name}",
            f"table {watch.table} in database {watch.database}",
            layout.key.name if layout.key else "",
            traces=tuple(term.name for term in layout.traces),
            codes=tuple(term.name for term in layout.codes),
            context=tuple(term.name for term in layout.context),
            group_by=tuple(term.name for term in layout.group_by),
            withheld=layout.withheld,
            scale=layout.scale,
            min_level=watch.min_level,
            zone=layout.zone,
            redact=watch.redact,
        )


def tally(reading: Reading, rows: Sequence[Row], now: float) -> list[Tally]:
    """One tally for each kind and level. Only rows below `min_level` are in none."""
    telling = len(reading.traces) + len(reading.codes)
    alike: dict[tuple[Any, tuple[str, ...]], list[Row]] = defaultdict(list)
    for row in rows:
        if row.variables or type(row.message) is not str or row.message[:1] in '{["':
            row = row._replace(message=unfold(row.message, row.variables))
        if reading.group_by:
            traits = tuple(map(to_text, row.extra[-len(reading.group_by) :]))
        else:
            traits = (grouping.shape(row.message),)
            if telling:
                traits += _traits(reading, row.extra[:telling])
        alike[row.level, traits].append(row)

    groups: dict[tuple[str, Level, str], list[Row]] = defaultdict(list)
    overflowing = set()
    for (written, traits), some in alike.items():
        level = recognise(to_text(written), reading.scale)
        if level and reading.min_level and level < reading.min_level:
            continue
        label = str(level or clip(one_line(mask(to_text(written), reading.redact)), 30))
        severity = level or Level.ERROR
        if len(groups) >= tallies.MOST_KINDS:  # spares masking rows that no one would see
            kind = tallies.overflow(reading.source, severity)
            overflowing.add(kind)
        elif reading.group_by:
            kind = grouping.kind_id(reading.identity, *traits)
        else:
            kind = _kind(reading.identity, label, traits, reading.redact)
        groups[kind, severity, label if kind not in overflowing else str(level or "")] += some
    found = [_summarise(reading, *group, some, now) for group, some in groups.items()]
    return [tallies.as_overflow(t) if t.kind in overflowing else t for t in found]


def title(message: str) -> str:
    lines = [line for line in message.splitlines() if line.strip()]
    if lines and lines[0].startswith("Traceback (most recent call last)"):
        last_frame = max(index for index, line in enumerate(lines) if line[0] == " " or not index)
        lines = lines[last_frame + 1 :] or lines
    return clip(one_line(lines[0]), LONGEST_TITLE) if lines else "(no message)"


def _traits(reading: Reading, values: Sequence[Any]) -> tuple[str, ...]:
    traces, codes = values[: len(reading.traces)], values[len(reading.traces) :]
    return (*(grouping.shape(to_text(trace)) for trace in traces), *map(to_text, codes))


@lru_cache(maxsize=512)
def _kind(
    source: str, level: str, traits: tuple[str, ...], redact: tuple[re.Pattern[str], ...]
) -> str:
    """Messages that differ only in what is masked would read the same, so they are one kind."""
    return grouping.kind_id(source, level, *(mask(trait, redact) for trait in traits))


def _summarise(
    reading: Reading, kind: str, severity: Level, level: str, rows: list[Row], now: float
) -> Tally:
    def shown(value: Any) -> str:
        # Masked before it is clipped, so that no pattern is cut in half.
        return printable(mask(to_text(value), reading.redact)).strip()

    keys = [row.key for row in (rows[0], rows[-1]) if row.key is not None]
    if all(type(key) is int for key in keys):
        keys = sorted(
            [row.key for row in rows if row.key is not None]
        )  # late commits have low keys
    else:
        keys = [
            clip(one_line(key.hex() if isinstance(key, bytes) else str(key)), 64) for key in keys
        ]
    times = first_and_last([row.time for row in rows], reading.zone)
    times = times or [datetime.fromtimestamp(now, UTC)]
    latest = rows[-1]
    message = shown(latest.message)
    names = reading.traces + reading.codes + reading.context
    fields = [
        (clip(one_line(name), 64), MASK if is_secret(name) else clip_middle(text, _LONGEST_SAMPLE))
        for name, value in list(zip(names, latest.extra, strict=False))[:_MOST_FIELDS]
        if (text := shown(value))
    ]
    heading = title(message or "".join(text for _, text in fields[: bool(reading.traces)]))
    others = list(dict.fromkeys(row.message for row in rows[:50] if row.message != latest.message))
    variants = dict.fromkeys(title(shown(other)) for other in others[:MOST_VARIANTS])
    withheld = (*names[_MOST_FIELDS:], *reading.withheld)[:_MOST_FIELDS]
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
        first_key=keys[0] if keys else None,
        last_key=keys[-1] if keys else None,
        sample=Sample(
            clip_middle(message, _LONGEST_SAMPLE),
            tuple(fields),
            tuple(clip(one_line(name), 64) for name in withheld),
        ),
        variants=tuple(variant for variant in variants if variant != heading),
    )
