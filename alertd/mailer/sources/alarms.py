"""From the rows that a query returns to alarms that are raised, last and clear."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

from alertd.config import schema
from alertd.databases.errors import DatabaseError
from alertd.display import clip, one_line, quoted, span
from alertd.mailer.kinds import grouping
from alertd.mailer.kinds.masking import shown_as
from alertd.mailer.kinds.origin import Origin
from alertd.model import AlarmChange, Event, Fields, Nature
from alertd.stored import As

MOST_ROWS = 500
_MOST_SHOWN = 10  # rows of one alarm
_MOST_COLUMNS = 20


@dataclass(frozen=True)
class AlarmRows:
    """What the rows of one alarm say, masked, since its title is kept for the all-clear."""

    title: str
    text: str = ""
    fields: Fields = ()
    is_overflow: bool = False  # it stands for the rows that were too many to look at


@dataclass(frozen=True)
class Alarm:
    since: Annotated[float, As("since")]
    title: Annotated[str, As("title")]
    is_raised: Annotated[bool, As("is_raised")] = False
    # When each address last heard of it.
    told: Annotated[dict[str, float], As("told")] = field(default_factory=dict)


@dataclass(frozen=True)
class Alarms:
    by_family: Annotated[dict[str, Alarm], As("by_family")] = field(default_factory=dict)
    key: Annotated[tuple[str, ...], As("key")] = ()  # the columns that told them apart


@dataclass
class Outcome:
    alarms: Alarms
    changes: list[Event] = field(default_factory=list)
    reminders: dict[str, list[Event]] = field(
        default_factory=lambda: defaultdict(list)
    )  # by address


def by_family(
    origin: Origin, query: schema.Query, columns: Sequence[str], rows: Sequence[Sequence[str]]
) -> dict[str, AlarmRows]:
    """More than `MOST_ROWS` rows mean that there are others."""
    lowered = [column.lower() for column in columns]
    if missing := [key for key in query.key_ if key.lower() not in lowered]:
        raise DatabaseError(
            f"the query returns no column {quoted(missing[0])}",
            f"Correct `key`; it has {', '.join(columns)}.",
        )
    keyed: dict[str, list[Sequence[str]]] = defaultdict(list)
    for row in rows[:MOST_ROWS]:
        key = (row[lowered.index(each.lower())] for each in query.key_)
        keyed[grouping.kind_id(origin.source, *key)].append(row)
    keys = [lowered.index(each.lower()) for each in query.key_]
    found = {family: _describe(origin, columns, keys, some) for family, some in keyed.items()}
    if query.key_ and len(rows) > MOST_ROWS:
        text = "While that lasts, no alarm of this query clears, and further keys raise none."
        title = f"{origin.source.name}: over {MOST_ROWS} rows"
        found[f"overflow.{origin.source}"] = AlarmRows(title, text, is_overflow=True)
    return found


def advance(
    query: schema.Query,
    before: Alarms,
    seen: Mapping[str, AlarmRows],
    repeat_after: Mapping[str, float],
    now: float,
) -> Outcome:
    """`repeat_after` is by address."""

    def event(family: str, nature: Nature, alarm: Alarm, rows: AlarmRows) -> Event:
        change = AlarmChange(family, nature, rows.title, alarm.since)
        return Event(rows.text, now, str(query.level), context=rows.fields, alarm=change)

    outcome = Outcome(Alarms(key=query.key_))
    is_partial = any(rows.is_overflow for rows in seen.values())
    alarms = outcome.alarms.by_family
    for family, alarm in before.by_family.items():
        if family in seen or is_partial:
            alarms[family] = alarm
        elif alarm.is_raised and (before.key == query.key_ or not seen):  # else it is raised anew
            lasted = AlarmRows(alarm.title, fields=(("Lasted", span(now - alarm.since)),))
            outcome.changes.append(event(family, Nature.CLEARED, alarm, lasted))
    for family, rows in seen.items():
        if family not in alarms and len(alarms) >= MOST_ROWS and not rows.is_overflow:
            continue
        alarm = alarms.get(family) or Alarm(now, rows.title)
        if alarm.is_raised:
            due = [
                a for a, after in repeat_after.items() if abs(now - alarm.told.get(a, 0)) >= after
            ]
            for address in due:
                outcome.reminders[address].append(event(family, Nature.REMINDER, alarm, rows))
            alarm = replace(alarm, told=alarm.told | dict.fromkeys(due, now))
        elif now - alarm.since >= (query.for_ or 0):
            alarm = Alarm(alarm.since, rows.title, True, dict.fromkeys(repeat_after, now))
            outcome.changes.append(event(family, Nature.ALARM, alarm, rows))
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


def _describe(
    origin: Origin, columns: Sequence[str], keys: Sequence[int], rows: Sequence[Sequence[str]]
) -> AlarmRows:
    """`keys` are the numbers of the key's columns, with which its title begins."""
    shown = list(dict.fromkeys([*keys, *range(len(columns))]))[:_MOST_COLUMNS]

    def fields(row: Sequence[str]) -> Fields:
        masked = ((columns[n], shown_as(columns[n], row[n], origin.redact)) for n in shown)
        return tuple((column, clip(one_line(value), 300) or "NULL") for column, value in masked)

    def line(some: Fields) -> str:
        return one_line(", ".join(f"{column} = {value}" for column, value in some))

    name, first = origin.source.name, fields(rows[0])
    if len(rows) == 1:
        return AlarmRows(clip(f"{name}: {line(first)}", 200), fields=first)
    count = f"{len(rows)}{' or more' * (len(rows) == MOST_ROWS)} rows"
    title = ", ".join(filter(None, [clip(line(first[: len(keys)]), 150), count]))
    text = "\n".join(clip(line(fields(row)), 400) for row in rows[:_MOST_SHOWN])
    return AlarmRows(f"{name}: {title}", text)
