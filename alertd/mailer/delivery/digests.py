"""When the next mail to an address goes, and what it carries: a new kind, repeats, or a digest."""

from collections.abc import Sequence

from alertd.levels import Level
from alertd.mailer.delivery.budget import BudgetRules
from alertd.model import Budget, Nature
from alertd.state.counts import Waiting

LONGEST_HOLD = 5.0  # seconds for a source to read its backlog before budget is spent on it
_GROWTH = 100  # a repeat that has grown this many times over does not wait for repeat_after


def is_news(each: Waiting) -> bool:
    return each.mailed_at is None and each.total > 0


def is_urgent(each: Waiting) -> bool:
    """Such news may take the mails that the budget keeps in reserve."""
    if not is_news(each) or each.nature in (Nature.CLEARED, Nature.REMINDER):
        return False
    least = Level.ERROR if each.nature is Nature.NOTICE else Level.CRITICAL
    return bool(each.is_urgent) or each.nature is Nature.ALARM or each.severity >= least


def due_at(each: Waiting, repeat_after: float, now: float) -> float:
    """When it is to be mailed: a new kind at once, a repeat after a while."""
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
    """When the first of them is both due and paid for."""
    at_all, spare = rules.ready_at(budget), rules.ready_at(budget, 1 + rules.reserve)

    def paid_for(each: Waiting) -> float:
        if not each.total:  # it only has to be named, which holds up nothing else
            return rules.ready_at(budget, rules.capacity)
        if is_urgent(each):
            return at_all
        return min(spare, max(at_all, each.since + rules.longest_wait)) if is_news(each) else spare

    return min((max(due_at(w, repeat_after, now), paid_for(w)) for w in waiting), default=None)


def choose(
    waiting: Sequence[Waiting], rules: BudgetRules, budget: Budget, repeat_after: float, now: float
) -> list[Waiting]:
    """The kinds for the next mail. Empty if none is to go now."""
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
    return [min(news, key=_turn)] if news else others


def _goes_alone(news: Sequence[Waiting], mails: int) -> bool:
    """Urgent news is not buried among repeats that can wait."""
    return mails == len(news) == 1 and is_urgent(news[0])


def _turn(each: Waiting) -> tuple[float, ...]:
    is_in_order = each.nature.is_state or each.is_urgent  # a failure comes before its end
    return (0, each.since) if is_in_order else (1, -each.severity, each.since)
