"""Failing as a state: a job from a failed run to a good one, and a worker while it keeps crashing.

It is mailed when it begins, when its cause changes, as a reminder, and when it is over. A worker
that dies once is in no such state, so that is one mail.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, NamedTuple

from alertd.display import plural, span
from alertd.model import AlarmChange, Event, Nature
from alertd.stored import As

LOOP = 60.0  # seconds between deaths that belong together
_STEADY = 10.0  # seconds that a worker has to stay up, and at least twice as long as it last did
_MOST_CAUSES = 20

# News is mailed even if its kind has been lately. More of the same only adds to the kind's history.
Sort = Literal["failure", "news", "more"]


class Death(NamedTuple):
    """Or a failed run. Its texts are masked."""

    unit: str
    began: float
    time: float
    cause: str  # the same for those of one kind
    title: str
    output: str

    def event(self, *context: tuple[str, str]) -> Event:
        fields = (("unit", self.unit), *context)
        traces = (("Last output", self.output),)
        return Event(
            self.title, self.time, "error", traces=traces, context=fields, group=(self.cause,)
        )


@dataclass(frozen=True)
class Failing:
    """What is remembered of a process's last failures."""

    last: Annotated[Death, As("last")]
    since: Annotated[float, As("since")]
    is_lasting: Annotated[bool, As("is_lasting")]  # the state itself
    is_told: Annotated[bool, As("is_told")]  # rather than held back as a repeat
    is_over: Annotated[bool, As("is_over")] = False  # and that has been mailed
    count: Annotated[int, As("count")] = 1
    causes: Annotated[tuple[str, ...], As("causes")] = ()
    units: Annotated[tuple[str, ...], As("units")] = ()
    reminded: Annotated[dict[str, float], As("reminded")] = field(
        default_factory=dict
    )  # by address
    told_at: Annotated[float, As("told_at")] = 0

    @property
    def steady_at(self) -> float:
        """When a worker that has not died again counts as working."""
        return self.last.time + max(_STEADY, 2.5 * (self.last.time - self.last.began))


class Verdict(NamedTuple):
    state: Failing
    sort: Sort


def after_death(old: Failing | None, death: Death, *, is_job: bool) -> Verdict:
    if not old or old.is_over or not (old.is_lasting or death.time - old.last.time < LOOP):
        is_news = is_job or bool(old and old.is_over)
        is_told = is_news or not old or death.cause not in old.causes
        state = Failing(
            death, death.time, is_job, is_told, causes=(death.cause,), units=(death.unit,)
        )
        return Verdict(replace(state, told_at=death.time), "news" if is_news else "failure")
    is_lasting = old.is_lasting or death.unit in old.units
    # The instances of a worker may take turns with their causes.
    has_changed = death.cause != old.last.cause if is_job else death.cause not in old.causes
    is_news = has_changed or (is_lasting and not old.is_told)
    state = replace(
        old,
        last=death,
        is_lasting=is_lasting,
        is_told=old.is_told or is_news,
        count=old.count + 1,
        causes=tuple(dict.fromkeys([*old.causes, death.cause]))[-_MOST_CAUSES:],
        units=tuple(dict.fromkeys([*old.units, death.unit])),
    )
    if is_news:
        return Verdict(replace(state, told_at=death.time, reminded={}), "news")
    return Verdict(state, "more")


def ended(state: Failing, name: str, now: float, output: str = "") -> tuple[Failing, Event]:
    lasted = ("Lasted", f"{span(now - state.since)}, with {plural(state.count, 'failure')}")
    death = state.last._replace(title=f"{name} works again", output=output, time=now)
    change = AlarmChange("", Nature.CLEARED, death.title, state.since)
    return replace(state, is_over=True, is_lasting=False), death.event(lasted)._replace(
        alarm=change
    )


def due(state: Failing, repeat_after: Mapping[str, float], now: float) -> list[str]:
    """The addresses that are to be reminded."""
    told = {address: state.reminded.get(address, state.told_at) for address in repeat_after}
    return [
        a for a, after in repeat_after.items() if state.is_lasting and abs(now - told[a]) >= after
    ]


def reminder(state: Failing) -> Event:
    change = AlarmChange("", Nature.REMINDER, state.last.title, state.since)
    return state.last.event(("Failures", f"{state.count:,}"))._replace(alarm=change)
