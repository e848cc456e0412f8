import time
from datetime import UTC, datetime

import pytest

from alertd.mailer.kinds.moments import Clock, learnt
from alertd.state.zones import Zone

NOW = datetime(2026, 1, 15, 12, tzinfo=UTC).timestamp()
HOUR = 3600


@pytest.fixture
def zone(monkeypatch):
    def set_(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield set_
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("host", "seen", "written", "ago"),
    [
        ("UTC", [], "09:00", 3 * HOUR),
        ("UTC", ["07:00", "03:20", "07:00"], "06:00", HOUR),  # twice as far behind: another zone
        ("UTC", ["06:00"], "07:00", 5 * HOUR),
        ("UTC", ["12:00", "07:00"], "07:00", 5 * HOUR),  # dated back
        ("UTC", ["07:00", "07:00", "08:00"], "08:00", 0),  # summer time
        ("UTC", ["07:00", "07:00"], "07:00+00:00", 5 * HOUR),
        ("UTC", ["21:00", "21:00"], "15:00", 6 * HOUR),
        ("UTC", [], "21:10", 0),
        ("Europe/Berlin", [], "10:58", 2 * HOUR + 120),
        ("Europe/Berlin", ["12:00"], "11:58", 120),
        ("America/New_York", [], "06:58", 120),
        ("America/New_York", [], "11:58", 120),
        ("America/New_York", ["12:00"], "06:00", 6 * HOUR),
    ],
)
def test_when_it_happened(zone, host, seen, written, ago):
    zone(host)
    known = Zone()
    for each in [*seen, written]:
        moment = datetime.fromisoformat(f"2026-01-15 {each}")
        known = learnt(known, moment, NOW)
    assert NOW - Clock.of(known, moment, NOW).when(moment) == ago


def test_a_date_alone_may_mean_now():
    today, yesterday = datetime(2026, 1, 15), datetime(2026, 1, 14)
    assert Clock(NOW).at_latest(today) == NOW
    assert Clock(NOW).at_latest(yesterday) == NOW - 12 * HOUR
