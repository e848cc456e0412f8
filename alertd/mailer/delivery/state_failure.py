"""Mailing, without the state, that the state cannot be written."""

from alertd.config import Config
from alertd.mailer import notices
from alertd.mailer.delivery import channels
from alertd.mailer.delivery.budget import BudgetRules
from alertd.mailer.delivery.failures import NotSent
from alertd.mailer.delivery.render import mime
from alertd.mailer.delivery.routing import Route
from alertd.model import Budget
from alertd.state.directory import StateDirectory
from alertd.state.store import StateError


class StateFailureNotices:
    """The mails which say that the state cannot be written, and who has had one.

    Each address gets at most one in a window. Its budget is charged once the state works again.
    """

    def __init__(self, directory: StateDirectory) -> None:
        self._directory = directory
        self._told: dict[str, float | None] = {}
        self._unsettled: set[str] = set()

    async def tell(
        self, route: Route, config: Config, budget: Budget, error: StateError, now: float
    ) -> None:
        """Mails an address that the state cannot be written, bypassing the outbox.

        Nothing is sent if it was told within the last window, or if its budget is empty.
        """
        rules, told = BudgetRules(route.limits), self._told_at(route)
        if (told is not None and abs(now - told) <= rules.window) or not rules.available(
            budget, now
        ):
            return
        async with channels.opened(route, config) as send:
            self._keep(route, now)
            mail = mime.single(notices.unwritable(error, now), config, now)
            try:
                await send(mail)
            except NotSent:
                self._keep(route, told)
                raise

    def charged(self, route: Route, budget: Budget) -> Budget:
        """The address's budget, charged for its notice of the failure unless it already is."""
        told = self._told_at(route)
        if told is None or not self.is_owed_recovery(route) or told in budget.sent:
            return budget
        return BudgetRules(route.limits).spend(budget, told)

    def is_owed_recovery(self, route: Route) -> bool:
        """Whether the address was told of a failure of the state, and not yet of its end."""
        return self._told_at(route) is not None and route.address in self._unsettled

    def settled(self, route: Route) -> None:
        """Notes that the address's notice of the recovery has been queued."""
        self._unsettled.discard(route.address)
        self._directory.stamp(f"told-{route.address}", None)

    def _told_at(self, route: Route) -> float | None:
        """When the address was last told that the state cannot be written, or None."""
        if route.address not in self._told:  # perhaps before a restart
            self._told[route.address] = self._directory.time_of_stamp(f"told-{route.address}")
            self._unsettled.add(route.address)
        return self._told[route.address]

    def _keep(self, route: Route, told: float | None) -> None:
        """Remembers when the address was told, in memory and in the state directory."""
        self._told[route.address] = told
        self._unsettled.add(route.address)
        self._directory.stamp(f"told-{route.address}", told)
