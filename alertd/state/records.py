"""What the state holds as JSON. A field that is added needs a default, for older state."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any, Literal, TypeVar

from pydantic import TypeAdapter

from alertd.databases.values import instant
from alertd.levels import Level

T = TypeVar("T")

Key = int | str
# Only errors are held back as repeats. Notices are about alertd itself; like reminders of an
# alarm, they count as no event.
Nature = Literal["error", "overflow", "alarm", "reminder", "cleared", "notice"]
NO_EVENTS: tuple[Nature, ...] = ("notice", "reminder")

MOST_VARIANTS = 3


@dataclass(frozen=True)
class Sample:
    """One event, masked."""

    message: str
    fields: tuple[tuple[str, str], ...] = ()
    withheld: tuple[str, ...] = ()  # the names of the columns left out


@dataclass(frozen=True)
class Tally:
    """Some events of one kind."""

    kind: str
    source: str
    place: str  # the source, in words
    title: str
    severity: Level
    count: int
    nature: Nature = "error"
    level: str = ""  # as it is shown; empty if the source has none
    first_time: datetime | None = None
    last_time: datetime | None = None
    key_name: str = ""
    first_key: Key | None = None
    last_key: Key | None = None
    sample: Sample | None = None
    variants: tuple[str, ...] = ()  # titles of other events of the kind
    quiet_for: float = 0  # if it is back

    @property
    def events(self) -> int:
        return 0 if self.nature in NO_EVENTS else self.count

    @property
    def family(self) -> str:
        return self.kind.partition("/")[0]

    @property
    def short_id(self) -> str:
        return hashlib.blake2b(self.family.encode(), digest_size=4).hexdigest()

    def plus(self, later: "Tally") -> "Tally":
        """Both together, with the later one's sample."""
        times = [
            time for t in (self, later) for time in (t.first_time, t.last_time) if time is not None
        ]
        keys = [key for t in (self, later) for key in (t.first_key, t.last_key) if key is not None]
        if all(isinstance(key, int) for key in keys):
            keys.sort()  # a late commit has a low key
        titles = dict.fromkeys((*self.variants, self.title, *later.variants))
        worse = max(later, self, key=lambda tally: tally.severity)
        return replace(
            later,
            count=self.count + later.count,
            quiet_for=max(self.quiet_for, later.quiet_for),
            severity=worse.severity,
            level=worse.level,
            first_time=min(times, key=instant, default=None),
            last_time=max(times, key=instant, default=None),
            first_key=keys[0] if keys else None,
            last_key=keys[-1] if keys else None,
            variants=tuple(title for title in titles if title != later.title)[:MOST_VARIANTS],
        )


@dataclass(frozen=True)
class Entry:
    tally: Tally
    mailed_at: float | None = None  # when the address last heard of the kind; None if it is new


@dataclass(frozen=True)
class Rest:
    """What a mail counts of one source without listing it."""

    source: str
    kinds: int
    events: int


@dataclass(frozen=True)
class Thread:
    message_id: str
    subject: str


@dataclass(frozen=True)
class Letter:
    """What one mail says. It is rendered at each attempt, so a mended config applies to it."""

    id: str  # the Message-ID
    written_at: float
    entries: tuple[Entry, ...]
    unlisted: tuple[Rest, ...] = ()
    thread: Thread | None = None  # that it continues
    refusals: int = 0  # of a letter of notices, which is never set aside

    @property
    def events(self) -> int:
        listed = sum(entry.tally.events for entry in self.entries)
        return listed + sum(rest.events for rest in self.unlisted)

    @property
    def sources(self) -> list[str]:
        listed = {entry.tally.source for entry in self.entries}
        return sorted(listed | {rest.source for rest in self.unlisted})


@dataclass(frozen=True)
class Budget:
    full_at: float = 0.0  # when it will have regained every mail
    sent: tuple[float, ...] = ()  # the times of the mails in the last window
    # The host's uptime and its clock when these were written. They show a clock that has been set.
    uptime: float | None = None
    written_at: float = 0.0


def to_json(record: object) -> str:
    return _adapter(type(record)).dump_json(record, exclude_defaults=True).decode()


def from_json(kind: type[T], text: str) -> T:
    record: T = _adapter(kind).validate_json(text)
    return record


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)
