from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertd.config.urls import DatabaseUrl
from alertd.config.values import parse_address
from alertd.durations import Duration, Limit


@pytest.mark.parametrize(
    ("written", "months", "seconds"),
    [
        ("250ms", 0, 0.25),
        ("90s", 0, 90),
        (" 1h 30min ", 0, 5400),
        ("1h30min", 0, 5400),
        ("1.5 Hours", 0, 5400),
        ("30 days", 0, 2_592_000),
        ("1 month", 1, 0),
        ("1 year 2 weeks", 12, 1_209_600),
    ],
)
def test_durations(written, months, seconds):
    assert Duration.parse(written) == Duration(months, seconds)


@pytest.mark.parametrize(
    ("written", "advice"),
    [
        (30, '"30s", "30min" or "30 days"'),
        ("30", '"30s", "30min" or "30 days"'),
        ("5m", '"5min" or "5 months"'),
        ("5M", '"5min" or "5 months"'),
        ("0s", "more than zero"),
        ("-1 day", "negative"),
        ("1.5 months", "in days"),
        ("3 fortnights", "no unit"),
        ("1,5h", "no length of time"),
        ("999 years", "100 years"),
    ],
)
def test_unclear_durations_are_refused_with_what_to_write(written, advice):
    with pytest.raises(ValueError, match=advice):
        Duration.parse(written)


@pytest.mark.parametrize(
    ("written", "limit"),
    [("10/hour", Limit(10, 3600)), ("3/10min", Limit(3, 600)), (" 10 / 20s", Limit(10, 20))],
)
def test_limits(written, limit):
    assert Limit.parse(written) == limit


@pytest.mark.parametrize(
    ("written", "parts"),
    [
        ("postgresql:///shop", {"name": "shop"}),
        (
            "postgres://me:p%2Fw@d@db:5433/shop?sslmode=require",
            {
                "name": "shop",
                "host": "db",
                "port": 5433,
                "user": "me",
                "password": "p/w@d",
                "options": (("sslmode", "require"),),
            },
        ),
        ("postgresql+psycopg://[::1]/shop", {"name": "shop", "host": "::1"}),
        ("postgresql:///shop?host=/run/pg", {"name": "shop", "host": "/run/pg"}),
    ],
)
def test_server_urls(written, parts):
    assert DatabaseUrl.parse(written, Path("/etc")) == DatabaseUrl("postgresql", **parts)


def test_sqlite_paths_start_at_the_config():
    assert DatabaseUrl.parse("sqlite:///a b.db", Path("/etc")).name == "/etc/a b.db"
    assert DatabaseUrl.parse("sqlite:////srv/a.db", Path("/etc")).name == "/srv/a.db"


@given(st.text("/?#@:%&= x1", max_size=4), st.text("/?#@:%&= x1", max_size=4))
def test_an_unescaped_password_never_ends_up_where_it_would_be_shown(before, after):
    try:
        url = DatabaseUrl.parse(f"postgresql://me:{before}hunter2{after}@db/shop", Path("/"))
    except ValueError as error:
        shown = str(error)
    else:
        shown = f"{url!r} {url.options}"
    assert "hunter2" not in shown


@given(st.text(max_size=30) | st.text("0123456789./ minshd-", max_size=12))
def test_parsers_refuse_or_accept_and_never_crash(text):
    for parse in (Duration.parse, Limit.parse):
        try:
            value = parse(text)
        except ValueError:
            continue
        assert (value.window if isinstance(value, Limit) else value.total_seconds) > 0


@pytest.mark.parametrize(
    ("written", "address"),
    [
        ("ops@straße.de", "ops@xn--strae-oqa.de"),
        ("ops@MÜNCHEN.de", "ops@xn--mnchen-3ya.de"),
        ("ops@my_host", "ops@my_host"),
    ],
)
def test_domains(written, address):
    assert parse_address(written) == address
