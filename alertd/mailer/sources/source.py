"""What every source offers: from a position, the events after it and the next position."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, NamedTuple, TypeVar

from alertd.config import Config
from alertd.display import plural
from alertd.errors import Outage
from alertd.findings import Finding
from alertd.levels import Level
from alertd.mailer.delivery import routing
from alertd.mailer.delivery.routing import Route
from alertd.mailer.kinds.origin import Origin
from alertd.mailer.sources.outages import Failure, OutageSubject
from alertd.model import Event, KindCount, SourceName
from alertd.state import sources
from alertd.state.store import Transaction

P = TypeVar("P")  # its position: a record that `stored` can turn into JSON

DEADLINE = 120.0  # seconds for a batch to be read and counted
MOST_BACKLOG = 100_000  # counting more would be a load of its own


class Events(NamedTuple):
    origin: Origin
    events: Sequence[Event]
    is_for: Callable[[Route], bool] = lambda _: True  # of the addresses that hear from the source


@dataclass(frozen=True)
class Batch(Generic[P]):
    position: P | None
    events: Sequence[Events] = ()
    notices: Sequence[KindCount] = ()
    failures: Sequence[tuple[OutageSubject, Failure | None]] = ()  # of others, which it tells about
    error: Outage | None = None  # about a part that it cannot read, while it goes on with the rest
    keep: Callable[[Transaction], None] | None = None  # stores what goes with the position
    more: bool = False  # it has a backlog
    wait: float | None = None  # seconds until the next read, if not the interval
    is_worth_storing: bool = True  # false if the position has only passed what no one wants


class Source(ABC, Generic[P]):
    noun: ClassVar[str] = ""  # for one of its sort. Empty if it reads no events of its own
    backlog_unit: ClassVar[str] = "row"
    if_silent: ClassVar[str] = ""  # the fix for a read that gets no answer

    def __init__(
        self, config: Config, job: str, names: Sequence[SourceName], interval: float
    ) -> None:
        """`names` are the sections that it reads for. Most have one, and name the job after it."""
        self.config = config
        self.job = job
        self.names = names
        self.interval = interval
        self.key = config.state.key_of(job, is_local=all(map(config.is_local, names)))

    @property
    def host(self) -> str:
        """Empty unless it is one host's among several."""
        return self.config.state.host_name if self.key != self.job else ""

    @abstractmethod
    def parse_position(self, stored: str) -> P: ...

    @abstractmethod
    async def read(self, position: P | None, now: float) -> Batch[P]:
        """None is the position of a first run. Raises an `Outage` if it cannot read."""

    @abstractmethod
    async def check(self) -> list[Finding]:
        """Tries to read, and changes nothing."""

    async def backlog(self, position: P | None) -> int | None:
        """How much it has yet to read. Rows are counted up to `MOST_BACKLOG`."""
        return None

    def report(self, position: P | None) -> dict[str, object]:
        """More for `status` to show. With an `error`, it is unhealthy though it reads."""
        return {}

    def from_beginning(self) -> P | None:
        """Sets it up for a preview, to leave nothing out. Returns the position to begin with."""
        return None

    def shrink(self) -> None:
        """Asks for smaller batches, since the last was slow to count."""

    def close(self) -> None:
        """Gives up what it has open."""

    @classmethod
    def counted(cls, count: int) -> str:
        """So many of its sort, in words."""
        return plural(count, cls.noun)

    def listeners(self, name: SourceName, routes: Iterable[Route]) -> list[Route]:
        return routing.listeners(routes, [name])

    def destinations(self, name: SourceName, listeners: Sequence[Route]) -> str:
        return f"goes to {addresses(name, listeners)}"

    def stored_position(self, tx: Transaction) -> P | None:
        return self.parse_position(text) if (text := sources.position(tx, self.key)) else None


def addresses(name: SourceName, routes: Iterable[Route]) -> str:
    def one(route: Route) -> str:
        least = route.threshold(name)
        return f"{route.written} ({Level(least)} and worse)" if least else route.written

    return ", ".join(map(one, routes)) or "no one"
