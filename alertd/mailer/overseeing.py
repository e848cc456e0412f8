"""The job that mails the cleaner's failures, which it finds in the state."""

from alertd.errors import Outage
from alertd.mailer import routing, troubles
from alertd.mailer.masking import shown
from alertd.mailer.office import Office
from alertd.state import cleanings
from alertd.state.store import Transaction


class Overseer:
    name = "cleanings"
    interval = 2.0

    def __init__(self, office: Office) -> None:
        self._office = office

    async def step(self) -> None:
        await self._office.store.write(self.name, self._look)
        self._office.wake_couriers()

    def _look(self, tx: Transaction) -> None:
        now = self._office.clock()
        for name in self._office.config.clean:
            audience = routing.listeners(self._office.routes, [f"clean.{name}"])
            source = self._office.config.key_of(f"clean.{name}")
            cleaning = cleanings.latest(tx, source)
            if cleaning and cleaning.failing_since:
                error = Outage(shown(cleaning.error, self._office.config.mailer.redact))
                began = cleaning.failing_since
                troubles.failed(
                    tx, source, source, audience, error, began, now, at_once=cleaning.final
                )
            else:
                troubles.recovered(tx, source, {source: audience}, now)
