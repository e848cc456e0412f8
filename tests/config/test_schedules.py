"""Crontab's schedules, as systemd then reads them, against another reader of crontabs."""

import os
import re
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim, CronSimError
from hypothesis import example, given, settings
from hypothesis import strategies as st

from alertd.config.schedules import parse
from alertd.config.values import schedule_zone
from alertd.errors import Outage
from alertd.systemd.calendar import expressions, next_time

GREENWICH, BERLIN = ZoneInfo("UTC"), ZoneInfo("Europe/Berlin")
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
        [*command, *expressions(schedule, GREENWICH, 2027)],
        text=True,
        env=os.environ | {"TZ": "UTC"},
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
    first = next_time(schedule, START.replace(tzinfo=UTC).timestamp(), GREENWICH)
    assert first == expected[0].replace(tzinfo=UTC).timestamp()


def runs(schedule, zone, start, end):
    found = []
    while (start := next_time(schedule, start, zone)) < end:
        found.append(start)
    return found


@pytest.mark.parametrize(
    ("schedule", "spring", "autumn"),
    [
        ("30 2 * * *", "03:00 CEST", "02:30 CEST"),
        ("15,45 2 * * sun", "03:00 CEST", "02:15 CEST, 02:45 CEST"),
        ("0 2,3 * * *", "03:00 CEST", "02:00 CEST, 03:00 CET"),
        ("30 1-3 * * *", "01:30 CET, 03:00 CEST, 03:30 CEST", "01:30 CEST, 02:30 CEST, 03:30 CET"),
        ("30 2 * * mon", "", ""),
        ("*/30 2 * * *", "", "02:00 CEST, 02:30 CEST, 02:00 CET, 02:30 CET"),
        ("30 */2 * * *", "", "02:30 CEST, 02:30 CET"),
        ("@hourly", "01:00 CET, 03:00 CEST", "01:00 CEST, 02:00 CEST, 02:00 CET, 03:00 CET"),
    ],
)
def test_the_nights_when_the_clock_changes(schedule, spring, autumn):
    for day, expected in (("2027-03-28", spring), ("2027-10-31", autumn)):
        start, end = (
            datetime.fromisoformat(f"{day} {at}").replace(tzinfo=BERLIN).timestamp()
            for at in ("00:59", "03:59")
        )
        found = (datetime.fromtimestamp(at, BERLIN) for at in runs(schedule, BERLIN, start, end))
        assert ", ".join(f"{at:%H:%M %Z}" for at in found) == expected


def firings(calendars, start, end):
    """When a timer fires: each time at the first that any expression has after the last."""
    found = []
    while True:
        command = ["systemd-analyze", "calendar", f"--base-time=@{start:.0f}", *calendars]
        shown = subprocess.check_output(command, text=True, env=os.environ | {"TZ": "UTC"})
        first = min(re.findall(r"elapse: \w+ (\S+ \S+) UTC", shown))
        if (start := datetime.fromisoformat(f"{first}Z").timestamp()) >= end:
            return found
        found.append(start)


@pytest.mark.parametrize("schedule", ["30 23,0-2 * * *", "*/30 23,0-2 * * *", "45 * * * *"])
@pytest.mark.parametrize(
    "name",
    [
        "Europe/Berlin",
        "Europe/Dublin",  # whose winter time is the exception
        "America/Santiago",  # at midnight
        "America/Nuuk",  # skips the day's last hour
        "Australia/Lord_Howe",  # by half an hour
        "Antarctica/Troll",  # by two hours
    ],
)
def test_a_timer_fires_for_each_run_years_after_it_was_written(name, schedule):
    zone = ZoneInfo(name)
    days = [datetime(2035, 1, 1, tzinfo=UTC) + timedelta(days=n) for n in range(365)]
    offsets = [day.astimezone(zone).utcoffset() for day in days]
    changes = [days[n].timestamp() for n in range(364) if offsets[n] != offsets[n + 1]]
    assert len(changes) == 2
    for day in changes:
        span = (day - 6 * 3600, day + 24 * 3600)
        assert firings(expressions(schedule, zone, 2027), *span) == runs(schedule, zone, *span)


def test_a_timer_is_the_same_whichever_year_it_is_written_in():
    assert expressions("30 2 * * *", BERLIN, 2027) == expressions("30 2 * * *", BERLIN, 2033)
    assert expressions("30 4 * * *", BERLIN, 2027) == ["*-*-* 04:30:00 Europe/Berlin"]


def test_a_calendar_expression_in_a_zone():
    after = datetime(2027, 7, 1, tzinfo=UTC).timestamp()
    assert next_time("08:00", after, BERLIN) == after + 6 * 3600


@pytest.mark.parametrize(
    ("host", "name", "hours"),
    [("Europe/London", "GMT", 8), ("America/New_York", "EST", 13), ("Europe/Berlin", "CET", 6)],
)
def test_a_zone_that_is_called_like_the_hosts_winter_time(monkeypatch, host, name, hours):
    monkeypatch.setenv("TZ", host)
    after = datetime(2027, 7, 1, tzinfo=UTC).timestamp()
    assert next_time("08:00", after, schedule_zone(name)) == after + hours * 3600


def test_a_date_that_never_comes():
    with pytest.raises(Outage, match="never comes"):
        next_time("0 0 31 2 *", START.timestamp())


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
        parse(schedule)


def test_a_change_of_the_clock_as_the_year_begins():
    """Dhaka's clocks went back at midnight, when it was still 2009 in UTC."""
    found = expressions("*/30 23 * * *", ZoneInfo("Asia/Dhaka"), 2010)
    assert "Thu *-12-31 17:00,30:00 UTC" in found
