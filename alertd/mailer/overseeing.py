"""The job that mails the cleaner's failures, which it finds in the state."""

from collections.abc import Callable, Sequence

from alertd.config import Config
from alertd.errors import Outage
from alertd.mailer import routing, troubles
from alertd.mailer.routing import Route
from alertd.state import cleanings
from alertd.state.store import Store, Transaction


class Overseer:
    name = "cleanings"
    interval = 2.0

    def __init__(
        self,
        config: Config,
        store: Store,
        routes: Sequence[Route],
        wake_deliveries: Callable[[], None],
        clock: Callable[[], float],
    ) -> None:
        self._names = list(config.clean)
        self._store = store
        self._routes = routes
        self._wake_deliveries = wake_deliveries
        self._clock = clock

    async def step(self) -> None:
        await self._store.write(self.name, self._look)
        self._wake_deliveries()

    def _look(self, tx: Transaction) -> None:
        now = self._clock()
        for name in self._names:
            source, cleaning = f"clean.{name}", cleanings.latest(tx, name)
            audience = routing.listeners(self._routes, [source])
            if cleaning and cleaning.failing_since:
                error, began = Outage(cleaning.error), cleaning.failing_since
                troubles.failed(
                    tx, source, source, audience, error, began, now, at_once=cleaning.final
                )
            else:
                troubles.recovered(tx, source, {source: audience}, now)
