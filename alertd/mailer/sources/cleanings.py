"""The cleaner's failures, which it leaves in the state."""

from collections.abc import Mapping, Sequence

from alertd.config import Config
from alertd.databases.pool import Database
from alertd.errors import Outage
from alertd.findings import Finding
from alertd.mailer import notices
from alertd.mailer.delivery import routing
from alertd.mailer.delivery.routing import Route
from alertd.mailer.kinds.masking import shown
from alertd.mailer.sources.outages import Failure, OutageSubject
from alertd.mailer.sources.source import Batch, Source, addresses
from alertd.model import SourceName
from alertd.state import cleanings
from alertd.state.store import Store, Transaction


def sources(config: Config, _: Mapping[str, Database], store: Store) -> list["CleaningsSource"]:
    return [CleaningsSource(config, store)]


class CleaningsSource(Source[None]):
    def __init__(self, config: Config, store: Store) -> None:
        names = [SourceName.of("clean", name) for name in config.clean]
        super().__init__(config, "cleanings", names, interval=2.0)
        self.key = config.state.key_of(self.job, is_local=True)  # each host has its own tables
        self._store = store
        self._routes = routing.routes(config)

    def parse_position(self, stored: str) -> None:
        """It has none: a failure is there for as long as it lasts."""

    async def read(self, position: None, now: float) -> Batch[None]:
        failures = await self._store.read(lambda tx: [self._look(tx, name) for name in self.names])
        return Batch(None, failures=failures)

    async def check(self) -> list[Finding]:
        return []  # the cleaner checks its own tables

    def destinations(self, name: SourceName, listeners: Sequence[Route]) -> str:
        return f"failures go to {addresses(name, listeners)}"

    def _look(self, tx: Transaction, name: SourceName) -> tuple[OutageSubject, Failure | None]:
        key, audience = self.config.key_of(name), self.listeners(name, self._routes)
        subject = OutageSubject(key, audience, notices.not_cleaned, notices.cleaned)
        if not ((last := cleanings.latest(tx, key)) and last.failing_since):
            return subject, None
        error = Outage(shown(last.error, self.config.redactions(name)))
        return subject, Failure(error, last.failing_since, last.final)
