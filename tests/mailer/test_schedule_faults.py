"""Whether a job keeps to its schedule, on timelines."""

import pytest

from alertd.mailer.sources.schedules.faults import Fault, Record, advance
from alertd.processes.timers import Timer

MINUTE, DAY = 60, 86400


def faults(every, looks):
    """The fault after each look but the first. Each is a time, and the timer then."""
    record, found = Record(), []
    for number, (now, timer) in enumerate([(10, Timer(5)), *looks]):
        record = advance(record, timer, lambda t: (t // every + 1) * every, now, is_new=not number)
        found.append(record.fault)
    return found[1:]


def test_a_missed_run_holds_until_the_next_one():
    looks = [(DAY + 5, Timer(5)), (DAY + 20, Timer(5)), (2 * DAY + 1, Timer(5, last_run=2 * DAY))]
    assert faults(DAY, looks) == [None, Fault.MISSED, None]


@pytest.mark.parametrize(("every", "fault"), [(DAY, Fault.MISSED), (5 * MINUTE, None)])
def test_a_run_in_downtime_matters_unless_the_next_comes_soon(every, fault):
    assert faults(every, [(DAY + 120, Timer(DAY + 100))]) == [fault]


@pytest.mark.parametrize(("is_meant", "fault"), [(True, None), (False, Fault.OFF)])
def test_no_run_is_owed_for_the_time_that_the_timer_was_off(is_meant, fault):
    looks = [(100, Timer(None, may_be_off=is_meant)), (3 * DAY + 120, Timer(3 * DAY + 100))]
    assert faults(DAY, looks) == [fault, None]


def test_nor_for_a_stop_that_the_mailer_did_not_see():
    assert faults(DAY, [(DAY + 120, Timer(DAY + 100, set_at=DAY + 100))]) == [None]


@pytest.mark.parametrize("later", [(), (120, 180)], ids=["skipped", "piling up"])
def test_a_run_hangs_once_it_has_outlasted_two_later_times(later):
    going = Timer(5, going=(60, *later), last_run=max((60, *later)))
    ended = Timer(5, last_run=900, last_end=900)
    looks = [(170, going), (200, going), (800, going), (901, ended)]
    assert faults(MINUTE, looks) == [None, Fault.HANGS, Fault.HANGS, None]


def test_a_job_that_always_takes_long_hangs_only_once():
    looks = []
    for began in (60, 360, 660):
        ended = Timer(5, last_run=began + 250, last_end=began + 250, has_ended_well=True)
        looks += [(began + 240, Timer(5, going=(began,), last_run=began)), (began + 255, ended)]
    assert faults(MINUTE, looks) == [Fault.HANGS, None, None, None, None, None]


def test_one_long_run_among_short_ones_is_no_pile():
    assert faults(MINUTE, [(910, Timer(5, going=(60,), last_run=901, last_end=901))]) == [None]
