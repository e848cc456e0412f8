from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertd.cleaner.cutoff import Cutoff
from alertd.cleaner.schedule import next_run
from alertd.durations import DAY, Duration


@pytest.mark.parametrize(
    ("now", "keep", "moment"),
    [
        ("2026-03-15 12:00", "1 month", "2026-02-15 12:00"),
        ("2026-03-31 12:00", "1 month", "2026-02-28 12:00"),
        ("2026-01-10 12:00", "1 year 1 month 2h", "2024-12-10 10:00"),
        ("2026-03-15 12:00", "30 days", "2026-02-13 12:00"),
    ],
)
def test_months_are_calendar_months(now, keep, moment):
    cutoff = Cutoff.of(datetime.fromisoformat(f"{now}Z"), Duration.parse(keep), None)
    assert cutoff.moment == datetime.fromisoformat(f"{moment}Z")
    assert cutoff.without_zone == datetime.fromisoformat(moment) - timedelta(hours=12)


@given(st.integers(-200, 200), st.integers(0, 200), st.sampled_from([(10, 25), (3, 29)]))
def test_no_young_row_looks_old_when_the_clocks_change(cut, younger, day):
    zone = ZoneInfo("Europe/Berlin")
    moment = datetime(2026, *day, 1, tzinfo=UTC) + timedelta(minutes=cut)
    cutoff = Cutoff.of(moment + timedelta(days=1), Duration(seconds=DAY), zone)
    written = (moment + timedelta(minutes=younger)).astimezone(zone).replace(tzinfo=None)
    assert written >= cutoff.without_zone
    assert cutoff.without_zone >= moment.replace(tzinfo=None) + timedelta(hours=1)


def local(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("last", "days", "at", "due"),
    [
        (None, 1, None, "2026-06-10 12:00"),
        ("2026-06-10 08:00", 1, None, "2026-06-11 08:00"),
        ("2027-01-01 00:00", 1, None, "2026-06-10 12:00"),
        (None, 1, time(3, 30), "2026-06-11 03:30"),
        ("2026-06-10 03:30:02", 1, time(3, 30), "2026-06-11 03:30"),
        ("2026-06-10 03:30:02", 7, time(3, 30), "2026-06-17 03:30"),
        ("2026-06-01 03:30:02", 1, time(3, 30), "2026-06-02 03:30"),
    ],
)
def test_when_the_next_run_is_due(last, days, at, due):
    assert next_run(last and local(last), days * DAY, at, local("2026-06-10 12:00")) == local(due)
