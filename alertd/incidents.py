"""Incidents: the failures to reach one service, and the conditions, that begin together."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from alertd.model import SourceName
from alertd.stored import As
from alertd.text.services import Service

_MOST_NAMED = 4  # sources in a title


class Witness(NamedTuple):
    """A unit that has stopped or died just before an incident, and so is its likely cause."""

    unit: str
    how: str  # such as "was stopped"
    time: float


@dataclass(frozen=True)
class Cause:
    """What an incident is likely to come from."""

    first_sign: Annotated[str, As("first_sign")]  # its title, which has to do if nothing is known
    service: Annotated[Service, As("service")] = field(default_factory=Service)
    witness: Annotated[Witness | None, As("witness")] = None

    @property
    def is_known(self) -> bool:
        return any(self.service) or self.witness is not None

    def __str__(self) -> str:
        if any(self.service):
            return f"{self.service} is unreachable"
        return f"{self.witness.unit} {self.witness.how}" if self.witness else self.first_sign


@dataclass(frozen=True)
class Signs:
    """What has joined an incident."""

    events: Annotated[dict[SourceName, int], As("events")] = field(default_factory=dict)
    families: Annotated[tuple[str, ...], As("families")] = ()  # of its kinds
    # The subject of each of its conditions, by the condition's id.
    conditions: Annotated[dict[str, str], As("conditions")] = field(default_factory=dict)
    last_error: Annotated[float | None, As("last_error")] = None  # that belongs to no condition
    # One of its conditions holds, or its witness is down. And when that last changed.
    is_held: Annotated[bool, As("is_held")] = False
    released: Annotated[float, As("released")] = 0


@dataclass(frozen=True)
class Incident:
    """An outage, which is one thread of mails. It is only suspected until it has enough signs."""

    id: Annotated[str, As("id")]
    began: Annotated[float, As("began")]
    noticed: Annotated[float, As("noticed")]  # when alertd read its first sign
    cause: Annotated[Cause, As("cause")]
    signs: Annotated[Signs, As("signs")] = Signs()
    # Seconds without an error, after which it is over. None while it is only suspected.
    calm: Annotated[float | None, As("calm")] = None
    ended: Annotated[float | None, As("ended")] = None
    # For each address: when it last heard of it, and since when it has news to hear.
    told: Annotated[dict[str, float], As("told")] = field(default_factory=dict)
    news: Annotated[dict[str, float], As("news")] = field(default_factory=dict)

    @property
    def is_declared(self) -> bool:
        return self.calm is not None

    def title(self, sources: Iterable[SourceName] | None = None) -> str:
        """Its cause, and who suffers: all of its sources, or these."""
        names = list(dict.fromkeys(each.name or each for each in sources or self.signs.events))
        more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
        return f"{self.cause}: {', '.join(names[:_MOST_NAMED])}{more}"
