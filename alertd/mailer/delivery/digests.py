"""When the next mail to an address goes, and what it carries: a new kind, repeats, or a digest."""

from collections.abc import Sequence

from alertd.levels import Level
from alertd.mailer.delivery.budget import BudgetRules
from alertd.model import Budget, Nature
from alertd.state.counts import Waiting

LONGEST_HOLD = 5.0  # seconds for a source to read its backlog before budget is spent on it
_GROWTH = 100  # a repeat that has grown this many times over does not wait for repeat_after


def is_news(each: Waiting) -> bool:
    """Whether a waiting kind has something to count, and is new to the address."""
    return each.mailed_at is None and each.total > 0


def is_urgent(each: Waiting) -> bool:
    """Whether a waiting kind is news that may take the mails which the budget keeps in reserve."""
    if not is_news(each) or each.nature in (Nature.CLEARED, Nature.REMINDER):
        return False
    least = Level.ERROR if each.nature is Nature.NOTICE else Level.CRITICAL
    return bool(each.is_urgent) or each.nature is Nature.ALARM or each.severity >= least


def due_at(each: Waiting, repeat_after: float, now: float) -> float:
    """When a waiting kind is to be mailed, budget aside: a new one at once, a repeat after a while.

    A mute puts that off, and so does a source that is still reading its backlog.
    """
    # Times that lie too far ahead were taken before the clock was set back.
    held = each.hold_until if each.hold_until <= now + LONGEST_HOLD else 0
    held = max(held, each.muted_until)
    if each.mailed_at is None or each.mailed_at > now or each.since < each.muted_until:
        return held
    if each.mailed_count + each.total >= _GROWTH * each.mailed_count:
        return held
    return max(held, each.mailed_at + repeat_after)


def next_mail(
    waiting: Sequence[Waiting], rules: BudgetRules, budget: Budget, repeat_after: float, now: float
) -> float | None:
    """The earliest time at which a waiting kind is both due and allowed by the budget.

    It is None if nothing waits.
    """
    at_all, spare = rules.ready_at(budget), rules.ready_at(budget, 1 + rules.reserve)

    def paid_for(each: Waiting) -> float:
        """The time from which the budget allows a mail for this kind."""
        if not each.total:  # it only has to be named, which holds up nothing else
            return rules.ready_at(budget, rules.capacity)
        if is_urgent(each):
            return at_all
        return min(spare, max(at_all, each.since + rules.longest_wait)) if is_news(each) else spare

    return min((max(due_at(w, repeat_after, now), paid_for(w)) for w in waiting), default=None)


def choose(
    waiting: Sequence[Waiting], rules: BudgetRules, budget: Budget, repeat_after: float, now: float
) -> list[Waiting]:
    """The waiting kinds that go into the next mail. The list is empty if no mail is to go now.

    While the budget has enough to spare, each new kind gets a mail of its own, and the repeats
    share one. Otherwise they all go into one digest.
    """
    if (when := next_mail(waiting, rules, budget, repeat_after, now)) is None or when > now:
        return []
    due = [each for each in waiting if due_at(each, repeat_after, now) <= now]
    news = [each for each in due if is_news(each)]
    others = [each for each in due if not is_news(each)]
    mails = len(news) + any(each.total for each in others)
    if mails > max(rules.available(budget, now) - rules.reserve, 0) and not _goes_alone(
        news, mails
    ):
        return [each for each in waiting if due_at(each, 0, now) <= now]
    return [min(news, key=_mailing_order)] if news else others


def _goes_alone(news: Sequence[Waiting], mails: int) -> bool:
    """Whether the only mail that is due is for one urgent new kind.

    Such news is not buried among repeats that can wait.
    """
    return mails == len(news) == 1 and is_urgent(news[0])


def _mailing_order(each: Waiting) -> tuple[float, ...]:
    """The sort key for new kinds: alarms, notices and crashes by age, then others by severity."""
    is_in_order = each.nature.is_state or each.is_urgent  # a failure comes before its end
    return (0, each.since) if is_in_order else (1, -each.severity, each.since)
