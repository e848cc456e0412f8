"""The cap and the longest wait, over any arrivals, in simulated time."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alertd.durations import Limit, RepeatAfter
from alertd.mailer.delivery import digests
from alertd.mailer.delivery.budget import BudgetRules, clock_corrected, with_uptime
from alertd.model import Budget, Nature
from alertd.state.counts import Waiting
from alertd.stored import from_json, to_json

EPOCH = 1_800_000_000.0

limits = st.builds(Limit, st.integers(1, 25), st.sampled_from([20, 600, 3600, 86400]))
# The pause before each event, in windows, and its kind. Those from 50 to 54 are all-clears.
arrivals = st.lists(
    st.tuples(st.sampled_from([0, 0, 0.001, 0.01, 0.05, 0.3, 1.5]), st.integers(0, 60)),
    min_size=30,
    max_size=150,
)


def waiting(kind, total=1, severity=40, mailed_at=None, known_since=None, hold_until=0, since=0):
    return Waiting(
        kind, "a", Nature.ERROR, severity, total, since, mailed_at, known_since, hold_until
    )


def simulate(limit, events):
    """The mails, as (time, kinds)."""
    pace, budget, now = BudgetRules([limit]), Budget(), EPOCH
    kinds, mails, repeat_after = {}, [], RepeatAfter(limit.window / 3, limit.window)

    def run_until(end):
        nonlocal budget, now
        while counts := [each for each in kinds.values() if each.total]:
            due = digests.next_mail(counts, pace, budget, repeat_after, now)
            if (wake := max(now, due)) >= end:
                break
            now = wake
            chosen = digests.choose(counts, pace, budget, repeat_after, now)
            assert chosen, "woken for nothing"
            mails.append((now, chosen))
            budget = from_json(Budget, to_json(pace.spend(budget, now)))  # as after a restart
            for each in chosen:
                kinds[each.id] = each._replace(total=0, mailed_at=now)
        now = end

    for pause, kind in events:
        run_until(now + pause * limit.window)
        id_ = f"{now}/cleared" if 50 <= kind < 55 else str(kind)
        known = kinds.get(id_) or waiting(id_, 0, 50 if kind > 55 else 40, since=now)
        kinds[id_] = known._replace(total=known.total + 1)
    run_until(math.inf)
    return mails


@settings(max_examples=200)
@given(limits, arrivals)
def test_the_three_promises(limit, events):
    mails = simulate(limit, events)
    times = [time for time, _ in mails]
    assert sum(each.total for _, kinds in mails for each in kinds) == len(events)
    assert all(b - a > limit.window for a, b in zip(times, times[limit.count :], strict=False))
    waits = [time - e.since for time, kinds in mails for e in kinds if e.mailed_at is None]
    assert max(waits) <= 2 * limit.window / limit.count


@settings(max_examples=200)
@given(limits.filter(lambda limit: limit.count > 2), arrivals)
def test_the_first_urgent_news_goes_at_once_after_any_trifles(limit, events):
    events = [*((pause, kind % 50) for pause, kind in events), (events[0][0], 60)]
    [wait] = [t - e.since for t, kinds in simulate(limit, events) for e in kinds if e.id == "60"]
    assert wait == 0


@given(limits, limits)
def test_a_changed_limit_holds_from_its_first_mail(old, new):
    new = Limit(new.count, old.window)
    budget, now, times = Budget(), EPOCH, []
    for limit in (old, new):
        pace = BudgetRules([limit])
        for _ in range(40):
            budget = pace.clamped(budget, now)
            now = max(now, pace.ready_at(budget))
            assert pace.available(budget, now)
            assert sum(time >= now - limit.window for time in times) < limit.count
            times.append(now)
            budget = pace.spend(budget, now)


def test_a_full_budget_holds_half_the_limit():
    available = [
        BudgetRules([Limit(count, 3600)]).available(Budget(), EPOCH) for count in (1, 2, 3, 10)
    ]
    assert available == [1, 1, 2, 5]


def test_a_clock_set_back_a_year_does_not_block_mail_for_a_year():
    pace = BudgetRules([Limit(10, 3600)])
    budget = pace.clamped(pace.spend(Budget(), EPOCH + 365 * 86400), EPOCH)
    assert pace.ready_at(budget) <= EPOCH + 720


def chosen(counts, spare, now):
    """With so many mails at hand, beside the one in reserve."""
    pace = BudgetRules([Limit(10, 3600)])
    budget = Budget(now + (pace.capacity - pace.reserve - spare) * pace.period)
    return sorted(
        each.id for each in digests.choose(counts, pace, budget, RepeatAfter(3600, 86400), now)
    )


def test_new_kinds_go_singly_while_they_fit_and_else_all_together():
    repeat = waiting("repeat", mailed_at=90)
    counts = [repeat, waiting("flood", 5000), waiting("rare", since=1), waiting("worst", 9, 50)]
    assert chosen(counts, 3, 100) == ["worst"]
    assert chosen(counts, 2, 100) == chosen(counts, 0, 100) == ["flood", "rare", "repeat", "worst"]
    assert chosen(counts[:3], 0, 100) == chosen(counts, -1, 100) == []


@pytest.mark.parametrize(
    ("changes", "is_urgent"),
    [
        ({"severity": 50}, True),
        ({"is_urgent": True}, True),
        ({"nature": Nature.ALARM, "severity": 30}, True),
        ({"nature": Nature.NOTICE}, True),
        ({"nature": Nature.NOTICE, "severity": 20}, False),
        ({"nature": Nature.CLEARED, "severity": 50}, False),
        ({"severity": 50, "mailed_at": -9999}, False),
    ],
)
def test_what_may_take_the_reserve(changes, is_urgent):
    assert chosen([waiting("a")._replace(**changes)], 0, 100) == ["a"] * is_urgent


def test_repeats_wait_and_take_along_those_that_are_half_due():
    counts = [waiting(name, mailed_at=time) for name, time in [("a", 0), ("b", 1800), ("c", 1801)]]
    assert chosen(counts, 4, 3599) == []
    assert chosen(counts, 4, 3600) == ["a", "b"]


def test_no_budget_is_spent_on_a_source_that_is_reading_its_backlog():
    counts = [waiting("backlog", hold_until=105), waiting("a"), waiting("b")]
    assert chosen(counts, 1, 100) == ["a", "b"]
    assert chosen(counts[:1], 1, 105) == ["backlog"]


@given(st.sampled_from([-86400, -60, 60, 86400]))
def test_setting_the_clock_neither_frees_nor_takes_budget(step):
    pace = BudgetRules([Limit(2, 3600)])
    spent = with_uptime(pace.spend(Budget(), EPOCH), EPOCH, uptime=500)
    later = clock_corrected(spent, EPOCH + 10 + step, uptime=510)
    assert pace.ready_at(later) - step == pytest.approx(pace.ready_at(spent), abs=0.01, rel=0)
