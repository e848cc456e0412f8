"""When the next mail to an address goes, and what it carries: a new kind, repeats, or a digest."""

from collections.abc import Sequence

from alertd.durations import RepeatAfter
from alertd.levels import Level
from alertd.mailer.delivery.budget import BudgetRules
from alertd.model import INCIDENT, SUMMARY, Budget, Nature, family_of
from alertd.state.counts import Waiting

LONGEST_HOLD = 5.0  # seconds for a source to read its backlog before budget is spent on it


def is_news(each: Waiting) -> bool:
    """Whether a waiting kind has something to count, and is new to the address."""
    return each.mailed_at is None and each.total > 0


def is_urgent(each: Waiting) -> bool:
    """Whether a waiting kind is news that may take the mails which the budget keeps in reserve."""
    if not is_news(each) or each.nature in (Nature.CLEARED, Nature.REMINDER):
        return False
    least = Level.ERROR if each.nature is Nature.NOTICE else Level.CRITICAL
    return bool(each.is_urgent) or each.nature is Nature.ALARM or each.severity >= least


def due_at(each: Waiting, repeat_after: RepeatAfter, now: float, share: float = 1) -> float:
    """When a waiting kind is to be mailed, budget aside: a new one at once, a repeat after a while.

    A mute puts that off, as do an incident and a source that is still reading its backlog. With a
    `share` under 1, a repeat waits only that part of its time.
    """
    # Times that lie too far ahead were taken before the clock was set back.
    held = each.hold_until if each.hold_until <= now + LONGEST_HOLD else 0
    held = max(held, each.muted_until, each.held_until)
    if each.mailed_at is None or each.mailed_at > now or each.since < each.muted_until:
        return held
    wait = repeat_after.wait(each.mailed_at - (each.known_since or each.mailed_at))
    return max(held, each.mailed_at + share * wait)


def next_mail(
    waiting: Sequence[Waiting],
    rules: BudgetRules,
    budget: Budget,
    repeat_after: RepeatAfter,
    now: float,
) -> float | None:
    """The earliest time at which a waiting kind is both due and allowed by the budget.

    It is None if nothing waits.
    """
    at_all, spare = rules.ready_at(budget), rules.ready_at(budget, 1 + rules.reserve)

    def paid_for(each: Waiting) -> float:
        """The time from which the budget allows a mail for this kind."""
        if not each.total:  # it only has to be named, which holds up nothing else
            return rules.ready_at(budget, rules.capacity)
        if each.is_all_clear:
            return rules.room_at(budget)
        if is_urgent(each):
            return at_all
        if is_news(each) and each.source != SUMMARY:  # a summary can wait for any length of time
            return min(spare, max(at_all, each.since + rules.longest_wait))
        return spare

    heads = {_incident_of(each) for each in waiting if each.source == INCIDENT}
    times = (
        max(due_at(each, repeat_after, now), paid_for(each))
        for each in waiting
        if each.incident not in heads
    )
    return min(times, default=None)


def choose(
    waiting: Sequence[Waiting],
    rules: BudgetRules,
    budget: Budget,
    repeat_after: RepeatAfter,
    now: float,
) -> list[Waiting]:
    """The waiting kinds that go into the next mail. The list is empty if no mail is to go now.

    While the budget has enough to spare, each new kind gets a mail of its own, and the repeats
    share one. Otherwise they all go into one digest.
    What has joined an incident goes with its head.
    """
    if (when := next_mail(waiting, rules, budget, repeat_after, now)) is None or when > now:
        return []
    heads = {_incident_of(each) for each in waiting if each.source == INCIDENT}
    followers = [each for each in waiting if each.incident in heads and each.muted_until <= now]
    waiting = [each for each in waiting if each.incident not in heads or each.muted_until > now]
    spare = rules.available(budget, now) - rules.reserve
    chosen = _chosen(waiting, spare, repeat_after, now)
    if spare <= 0:  # then the next mail is too far off for what an incident holds back as yet
        held = (each for each in waiting if each.held_until > now and each.muted_until <= now)
        chosen += filter(is_news, held)
    heads = {_incident_of(each) for each in chosen if each.source == INCIDENT}
    return chosen + [each for each in followers if each.incident in heads]


def _chosen(
    waiting: Sequence[Waiting], spare: int, repeat_after: RepeatAfter, now: float
) -> list[Waiting]:
    """The kinds for a mail that goes now, when the budget has `spare` mails beside its reserve."""
    due = [each for each in waiting if due_at(each, repeat_after, now) <= now]
    news = [each for each in due if is_news(each)]
    has_repeats = any(each.total for each in due if not is_news(each))
    mails = len(news) + has_repeats
    if mails > max(spare, 0) and not _goes_alone(news, mails):
        return [each for each in waiting if due_at(each, repeat_after, now, share=0) <= now]
    if news:
        return [min(news, key=_mailing_order)]
    # Repeats that fade take along those that are half due, and so come to share their mails.
    share = 0.5 if has_repeats and repeat_after.least < repeat_after.most else 1
    return [each for each in waiting if due_at(each, repeat_after, now, share) <= now]


def _incident_of(head: Waiting) -> str:
    return family_of(head.id)


def _goes_alone(news: Sequence[Waiting], mails: int) -> bool:
    """Whether the only mail that is due is for one urgent new kind, or one all-clear.

    Such news is not buried among repeats that can wait.
    """
    return mails == len(news) == 1 and (is_urgent(news[0]) or news[0].is_all_clear)


def _mailing_order(each: Waiting) -> tuple[float, ...]:
    """The sort key for new kinds: alarms, notices and crashes by age, then others by severity."""
    is_in_order = each.nature.is_state or each.is_urgent  # a failure comes before its end
    return (0, each.since) if is_in_order else (1, -each.severity, each.since)
