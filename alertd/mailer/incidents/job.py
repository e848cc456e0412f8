"""The job that moves a host's incidents on: it finds witnesses, has mails sent, and ends them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from alertd.conditions import DAY
from alertd.config import Config
from alertd.incidents import Incident, Witness
from alertd.mailer.delivery import waiting
from alertd.mailer.delivery.budget import BudgetRules
from alertd.mailer.delivery.routing import Route
from alertd.mailer.incidents import course, gathering, witnesses, wording
from alertd.mailer.incidents.course import Pace
from alertd.state import conditions, counts, incidents, sources
from alertd.state.store import Store, Transaction
from alertd.text.services import Service, product_of
from alertd.threads import in_thread

INTERVAL = 5.0  # seconds. The job is also woken after each batch


class _Look(NamedTuple):
    """What systemd has said of an incident's cause."""

    time: float
    service: Service  # that was looked for
    witness: Witness | None
    is_down: bool


class IncidentsJob:
    """The job of one host's incidents.

    `wake` brings the next step of every address forward. `has_read` says whether each source has
    been tried since the start. With `once`, all has been read, and there is nothing to wait for.
    """

    def __init__(
        self,
        config: Config,
        routes: Sequence[Route],
        store: Store,
        wake: Callable[[], None],
        has_read: Callable[[], bool],
        *,
        once: bool,
    ) -> None:
        self._host = config.state.host_in_state
        self._routes = {route.address: route for route in routes}
        self._paces = {
            route.address: Pace(
                min(course.FOLLOW_UP, BudgetRules(route.limits).longest_wait), route.repeat_after
            )
            for route in routes
        }
        self._store = store
        self._wake = wake
        self._has_read = has_read
        self._once = once
        self._looks: dict[str, _Look] = {}  # by incident

    async def step(self) -> float | None:
        """Does what is due. Returns the seconds until more is, or None for the interval."""
        now = self._store.now()
        found = await self._store.read(partial(incidents.open_on, host=self._host))
        self._looks = {each.id: await self._look(each, now) for each in found}
        if not found:
            return None
        due = await self._store.write(None, partial(self._advance, now))
        self._wake()
        return max(due - now, 0.05) if due - now < INTERVAL else None

    async def _look(self, incident: Incident, now: float) -> _Look:
        """Asks systemd for an incident's witness, or whether that is still down, now and then."""
        last, cause = self._looks.get(incident.id), incident.cause
        is_recent = last and abs(now - last.time) < INTERVAL
        if last and last.service == cause.service and (is_recent or not cause.witness):
            return last
        witness = cause.witness or await in_thread(partial(witnesses.look_for, incident))
        is_down = bool(witness and await in_thread(partial(witnesses.is_down, witness.unit)))
        return _Look(now, cause.service, witness, is_down)

    def _advance(self, now: float, tx: Transaction) -> float:
        """Moves each open incident on. Returns when the next step of any is due."""
        holding = conditions.everything(tx).keys()
        behind = sources.behind(tx)
        due = [now + INTERVAL]
        for incident in self._with_witnesses(tx, now):
            incident = self._with_holding(tx, incident, holding, now)
            ends_at = course.ends_at(incident)
            # Errors have not stopped just because they have yet to be read.
            is_current = self._has_read() and behind.isdisjoint(incident.signs.events)
            if ends_at is not None and ends_at <= now and is_current:
                self._end(tx, incident, now)
                continue
            due += [ends_at] if ends_at and ends_at > now else []
            if incident.is_declared:
                due += self._tell(tx, incident, now)
            elif self._once:
                counts.release(tx, incident.id)
        return min(due)

    def _with_witnesses(self, tx: Transaction, now: float) -> list[Incident]:
        """The open incidents, after those have been stored whose witness has just been found."""
        for incident in incidents.open_on(tx, self._host):
            look = self._looks.get(incident.id)
            if look and look.witness and not incident.cause.witness:
                known = incident.cause.service
                service = known._replace(product=known.product or product_of(look.witness.unit))
                cause = replace(incident.cause, service=service, witness=look.witness)
                gathering.keep(tx, self._host, replace(incident, cause=cause), (), now)
        return incidents.open_on(tx, self._host)

    def _with_holding(
        self, tx: Transaction, incident: Incident, holding: Collection[str], now: float
    ) -> Incident:
        """The incident, with whether a condition of it holds or its unit is down and missed."""
        look, signs = self._looks.get(incident.id), incident.signs
        is_down = look.is_down if look else incident.cause.witness is not None
        is_missed = now - (signs.last_error or incident.noticed) < DAY
        is_held = (is_down and is_missed) or any(id_ in holding for id_ in signs.conditions)
        if is_held == signs.is_held:
            return incident
        incident = replace(incident, signs=replace(signs, is_held=is_held, released=now))
        incidents.keep(tx, self._host, incident)
        return incident

    def _tell(self, tx: Transaction, incident: Incident, now: float) -> list[float]:
        """Has the mails sent that are due. Returns the times of the next ones."""
        gathering_time = 0 if self._once else course.GATHERING
        times = course.due_times(incident, self._paces, gathering_time)
        # A mail that lies in the future was sent before the clock was set back.
        due = [a for a, time in times.items() if time <= now or incident.told.get(a, 0) > now]
        if due:
            self._post(tx, incident, due, now)
            news = {
                address: since for address, since in incident.news.items() if address not in due
            }
            incident = replace(incident, told=incident.told | dict.fromkeys(due, now), news=news)
            incidents.keep(tx, self._host, incident)
        return list(course.due_times(incident, self._paces, gathering_time).values())

    def _end(self, tx: Transaction, incident: Incident, now: float) -> None:
        """Has an incident's all-clear sent. One that was only suspected is forgotten."""
        if incident.is_declared:
            incident = replace(incident, ended=course.last_sign(incident))
            counts.withdraw(tx, incident.id)
            self._post(tx, incident, [*{*incident.told, *incident.news} & self._routes.keys()], now)
            incidents.keep(tx, self._host, incident)
        else:
            incidents.forget(tx, incident.id)
        counts.release(tx, incident.id)

    def _post(
        self, tx: Transaction, incident: Incident, addresses: Sequence[str], now: float
    ) -> None:
        """Has an incident's head wait for some addresses. Each learns only of its own sources."""
        for address in addresses:
            route = self._routes[address]
            events = {
                s: n for s, n in incident.signs.events.items() if route.threshold(s) is not None
            }
            head = wording.head(incident, events, now, is_first=address not in incident.told)
            if head.id not in counts.waiting_since(tx, address, head.source):
                waiting.tell(tx, [address], head, now)
