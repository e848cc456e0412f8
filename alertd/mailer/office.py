"""What the mailer's jobs share, and what every source's job does alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from alertd.config import Config
from alertd.databases.errors import Unreachable
from alertd.databases.glances import Glances
from alertd.databases.pool import Database
from alertd.errors import Outage
from alertd.mailer import routing, troubles
from alertd.mailer.masking import shown
from alertd.mailer.planning import LONGEST_HOLD
from alertd.mailer.routing import Route
from alertd.state.store import Store, Transaction

T = TypeVar("T")


@dataclass(frozen=True)
class Office:
    config: Config
    store: Store
    databases: Mapping[str, Database]
    routes: Sequence[Route]
    wake_couriers: Callable[[], None]
    clock: Callable[[], float]
    uptime: Callable[[], float | None]
    behind: set[str] = field(default_factory=set)  # the sources that have a backlog

    @cached_property
    def glances(self) -> dict[str, Glances]:
        return {name: Glances(database) for name, database in self.databases.items()}


class Source:
    def __init__(
        self, name: str, office: Office, database: str | None = None, serves: Sequence[str] = ()
    ) -> None:
        """`serves` are the sources that it reads for, if not just the one of its name."""
        self.name = name
        self.key = office.config.key_of(name)
        self.host = self.key.partition("@")[2]
        self.office = office
        self.audience = routing.listeners(office.routes, serves or [name])
        self._shared = f"database.{database}{self.key.removeprefix(name)}"
        neighbours = office.config.sources_in(database) if database else []
        self._audiences = {
            self.key: self.audience,
            self._shared: routing.listeners(office.routes, neighbours),
        }
        self._backlog_since: float | None = None

    @property
    def had_backlog(self) -> bool:
        return self._backlog_since is not None

    def require_audience(self) -> None:
        if not self.audience:
            raise routing.unheard()

    def hold_until(self, *, more: bool, now: float) -> float:
        """Until when no budget is to be spent on this source, since it has more to read."""
        self._backlog_since = (self._backlog_since or now) if more else None
        (self.office.behind.add if more else self.office.behind.discard)(self.name)
        return self._backlog_since + LONGEST_HOLD if self._backlog_since else 0

    async def write(self, operation: Callable[[Transaction], T]) -> T:
        try:
            return await self.office.store.write(self.key, operation)
        finally:
            self.office.wake_couriers()  # to mail the news, or else that it cannot be stored

    async def failed(self, error: Outage, began: float) -> None:
        subject = self._shared if isinstance(error, Unreachable) else self.key
        audience, now = self._audiences[subject], self.office.clock()
        # A server's complaint may quote a row.
        error = Outage(shown(error.cause, self.office.config.redactions(self.name)), error.fix)
        await self.write(
            lambda tx: troubles.failed(tx, self.key, subject, audience, error, began, now)
        )

    def recovered(self, tx: Transaction, now: float) -> None:
        troubles.recovered(tx, self.key, self._audiences, now)
