"""How things stand for one address, for `alertd status` and the metrics."""

from dataclasses import dataclass

from alertd.mailer.delivery import digests
from alertd.mailer.delivery.budget import BudgetRules
from alertd.mailer.delivery.routing import Route
from alertd.state import counts, outbox
from alertd.state.store import Transaction


@dataclass(frozen=True)
class RecipientStatus:
    address: str
    limit: str
    budget: int
    capacity: int
    waiting_events: int
    waiting_kinds: int
    unsent_mails: int
    refused_mails: int
    waiting_since: float | None
    next_mail: float | None


def recipient_status(route: Route, now: float, tx: Transaction) -> RecipientStatus:
    rules = BudgetRules(route.limits)
    budget = rules.clamped(outbox.budget(tx, route.address), now)
    waiting, mail = counts.waiting(tx, route.address), outbox.in_flight(tx, route.address)
    due = (
        rules.ready_at(budget)
        if mail
        else digests.next_mail(waiting, rules, budget, route.repeat_after, now)
    )
    events = sum(each.events for each in waiting)
    since = [each.since for each in waiting if each.total] + ([mail.written_at] if mail else [])
    return RecipientStatus(
        route.written,
        " and ".join(dict.fromkeys(map(str, route.limits))),
        rules.at_hand(budget, now),
        rules.capacity,
        events + (mail.events if mail else 0),
        len(waiting) + (len(mail.entries) if mail else 0),
        int(mail is not None),
        outbox.refused(tx, route.address),
        min(since, default=None),
        None if due is None else max(due, now),
    )
