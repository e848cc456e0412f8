"""The job of one address: it turns counts into mails, and sends them."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from alertd.conditions import Report, Rest
from alertd.config import Config
from alertd.errors import Outage
from alertd.mailer import conditions, notices
from alertd.mailer.delivery import channels, digests, failures, listing, routing, waiting
from alertd.mailer.delivery.budget import BudgetRules, clock_corrected, with_uptime
from alertd.mailer.delivery.render import mime, subjects
from alertd.mailer.delivery.routing import Route
from alertd.mailer.delivery.state_failure import StateFailureNotices
from alertd.model import INCIDENT, SUMMARY, Budget, Mail, Nature, Thread, family_of
from alertd.runtime.control import JobReport
from alertd.runtime.jobs import finishing
from alertd.state import counters, counts, kinds, outbox, threads, told
from alertd.state.counts import Waiting
from alertd.state.store import Store, Transaction

log = logging.getLogger(__name__)

# Seconds. The job is woken when there is news, so this only catches what others have changed.
INTERVAL = 5.0
DEADLINE = 300.0  # longer than every timeout of one step together


class DeliveryJob:
    """The job of one address: it writes the next mail when the budget allows, and sends it.

    `wake` brings the next step of every address forward.
    """

    def __init__(
        self,
        route: Route,
        config: Config,
        store: Store,
        state_failure: StateFailureNotices,
        wake: Callable[[], None],
    ) -> None:
        self.name = route.job
        self._route = route
        self._address = route.address
        self._config = config
        self._store = store
        self._others = [each for each in routing.routes(config) if each.address != route.address]
        self._state_failure = state_failure
        self._wake = wake
        self._rules = BudgetRules(route.limits)
        self.forget()

    def forget(self) -> None:
        """Drops what the job remembers of the state, since another host may have changed that."""
        self._budget = Budget()  # as last seen, for when the store cannot say
        # The outcome of an attempt, until the store has it: a full disk must not mean a resend.
        self._unrecorded: Callable[[Transaction], None] | None = None
        # Why the mail in flight has not arrived. That still holds while it waits for the budget.
        self._failure: failures.DeliveryFailure | None = None
        self._is_fresh = True  # it has yet to find the outbox empty

    def details(self) -> JobReport:
        """The job's part of the daemon's status: why its mail has not arrived, if it has not."""
        return JobReport(str(self._failure) if self._failure else None)

    async def note_overrun(self, outage: Outage) -> None:
        """Records a step that was cancelled at its deadline as a failure to reach the address."""
        cause = f"sending to {self._route.written} has had no answer: {outage.cause}"
        self._store.report(self.name, cause)
        await self._store.write(self.name, partial(self._note_failure, failures.MaybeSent(cause)))
        self._wake()

    async def step(self) -> float | None:
        """Sends at most one mail.

        Returns the seconds until the next step, or None for the interval.
        """
        if failure := next(iter(self._store.failures.values()), None):
            now = self._store.now()
            budget = clock_corrected(self._budget, now, self._store.uptime())
            await self._state_failure.tell(self._route, self._config, budget, failure, now)
        await self._record()
        if self._state_failure.is_owed_recovery(self._route):
            await self._recover()
        mail, wait = await self._store.write(self.name, self._plan)
        if mail is None:
            return None if wait is None or wait > INTERVAL else max(wait, 0.01)
        try:
            await self._deliver(mail)
        except failures.DeliveryFailure as failure:
            self._failure = failure
            raise
        finally:
            await self._record()
        self._failure = None
        return 0

    async def _recover(self) -> None:
        """Queues the notice that the state can be written again, once no job's write is failing.

        It also charges the budget for the earlier mail which said that the state could not be
        written.
        """

        def record(tx: Transaction) -> None:
            now = self._store.now()
            budget = self._state_failure.charged(self._route, outbox.budget(tx, self._address))
            outbox.keep_budget(tx, self._address, budget)
            waiting.tell(tx, [self._address], notices.writable(now), now)

        if not self._store.failures:
            await self._store.write(self.name, record)
            self._state_failure.settled(self._route)

    def _plan(self, tx: Transaction) -> tuple[Mail | None, float | None]:
        """Returns the mail to send now, or else None and the seconds until one is due, if any is.

        A mail that is already in the outbox goes first. Otherwise a new one is written from the
        counts that wait, and stored.
        """
        now = self._store.now()
        stored = outbox.budget(tx, self._address)
        budget = clock_corrected(stored, now, self._store.uptime())
        budget = self._rules.clamped(self._state_failure.charged(self._route, budget), now)
        if budget != stored:
            budget = with_uptime(budget, now, self._store.uptime())
            outbox.keep_budget(tx, self._address, budget)
        self._budget = budget
        available = self._rules.available(budget, now)
        mail = outbox.in_flight(tx, self._address)
        if mail:
            return (mail, 0) if available else (None, self._rules.ready_at(budget) - now)
        if self._failure or self._is_fresh:  # a person may have dropped the mail that failed
            self._report(Report(rest=Rest.WITHDRAWN), tx)
        self._failure, self._is_fresh = None, False
        kept = counts.waiting(tx, self._address)
        pace = (self._rules, budget, self._route.repeat_after, now)
        if not (chosen := digests.choose(kept, *pace)):
            when = digests.next_mail(kept, *pace)
            return None, None if when is None else when - now
        resolved = {
            id_ for source in {w.source for w in chosen} for id_ in kinds.resolved(tx, source)
        }
        chat = channels.chat_layout(self._route)
        mail = listing.write(
            chosen,
            lambda w: replace(counts.entry(tx, self._address, w.id), is_resolved=w.id in resolved),
            mime.message_id(self._config),
            now,
            host=self._config.state.host_name,
            chat=chat,
        )
        # A kind that the mail only counts is not thereby known, and is named in a later one.
        named = {entry.kind.id: entry.kind for entry in mail.entries}
        known = [kind.id for kind in named.values() if kind.nature is Nature.ERROR]
        news = {w.id for w in chosen if w.mailed_at is None and w.nature is not Nature.REMINDER}
        is_brief = chat and chat.is_brief  # an SMS for each would cost too much
        unnamed = () if is_brief else news - named.keys()
        counts.take(
            tx, self._address, [w.id for w in chosen], known=known, unnamed=unnamed, now=now
        )
        mail = self._threaded(tx, mail, chosen, now)
        outbox.post(tx, self._address, mail)
        return mail, 0

    def _threaded(self, tx: Transaction, mail: Mail, chosen: list[Waiting], now: float) -> Mail:
        """The mail in the thread of its incident or of its one kind, which it may begin."""
        first, thread = chosen[0], Thread(mail.id, subjects.subject(mail))
        if heads := [each for each in chosen if each.source == INCIDENT]:
            # Its conditions may outlast it, and then go on in the same thread.
            raised = (each for each in chosen if each.nature.is_state or each.is_urgent)
            families = list(dict.fromkeys(family_of(each.id) for each in (*heads, *raised)))
        elif chosen[1:] or first.nature is Nature.REPORT or first.source == SUMMARY:
            families = []
        else:  # a first sign is mailed as itself, and may yet turn out to begin an incident
            families = [family_of(first.id), *filter(None, [first.incident])]
        joined = [threads.join(tx, self._address, family, thread, now) for family in families]
        return replace(mail, thread=joined[0]) if joined else mail

    async def _deliver(self, mail: Mail) -> None:
        """Sends a mail, or sets it aside if its text is refused. Any other failure is raised."""
        try:
            await self._attempt(mail, is_bare=False)
        except failures.ContentRefused as error:
            if mail.events:
                log.error(str(error), extra={"job": self.name, "message_id": mail.id})
                return
            # Were notices set aside too, a server that refuses everything would swallow all mail.
            await self._record()
            await self._attempt(mail, is_bare=True)

    async def _attempt(self, mail: Mail, *, is_bare: bool) -> None:
        """Tries once to send a mail, and charges the budget unless it certainly did not arrive.

        With `is_bare` the mail has only its titles, in case the server objected to the rest.
        """
        before = self._budget
        try:
            async with channels.opened(self._route, self._config) as send:
                with finishing():  # from here on, a crash leaves it open whether the mail arrived
                    await self._store.write(self.name, partial(self._charge, before))
                    await send(_bare(mail) if is_bare else mail)
                    self._unrecorded = partial(self._sent, mail, before)
                    await self._record()
        except failures.MaybeSent as error:
            self._unrecorded = partial(self._maybe_sent, mail, before, error)
            raise
        except failures.NotSent as error:
            self._unrecorded = partial(self._not_sent, mail, before, error, is_bare)
            raise
        about = {"message_id": mail.id, "events": mail.events, "sources": mail.sources}
        log.info("sent a mail", extra={"job": self.name, **about})

    async def _record(self) -> None:
        """Stores the outcome of the last attempt to send, if the state does not have it yet."""
        if self._unrecorded:
            await self._store.write(self.name, self._unrecorded)
            self._unrecorded = None
            self._wake()

    def _charge(self, before: Budget, tx: Transaction) -> None:
        """Stores the budget as `before`, less one mail that is sent now.

        This is done again after the attempt, since the mail may have arrived only at its end.
        """
        now, uptime = self._store.now(), self._store.uptime()
        self._budget = with_uptime(
            self._rules.spend(clock_corrected(before, now, uptime), now), now, uptime
        )
        outbox.keep_budget(tx, self._address, self._budget)

    def _sent(self, mail: Mail, before: Budget, tx: Transaction) -> None:
        """Records that a mail has arrived, and takes it out of the outbox."""
        self._charge(before, tx)
        outbox.remove(tx, self._address, mail)
        counters.add(tx, "mails_sent", self._address)
        told.note(tx, self._address, mail, self._store.now())
        if mail.refusals and any(notices.is_refusal(e.kind) for e in mail.entries):
            # The server refused even alertd's own words, so the mail before was not to blame.
            outbox.retry_last_refused(tx, self._address)
        self._report(Report(), tx)

    def _maybe_sent(
        self, mail: Mail, before: Budget, error: failures.MaybeSent, tx: Transaction
    ) -> None:
        """Records an attempt that the server did not confirm.

        It is charged, and the mail is kept.
        """
        self._charge(before, tx)
        outbox.note_reply(tx, self._address, mail, error.cause)
        self._note_failure(error, tx)

    def _not_sent(
        self, mail: Mail, before: Budget, error: failures.NotSent, is_bare: bool, tx: Transaction
    ) -> None:
        """Records an attempt that certainly failed, and gives its charge back to the budget.

        A mail of events whose content was refused is set aside, and every address gets a notice of
        that.
        """
        now, address = self._store.now(), self._route.written
        if outbox.budget(tx, self._address) != before:
            outbox.keep_budget(tx, self._address, before)
        self._budget = before
        outbox.note_reply(tx, self._address, mail, error.cause)
        if isinstance(error, failures.ContentRefused) and mail.events:
            counters.add(tx, "mails_refused", self._address)
            outbox.mark_refused(tx, self._address, mail, error.reply, now)
            everyone = [route.address for route in (self._route, *self._others)]
            waiting.tell(tx, everyone, notices.refused(address, mail, error.reply, now), now)
            if mail.entries[1:]:  # most of these are innocent, and no one has seen them
                counts.forget_mailing(tx, self._address, (e.kind.id for e in mail.entries))
        elif not isinstance(error, failures.ContentRefused):
            self._note_failure(error, tx)
        elif is_bare:
            outbox.post(tx, self._address, replace(mail, refusals=mail.refusals + 1))
            self._note_failure(error, tx)

    def _note_failure(self, error: failures.DeliveryFailure, tx: Transaction) -> None:
        self._report(Report([failures.condition(error, self._route, self._others)]), tx)

    def _report(self, report: Report, tx: Transaction) -> None:
        """Stores whether the address can be reached, and tells the others of a change."""
        now, hearers = self._store.now(), partial(routing.hearers, self._others)
        for change in conditions.settle(tx, self.name, report, hearers, now).changes:
            waiting.tell(tx, change.addresses, change.kind, now)


def _bare(mail: Mail) -> Mail:
    """The mail without its samples, so that only its titles are left."""
    titles = (replace(entry, kind=replace(entry.kind, sample=None)) for entry in mail.entries)
    return replace(mail, entries=tuple(titles))
