"""Mailing, without the state, that the state cannot be written."""

from alertd.config import Config
from alertd.mailer import channels, composing, notices
from alertd.mailer.budget import Pace
from alertd.mailer.failures import NotSent
from alertd.mailer.routing import Route
from alertd.state.directory import StateDirectory
from alertd.state.records import Budget
from alertd.state.store import StateError


class LastResort:
    """One notice a window for each address, which its budget pays for once it can."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._directory = StateDirectory(config.state.directory)
        self._told: dict[str, float | None] = {}
        self._unsettled: set[str] = set()

    async def tell(self, route: Route, budget: Budget, error: StateError, now: float) -> None:
        pace, told = Pace(route.limits), self._told_at(route)
        if (told is not None and abs(now - told) <= pace.window) or not pace.at_hand(budget, now):
            return
        async with channels.opened(route, self.config) as send:
            self._keep(route, now)
            letter = composing.single(notices.unwritable(error, now), self.config, now)
            try:
                await send(letter)
            except NotSent:
                self._keep(route, told)
                raise

    def charged(self, route: Route, budget: Budget) -> Budget:
        told = self._told_at(route)
        if told is None or not self.is_owed_recovery(route) or told in budget.sent:
            return budget
        return Pace(route.limits).spend(budget, told)

    def is_owed_recovery(self, route: Route) -> bool:
        return self._told_at(route) is not None and route.address in self._unsettled

    def settled(self, route: Route) -> None:
        self._unsettled.discard(route.address)
        self._directory.stamp(f"told-{route.address}", None)

    def _told_at(self, route: Route) -> float | None:
        if route.address not in self._told:  # perhaps before a restart
            self._told[route.address] = self._directory.stamped(f"told-{route.address}")
            self._unsettled.add(route.address)
        return self._told[route.address]

    def _keep(self, route: Route, told: float | None) -> None:
        self._told[route.address] = told
        self._unsettled.add(route.address)
        self._directory.stamp(f"told-{route.address}", told)
