"""From the rows that a query returns to alarms that are raised, last and clear."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from alertd.config import Config, schema
from alertd.config.patterns import Pattern
from alertd.databases.errors import DatabaseError
from alertd.databases.values import to_text
from alertd.mailer import grouping
from alertd.mailer.masking import MASK, is_secret, shown
from alertd.state.records import Nature, Sample, Tally
from alertd.text import clip, one_line, quoted, span

MOST_ROWS = 500

_MOST_SHOWN = 10  # rows of one alarm
_MOST_COLUMNS = 20
_TOO_MANY = "overflow"


@dataclass(frozen=True)
class Sighting:
    """An alarm's rows, masked."""

    title: str
    sample: Sample


@dataclass(frozen=True)
class Alarm:
    since: float
    title: str
    is_raised: bool = False
    told: dict[str, float] = field(default_factory=dict)  # when each address last heard of it


@dataclass(frozen=True)
class Alarms:
    by_family: dict[str, Alarm] = field(default_factory=dict)
    key: tuple[str, ...] = ()  # the columns that told them apart


@dataclass
class Outcome:
    alarms: Alarms
    changes: list[Tally] = field(default_factory=list)
    reminders: list[tuple[str, Tally]] = field(default_factory=list)  # with their address


def sightings(
    name: str, config: Config, columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> dict[str, Sighting]:
    """By family. More than `MOST_ROWS` rows mean that there are others."""
    query, redact = config.query[name], config.redactions(f"query.{name}")
    lowered = [column.lower() for column in columns]
    if missing := [key for key in query.key_ if key.lower() not in lowered]:
        raise DatabaseError(
            f"the query returns no column {quoted(missing[0])}",
            f"Correct `key`; it has {', '.join(columns)}.",
        )
    keyed: dict[str, list[Sequence[Any]]] = {}
    for row in rows[:MOST_ROWS]:
        key = (to_text(row[lowered.index(each.lower())]) for each in query.key_)
        keyed.setdefault(grouping.kind_id(f"query.{name}", *key), []).append(row)
    found = {family: _sighting(name, columns, some, redact) for family, some in keyed.items()}
    if query.key_ and len(rows) > MOST_ROWS:
        text = "While that lasts, no alarm of this query clears, and further keys raise none."
        found[f"{_TOO_MANY}.query.{name}"] = Sighting(
            f"{name}: over {MOST_ROWS} rows", Sample(text)
        )
    return found


def advance(
    name: str,
    query: schema.Query,
    before: Alarms,
    seen: Mapping[str, Sighting],
    repeat_after: Mapping[str, float],
    now: float,
) -> Outcome:
    """`repeat_after` is by address."""

    def tally(family: str, nature: Nature, alarm: Alarm, title: str, sample: Sample) -> Tally:
        return Tally(
            family if nature == "alarm" else f"{family}/{nature}",
            f"query.{name}",
            f"query {name} in database {query.database}",
            title,
            query.level,
            1,
            nature,
            str(query.level),
            datetime.fromtimestamp(alarm.since, UTC),
            datetime.fromtimestamp(now, UTC),
            sample=sample,
        )

    outcome, is_partial = (
        Outcome(Alarms(key=query.key_)),
        any(each.startswith(_TOO_MANY) for each in seen),
    )
    alarms = outcome.alarms.by_family
    for family, alarm in before.by_family.items():
        if family in seen or is_partial:
            alarms[family] = alarm
        elif alarm.is_raised and (before.key == query.key_ or not seen):  # else it is raised anew
            lasted = Sample("", (("Lasted", span(now - alarm.since)),))
            outcome.changes.append(tally(family, "cleared", alarm, alarm.title, lasted))
    for family, sighting in seen.items():
        if family not in alarms and len(alarms) >= MOST_ROWS and not family.startswith(_TOO_MANY):
            continue
        alarm = alarms.get(family) or Alarm(now, sighting.title)
        if alarm.is_raised:
            due = [
                a for a, after in repeat_after.items() if abs(now - alarm.told.get(a, 0)) >= after
            ]
            reminder = tally(family, "reminder", alarm, sighting.title, sighting.sample)
            outcome.reminders += ((address, reminder) for address in due)
            alarm = replace(alarm, told=alarm.told | dict.fromkeys(due, now))
        elif now - alarm.since >= (query.for_ or 0):
            alarm = Alarm(alarm.since, sighting.title, True, dict.fromkeys(repeat_after, now))
            outcome.changes.append(tally(family, "alarm", alarm, sighting.title, sighting.sample))
        alarms[family] = alarm
    return outcome


def next_change(
    alarms: Alarms, query: schema.Query, repeat_after: Mapping[str, float]
) -> float | None:
    """When an alarm will have lasted long enough to be raised or recalled."""
    times = [
        alarm.since + (query.for_ or 0)
        for alarm in alarms.by_family.values()
        if not alarm.is_raised
    ]
    for alarm in alarms.by_family.values():
        times += (told + repeat_after[a] for a, told in alarm.told.items() if a in repeat_after)
    return min(times, default=None)


def _sighting(
    name: str, columns: Sequence[str], rows: Sequence[Sequence[Any]], redact: Sequence[Pattern]
) -> Sighting:
    def fields(row: Sequence[Any]) -> tuple[tuple[str, str], ...]:
        return tuple(
            (
                clip(one_line(column), 64),
                MASK
                if is_secret(column) and not _is_count(column, value)
                else clip(one_line(shown(to_text(value), redact)), 300),
            )
            for column, value in list(zip(columns, row, strict=True))[:_MOST_COLUMNS]
        )

    def line(row: Sequence[Any]) -> str:
        return ", ".join(f"{column} = {value or 'NULL'}" for column, value in fields(row))

    if len(rows) == 1:
        return Sighting(clip(f"{name}: {line(rows[0])}", 200), Sample("", fields(rows[0])))
    count = f"{len(rows)}{' or more' * (len(rows) == MOST_ROWS)} rows"
    return Sighting(
        f"{name}: {count}", Sample("\n".join(clip(line(r), 400) for r in rows[:_MOST_SHOWN]))
    )


def _is_count(column: str, value: object) -> bool:
    """As in failed_auth or expired_tokens. A bare name, such as pin, holds the thing itself."""
    return "_" in column and bool(re.fullmatch(r"\d{1,5}", to_text(value)))
