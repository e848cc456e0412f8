"""What waits for each address, for `alertd status`, `alertd outbox` and the metrics."""

from dataclasses import replace

from alertd.config import Config
from alertd.mailer.delivery import digests, routing
from alertd.mailer.delivery.budget import BudgetRules
from alertd.mailer.delivery.routing import Route
from alertd.reports import Recipient
from alertd.state import counts, outbox
from alertd.state.store import Transaction


def recipients(config: Config, now: float, tx: Transaction) -> dict[str, Recipient]:
    """The status of each address, by the name of its job.

    An address that has left the config is included while anything is kept for it.
    """
    routes = {route.address: route for route in routing.routes(config)}
    found = {route.job: recipient_status(route, now, tx) for route in routes.values()}
    for address in sorted(outbox.addresses(tx).keys() - routes.keys()):
        left = _kept(tx, address, counts.waiting(tx, address))
        if left.waiting_kinds or left.refused_mails:
            found[f"mail.{address}"] = left
    return found


def recipient_status(route: Route, now: float, tx: Transaction) -> Recipient:
    """An address's row in the status: what waits for it, its budget, and its next mail's time."""
    rules, waiting = BudgetRules(route.limits), counts.waiting(tx, route.address)
    budget = rules.clamped(outbox.budget(tx, route.address), now)
    kept = _kept(tx, route.address, waiting)
    due = (
        rules.ready_at(budget)
        if kept.unsent_mails
        else digests.next_mail(waiting, rules, budget, route.repeat_after, now)
    )
    return replace(
        kept,
        address=route.written,
        limit=" and ".join(dict.fromkeys(map(str, route.limits))),
        budget=rules.available(budget, now),
        capacity=rules.capacity,
        next_mail=None if due is None else max(due, now),
    )


def _kept(tx: Transaction, address: str, waiting: list[counts.Waiting]) -> Recipient:
    """A status row that has only what the state keeps for an address: its counts and its mails."""
    mails = outbox.unsent(tx, address)
    since = [each.since for each in waiting if each.total] + [mail.written_at for mail in mails]
    return Recipient(
        address=address,
        waiting_events=sum(each.events for each in waiting) + sum(mail.events for mail in mails),
        waiting_kinds=len(waiting) + sum(len(mail.entries) for mail in mails),
        waiting_since=min(since, default=None),
        unsent_mails=len(mails),
        refused_mails=outbox.refused(tx, address),
    )
