"""Which runs show that a worker is in a loop of exits with 0."""

import pytest

from alertd.mailer.sources.journal.failing import Habit, after_run

SHORT = [(0.1, True)] * 3


@pytest.mark.parametrize(
    ("runs", "is_broken"),
    [
        (SHORT * 2, False),
        ([(3600, True), *SHORT], True),
        ([(5, False), *SHORT], True),  # a deploy has restarted it
        ([(3600, True), *SHORT[:2], (3600, True), *SHORT[:2]], False),
        ([(3600, True), *[(0.1, False)] * 3], False),  # restarts in quick succession
        ([(5, True), *SHORT], False),
        ([*SHORT, (60, True), *SHORT], False),  # it leaves when its queue is empty
        ([*SHORT, (60, False), *SHORT], True),  # it was broken, has been mended, and is again
    ],
)
def test_a_loop_is_told_from_a_way_of_working(runs, is_broken):
    habit = Habit("")
    for length, has_left in runs:
        habit = after_run(habit, length, has_left=has_left)
    assert habit.is_broken == is_broken
