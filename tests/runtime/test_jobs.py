import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertd.errors import Outage
from alertd.runtime.jobs import Job, back_off, next_tick


@given(st.integers(1, 3600), st.floats(0, 1e6))
def test_ticks_keep_to_their_grid_however_long_a_step_took(interval, elapsed):
    tick = next_tick(0, interval, elapsed)
    assert tick % interval == 0
    assert elapsed < tick <= elapsed + interval


def test_back_off_doubles_from_a_second_up_to_a_minute():
    assert [back_off(n, 60) for n in (1, 2, 3, 6, 7, 10**6)] == [1, 2, 4, 32, 60, 60]


async def test_an_outage_is_logged_only_when_it_changes(caplog):
    caplog.set_level("INFO")
    outcomes = ["down", "down", "worse", None, None]

    async def step():
        if cause := outcomes.pop(0):
            raise Outage(cause)

    job = Job("job", step, 1)
    while outcomes:
        await job.run_once()
    assert caplog.messages == ["down", "worse", "works again"]


async def test_a_step_past_its_deadline_is_an_outage():
    job = Job("job", asyncio.Event().wait, 1, deadline=0.01)
    await job.run_once()
    assert job.outage == "a step did not finish within 10ms"


async def test_a_timeout_of_the_steps_own_is_a_bug():
    async def step():
        raise TimeoutError

    with pytest.raises(TimeoutError):
        await Job("job", step, 1).run_once()


async def test_waking_during_a_step_brings_another():
    steps = []

    async def step():
        steps.append(1)
        job.wake() if len(steps) == 1 else job.retire()

    job = Job("job", step, interval=3600)
    await asyncio.wait_for(job.run(), 30)
    assert len(steps) == 2
