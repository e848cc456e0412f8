"""The job of one address: counts become letters, and letters mail."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from alertd.mailer import channels, composing, failures, notices, planning, routing, wording
from alertd.mailer.budget import Pace, stamped, steadied
from alertd.mailer.last_resort import LastResort
from alertd.mailer.office import Office
from alertd.mailer.routing import Route
from alertd.runtime.jobs import finishing
from alertd.state import counters, outbox, sources, tallies, threads
from alertd.state.records import Budget, Entry, Letter, Thread
from alertd.state.sources import Trouble
from alertd.state.store import Transaction

log = logging.getLogger(__name__)

# Seconds. A courier is woken when there is news, so this only catches what others have changed.
INTERVAL = 5.0
DEADLINE = 300.0  # longer than every timeout of one step together

# Seconds that a server may put an address off before the others are told. Greylisting is quicker.
_PATIENCE = 900.0
_SERVER = "smtp"  # the subject of a trouble that all mail addresses share


class Courier:
    def __init__(self, route: Route, office: Office, last_resort: LastResort) -> None:
        self.name = f"mail.{route.address}"
        self._route = route
        self._address = route.address
        self._office = office
        self._config, self._store, self._clock = office.config, office.store, office.clock
        self._others = [other for other in office.routes if other is not route]
        self._last_resort = last_resort
        self._pace = Pace(route.limits)
        self._budget = Budget()  # as last seen, for when the store cannot say
        # The outcome of an attempt, until the store has it: a full disk must not mean a resend.
        self._unrecorded: Callable[[Transaction], None] | None = None

    async def step(self) -> float | None:
        if failure := next(iter(self._store.failures.values()), None):
            now = self._clock()
            await self._last_resort.tell(
                self._route, steadied(self._budget, now, self._office.uptime()), failure, now
            )
        await self._record()
        if self._last_resort.is_owed_recovery(self._route):
            await self._recover()
        letter, wait = await self._store.write(self.name, self._plan)
        if letter is None:
            return None if wait is None or wait > INTERVAL else max(wait, 0.01)
        try:
            await self._attempt(letter)
        finally:
            await self._record()
        return 0

    async def _recover(self) -> None:
        def record(tx: Transaction) -> None:
            now = self._clock()
            budget = self._last_resort.charged(self._route, outbox.budget(tx, self._address))
            outbox.keep_budget(tx, self._address, budget)
            routing.tell(tx, [self._route], notices.writable(now), now)

        if not self._store.failures:
            await self._store.write(self.name, record)
            self._last_resort.settled(self._route)

    def _plan(self, tx: Transaction) -> tuple[Letter | None, float | None]:
        """The letter to send now, or else how long to wait."""
        now = self._clock()
        stored = outbox.budget(tx, self._address)
        budget = steadied(stored, now, self._office.uptime())
        budget = self._pace.sane(self._last_resort.charged(self._route, budget), now)
        if budget != stored:
            budget = stamped(budget, now, self._office.uptime())
            outbox.keep_budget(tx, self._address, budget)
        self._budget = budget
        at_hand = self._pace.at_hand(budget, now)
        letter = outbox.in_flight(tx, self._address)
        if letter:
            return (letter, 0) if at_hand else (None, self._pace.ready_at(budget) - now)
        waiting = tallies.waiting(tx, self._address)
        chosen = planning.choose(waiting, at_hand, self._route.repeat_after, now)
        if not chosen:
            due = [planning.due_at(each, self._route.repeat_after, now) for each in waiting]
            return None, max(min(due), self._pace.ready_at(budget)) - now if due else None
        letter = planning.write(
            chosen,
            lambda each: tallies.entry(tx, self._address, each.kind),
            composing.message_id(self._config),
            now,
        )
        listed = len(letter.entries)
        tallies.take(tx, self._address, chosen[:listed], chosen[listed:], now)
        if len(chosen) == 1 and chosen[0].nature != "notice":
            own, family = Thread(letter.id, wording.subject(letter)), letter.entries[0].tally.family
            letter = replace(letter, thread=threads.join(tx, self._address, family, own, now))
        outbox.post(tx, self._address, letter)
        return letter, 0

    async def _attempt(self, letter: Letter) -> None:
        before = self._budget
        bare = letter.refusals % 2 == 1  # every other time, in case the text was the offence
        try:
            async with channels.opened(self._route, self._config) as send:
                with finishing():  # from here on, a crash leaves it open whether the mail arrived
                    await self._store.write(self.name, partial(self._charge, before))
                    await send(_bare(letter) if bare else letter)
                    self._unrecorded = partial(self._sent, letter, before)
                    await self._record()
        except failures.MaybeSent as error:
            self._unrecorded = partial(self._maybe_sent, letter, before, error)
            raise
        except failures.NotSent as error:
            self._unrecorded = partial(self._not_sent, letter, before, error)
            if bare or not isinstance(error, failures.ContentRefused):
                raise
            log.error(str(error), extra={"job": self.name, "message_id": letter.id})
        else:
            about = {"message_id": letter.id, "events": letter.events, "sources": letter.sources}
            log.info("sent a mail", extra={"job": self.name, **about})

    async def _record(self) -> None:
        if self._unrecorded:
            await self._store.write(self.name, self._unrecorded)
            self._unrecorded = None
            self._office.wake_couriers()

    def _charge(self, before: Budget, tx: Transaction) -> None:
        """Done again after the attempt, since the mail may have arrived only at its end."""
        now, uptime = self._clock(), self._office.uptime()
        self._budget = stamped(self._pace.spend(steadied(before, now, uptime), now), now, uptime)
        outbox.keep_budget(tx, self._address, self._budget)

    def _sent(self, letter: Letter, before: Budget, tx: Transaction) -> None:
        self._charge(before, tx)
        outbox.remove(tx, self._address, letter)
        counters.add(tx, "mails_sent", self._address)
        if letter.refusals >= 2 and any(notices.is_refusal(e.tally) for e in letter.entries):
            # The server refused even alertd's own words, so the mail before was not to blame.
            outbox.retry_last_refused(tx, self._address)
        if trouble := sources.troubles(tx).get(self.name):
            sources.forget_trouble(tx, self.name)
            if trouble.told_at is not None:
                now = self._clock()
                told = [other for other in self._others if trouble.subject != _SERVER or other.url]
                routing.tell(tx, told, notices.deliverable(self._route.written, now), now)

    def _maybe_sent(
        self, letter: Letter, before: Budget, error: failures.MaybeSent, tx: Transaction
    ) -> None:
        self._charge(before, tx)
        outbox.note_reply(tx, self._address, letter, error.cause)
        self._tell_others(error, tx)

    def _not_sent(
        self, letter: Letter, before: Budget, error: failures.NotSent, tx: Transaction
    ) -> None:
        now, address = self._clock(), self._route.written
        if outbox.budget(tx, self._address) != before:
            outbox.keep_budget(tx, self._address, before)
        self._budget = before
        outbox.note_reply(tx, self._address, letter, error.cause)
        if isinstance(error, failures.ContentRefused) and letter.events:
            counters.add(tx, "mails_refused", self._address)
            outbox.mark_refused(tx, self._address, letter, error.reply, now)
            routing.tell(
                tx, self._office.routes, notices.refused(address, letter, error.reply, now), now
            )
            if letter.entries[1:]:  # most of these are innocent, and no one has seen them
                tallies.forget_mailing(tx, self._address, (e.tally.kind for e in letter.entries))
        elif isinstance(error, failures.ContentRefused):
            # Were notices set aside too, a server that refuses everything would swallow all mail.
            outbox.post(tx, self._address, replace(letter, refusals=letter.refusals + 1))
        else:
            self._tell_others(error, tx)

    def _tell_others(self, error: failures.DeliveryFailure, tx: Transaction) -> None:
        """While the mail server itself fails, only chats can be told."""
        is_own = self._route.url or isinstance(error, failures.AddressRefused)
        if not (others := [other for other in self._others if is_own or other.url]):
            return
        now, known = self._clock(), sources.troubles(tx).get(self.name)
        trouble = known or Trouble(self.name, self.name, now, None)
        if trouble.told_at is None and (error.for_good or now - trouble.since >= _PATIENCE):
            routing.tell(tx, others, notices.undeliverable(self._route.written, error, now), now)
            trouble = trouble._replace(subject=self.name if is_own else _SERVER, told_at=now)
        if trouble != known:
            sources.keep_trouble(tx, trouble)


def _bare(letter: Letter) -> Letter:
    titles = (Entry(replace(entry.tally, sample=None)) for entry in letter.entries)
    return replace(letter, entries=tuple(titles))
