"""Failing as a state, on timelines."""

from alertd.mailer.sources.journal import failing
from alertd.mailer.sources.journal.failing import Death


def mailed(deaths, *, is_job, state=None):
    """Which of them are mailed, and the state afterwards. Each is a time and an exit status."""
    events = []
    for time, status in deaths:
        death = Death("alertd-a@1.service", time - 1, time, str(status), "a failed", "")
        state, sort = failing.after_death(state, death, is_job=is_job)
        events += [time] * (sort != "more")
    return events, state


def test_a_job_is_mailed_when_it_begins_to_fail_and_when_its_status_changes():
    events, state = mailed([(0, 1), (300, 1), (600, 2), (900, 2), (1200, 1)], is_job=True)
    assert (events, state.count) == ([0, 600, 1200], 5)
    waits = {"quick": 600, "slow": 3600}
    assert [failing.due(state, waits, now) for now in (1799, 1800)] == [[], ["quick"]]
    state, _ = failing.ended(state, "a", 1500)
    assert not failing.due(state, waits, 9000)
    assert mailed([(1800, 1)], is_job=True, state=state)[0] == [1800]


def test_a_worker_that_dies_once_is_in_no_state():
    events, state = mailed([(0, 1), (500, 1)], is_job=False)
    assert (events, state.is_lasting) == ([0, 500], False)


def test_a_crash_loop_is_one_event_however_long():
    events, state = mailed([(time, 1) for time in range(0, 900, 3)], is_job=False)
    assert (events, state.is_lasting, state.steady_at) == ([0], True, 907)
