"""Raising, reminding and clearing, on any timeline of reports."""

import re

from hypothesis import given
from hypothesis import strategies as st

from alertd.conditions import Alert, Condition, OpenCondition, Report, Rest
from alertd.durations import RepeatAfter
from alertd.levels import Level
from alertd.mailer.conditions.changes import advance
from alertd.model import Audience, KindCount, Nature, SourceName
from alertd.stored import from_json, to_json

START, GRACE = 1_800_000_000, 60
WAITS = {"quick": RepeatAfter(600, 600), "slow": RepeatAfter(3600, 3600)}
KIND = KindCount("full", SourceName("query.a"), "a", "It is full", Level.ERROR, 1, Nature.ALARM)
FULL = Condition("full", "query.a", "It is full", grace=GRACE, alert=Alert(KIND, Audience()))

reports = st.tuples(
    st.sampled_from([1, 30, 60, 599, 600, 3600]),
    st.sampled_from(["one", "other"]),
    st.sampled_from([Report([FULL]), Report([FULL]), Report(), Report(rest=Rest.UNKNOWN)]),
)


@given(st.lists(reports, max_size=40))
def test_each_address_hears_one_raise_then_reminders_then_one_all_clear(timeline):
    now, conditions, reporters, since = START, {}, set(), None
    heard, last = dict.fromkeys(WAITS, ""), {}
    for pause, reporter, report in timeline:
        now += pause
        outcome = advance(conditions, reporter, report, lambda _: WAITS, now)
        conditions = {
            k: from_json(OpenCondition, to_json(v)) for k, v in outcome.conditions.items()
        }
        if report.holding:
            reporters.add(reporter)
        elif report.rest is Rest.OVER:
            reporters.discard(reporter)
        since = (since or now) if reporters else None
        assert bool(conditions) == bool(reporters)
        for change in outcome.changes:
            for address in change.addresses:
                if change.kind.nature is Nature.REMINDER:
                    assert now - last[address] >= WAITS[address].least
                heard[address] += change.kind.nature.value[0]
                last[address] = now
        if report.holding:
            is_raised = heard["slow"].endswith(("a", "r"))
            assert is_raised == (now - since >= GRACE)
            due = min(last[a] + WAITS[a].least for a in WAITS) if is_raised else since + GRACE
            assert now < outcome.due_at == due
    for letters in heard.values():
        assert re.fullmatch("(ar*c)*(ar*)?" if reporters else "(ar*c)*", letters)


def test_what_is_withdrawn_gets_no_all_clear():
    raised = advance({}, "one", Report([FULL]), lambda _: WAITS, START).conditions
    raised = advance(raised, "one", Report([FULL]), lambda _: WAITS, START + GRACE).conditions
    for report in (Report(rest=Rest.WITHDRAWN), Report(withdrawn=["full"])):
        outcome = advance(raised, "one", report, lambda _: WAITS, START + 100)
        assert (outcome.conditions, [each.addresses for each in outcome.changes]) == ({}, [()])
