"""Crontab's schedules, as systemd then reads them, against another reader of crontabs."""

import os
import re
import subprocess
from datetime import datetime
from itertools import islice

import pytest
from cronsim import CronSim, CronSimError
from hypothesis import example, given, settings
from hypothesis import strategies as st

from alertd.config.schedules import calendars

START, COUNT = datetime(2027, 1, 30, 22, 47, 30), 25


def field(low, high, names=()):
    number = st.integers(low, high)
    one = number.map(str) | st.sampled_from(names) if names else number.map(str)
    span = st.lists(number, min_size=2, max_size=2, unique=True).map(sorted)
    span = span.map("{0[0]}-{0[1]}".format)
    stepped = st.builds("{}/{}".format, span | st.just("*"), st.integers(1, high))
    return st.just("*") | st.lists(one | span | stepped, min_size=1, max_size=3).map(",".join)


FIELDS = [
    field(0, 59),
    field(0, 23),
    field(1, 31),
    field(1, 12, ["jan", "FEB", "mar-Sep", "dec"]),
    field(0, 7, ["sun", "Mon", "mon-fri", "SAT"]),
]


def by_systemd(schedule):
    command = ["systemd-analyze", "calendar", f"--iterations={COUNT}", f"--base-time={START}"]
    shown = subprocess.check_output(
        [*command, *calendars(schedule)], text=True, env=os.environ | {"TZ": "UTC"}
    )
    times = re.findall(r"(?:elapse|#\d+): \w+ (\S+ \S+) UTC", shown)
    return sorted(set(map(datetime.fromisoformat, times)))[:COUNT]


@settings(max_examples=200)
@given(st.tuples(*FIELDS).map(" ".join))
@example("30 4 1,15 * 5")
@example("0 0 */2 * 1")
@example("0 0 1-31 * 1")
@example("09,39 * * * *")
def test_the_same_times_as_cron(schedule):
    try:
        expected = list(islice(CronSim(schedule, START), COUNT))
    except CronSimError:  # a day that none of its months has
        return
    found = by_systemd(schedule)
    assert expected
    assert found[: len(expected)] == expected[: len(found)]
    assert len(found) >= min(len(expected), 4)


def test_a_job_of_every_hour_also_runs_in_the_one_that_comes_twice(monkeypatch):
    monkeypatch.setattr("time.timezone", -3600)
    command = ["systemd-analyze", "calendar", "--base-time=2027-10-31 00:58:00 UTC"]
    berlin = os.environ | {"TZ": "Europe/Berlin"}
    shown = subprocess.check_output([*command, *calendars("*/5 * * * *")], text=True, env=berlin)
    assert "2027-10-31 01:00:00 UTC" in shown


@pytest.mark.parametrize(
    ("one", "other"),
    [("@daily", "0 0 * * *"), ("@WEEKLY", "0 0 * * sunday"), ("0 0 * * fri-sun", "0 0 * * 5,6,7")],
)
def test_other_spellings(one, other):
    assert by_systemd(one) == by_systemd(other) != []


@pytest.mark.parametrize(
    ("schedule", "complaint"),
    [
        ("60 * * * *", '"60" is no minute; write one from 0 to 59'),
        ("* * * * * *", "five fields"),
        ("*/0 * * * *", "is no minute"),
        ("0 22-2 * * *", "runs backwards"),
        ("0 0 L * *", '"L" is no day'),
        ("@often", "@hourly"),
    ],
)
def test_refusals(schedule, complaint):
    with pytest.raises(ValueError, match=complaint):
        calendars(schedule)
