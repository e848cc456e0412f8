"""Columns that change their type: old rows are not mailed again, and unread ones are mailed."""

import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

from alertd.tables.statements import Statements

# The night on which the clocks in Berlin go back lies among the rows.
ORDINALS_START = datetime(2025, 10, 24, 12)
SHAPES = {
    "serial": "id {serial}, at {type}, message text",
    "uuid": "id char(9) PRIMARY KEY, at {type}, message text",
    "time in the key": "id char(9), at {type}, message text, PRIMARY KEY (id, at)",
    "no key": "id char(9), at {type}, message text",
}
TO_SECONDS = "extract(epoch FROM at)"
POSTGRES = [
    ("timestamp", "timestamptz"),
    ("timestamp", "timestamptz USING at AT TIME ZONE 'Asia/Kathmandu'"),
    ("timestamptz", "timestamp"),
    ("timestamptz", "timestamptz(0)"),
    ("timestamptz", "text"),
    ("timestamptz", f"int USING {TO_SECONDS}"),
    ("timestamptz", "text USING to_char(at, 'DD.MM.YYYY HH24:MI')"),
    ("timestamp", "date"),
    ("text", "timestamptz USING at::timestamptz"),
    ("int", "timestamp USING to_timestamp(at)"),
    ("int", "bigint USING at * 1000::bigint"),
]
MARIADB = [
    ("datetime", "datetime(6)"),
    ("datetime(6)", "datetime"),
    ("datetime", "timestamp"),
    ("timestamp(6)", "datetime(3)"),
    ("varchar(30)", "datetime(6)"),
    ("datetime", "varchar(30)"),
    ("datetime", "bigint"),  # such as 20251024120000
]


class Errors:
    def __init__(self, app, shape, type_):
        self._app, self._type = app, type_
        self._numbers = iter(range(2, 10**6))
        app.execute(f"CREATE TABLE errors ({SHAPES[shape].format(serial=app.serial, type=type_)})")
        app.execute("CREATE INDEX by_time ON errors (at)")

    def write(self, rows, key=None):
        """Each row is a message, and its time in seconds after the first."""
        rows = [(key or next(self._numbers), self._time(at), message) for message, at in rows]
        self._app.insert("errors", "id, at, message", rows)

    def _time(self, seconds):
        time = ORDINALS_START + timedelta(seconds=seconds)
        return int(time.timestamp()) if self._type == "int" else time.isoformat(" ")


def history(count, step):
    chance = random.Random(count)
    return [(chance.choice(["boom", "bang"]), n * step + chance.random()) for n in range(count)]


@pytest.fixture
def berlin(postgres):
    postgres.execute(f"ALTER DATABASE {postgres.name} SET timezone = 'Europe/Berlin'")
    postgres.execute("SET timezone = 'Europe/Berlin'")
    return postgres


def check_change(app, follow, shape, was, alter, *, is_running):
    errors, reader = Errors(app, shape, was), follow(app)
    errors.write(history(300, 1000))
    assert len(reader.poll()) == 300
    errors.write([("boom", 300_001), ("unread", 300_002), ("bang", 310_000)])
    errors.write([("late", 150_450)], key=1)
    app.execute(f"ALTER TABLE errors {alter}")
    if not is_running:
        reader.configure()
    mailed = Counter(reader.poll())
    if shape == "time in the key" and ("DD.MM" in alter or alter.endswith(("date", " bigint"))):
        assert mailed.total() == 4  # with neither checksum nor time, only their number is known
    else:
        assert mailed == {"boom": 1, "unread": 1, "bang": 1, "late": 1}
    app.execute("INSERT INTO errors SELECT 9999, max(at), 'next' FROM errors")
    assert reader.poll() == ["next"]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("was", "now"), POSTGRES)
def test_a_time_in_postgres(berlin, follow, shape, was, now):
    check_change(berlin, follow, shape, was, f"ALTER at TYPE {now}", is_running=True)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("was", "now"), MARIADB)
def test_a_time_in_mariadb(mariadb, follow, shape, was, now):
    mariadb.execute("SET time_zone = '-03:30'")
    check_change(mariadb, follow, shape, was, f"MODIFY at {now}", is_running=True)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("is_running", [True, False])
def test_a_change_that_does_not_rewrite_the_table(postgres, follow, shape, is_running):
    postgres.execute("SET timezone = 'UTC'")
    alter = "ALTER at TYPE timestamptz"
    check_change(postgres, follow, shape, "timestamp", alter, is_running=is_running)


def test_sqlite_copies_the_table_to_change_a_type(sqlite, follow):
    errors, reader = Errors(sqlite, "no key", "text"), follow(sqlite)
    errors.write(history(300, 1000))
    reader.poll()
    errors.write([("boom", 300_001), ("late", 5)])
    sqlite.connection.executescript("""
        CREATE TABLE copy (id char(9), at integer, message text);
        INSERT INTO copy SELECT id, unixepoch(at), message FROM errors;
        DROP TABLE errors; ALTER TABLE copy RENAME TO errors
    """)
    assert sorted(reader.poll()) == ["boom", "late"]


@pytest.mark.parametrize("shape", ["serial", "no key"])
def test_a_change_in_the_middle_of_a_poll(berlin, follow, monkeypatch, shape):
    errors, reader = Errors(berlin, shape, "timestamp"), follow(berlin)
    errors.write(history(300, 1000))
    reader.poll()
    errors.write([("unread", 300_001)])
    top = Statements.top

    def alter_first(statements):
        monkeypatch.undo()
        berlin.execute("ALTER TABLE errors ALTER at TYPE timestamptz")
        return top(statements)

    monkeypatch.setattr(Statements, "top", alter_first)
    assert reader.poll() == ["unread"]


@pytest.mark.parametrize("step", [0.3, 7, 900, 3600])
def test_rows_that_are_all_alike_and_evenly_spaced(berlin, follow, step):
    errors, reader = Errors(berlin, "no key", "timestamp(0)"), follow(berlin)
    errors.write(("boom", n * step) for n in range(4000))
    reader.poll()
    errors.write(("boom", n * step) for n in range(4000, 4010))
    berlin.execute("ALTER TABLE errors ALTER at TYPE timestamptz")
    assert reader.poll() == ["boom"] * 10


@pytest.mark.parametrize("shape", ["no key", "time in the key"])
def test_a_purge_just_before_hides_no_unread_row_that_is_like_the_purged(berlin, follow, shape):
    errors, reader = Errors(berlin, shape, "timestamp(0)"), follow(berlin)
    chance = random.Random(1)
    errors.write(("boom", chance.randrange(40_000)) for _ in range(6000))
    reader.poll()
    errors.write(("boom", 40_010 + n) for n in range(50))
    berlin.execute("DELETE FROM errors WHERE at < '2025-10-24 18:00'")
    berlin.execute("ALTER TABLE errors ALTER at TYPE timestamptz")
    assert reader.poll() == ["boom"] * 50


def test_a_large_table_takes_several_polls_and_a_restart_among_them(berlin, follow, monkeypatch):
    errors, reader = Errors(berlin, "uuid", "timestamp"), follow(berlin)
    errors.write(history(25_000, 10))
    reader.poll()
    errors.write([("unread", 250_001)])
    berlin.execute("ALTER TABLE errors ALTER at TYPE timestamptz")
    monkeypatch.setattr("alertd.tables.translation._LONGEST_ADVANCE", 0)
    assert reader.step().more
    assert "without time zone" in reader.position.basis
    reader.configure()
    assert reader.poll() == ["unread"]


@pytest.mark.parametrize("key", ["serial", "int GENERATED BY DEFAULT AS IDENTITY"])
@pytest.mark.parametrize("time", ["", ", at timestamptz DEFAULT now()"])
def test_a_key_that_is_widened_with_its_sequence(postgres, follow, key, time):
    postgres.execute(f"CREATE TABLE errors (id {key} PRIMARY KEY, message text {time})")
    postgres.log(*["boom"] * 50)
    reader = follow(postgres)
    reader.poll()
    postgres.log("unread")
    postgres.execute("ALTER TABLE errors ALTER id TYPE bigint")
    postgres.execute("ALTER SEQUENCE errors_id_seq AS bigint")
    assert reader.poll() == ["unread"]


def test_or_in_mariadb_after_a_purge(mariadb, follow):
    mariadb.execute("CREATE TABLE errors (id int AUTO_INCREMENT PRIMARY KEY, message text)")
    mariadb.log(*["boom"] * 50)
    reader = follow(mariadb)
    reader.poll()
    mariadb.log("unread")
    mariadb.execute("DELETE FROM errors WHERE id < 45")
    mariadb.await_next_second()
    mariadb.execute("ALTER TABLE errors MODIFY id bigint AUTO_INCREMENT")
    assert reader.poll() == ["unread"]


def test_an_hourly_error_is_not_taken_for_its_purged_forerunner(berlin, follow):
    errors, reader = Errors(berlin, "no key", "timestamp"), follow(berlin)
    errors.write([("boom", 0)])
    reader.poll()
    berlin.execute("DELETE FROM errors")
    reader.poll()
    errors.write([("boom", 3600)])
    berlin.execute("ALTER TABLE errors ALTER at TYPE timestamptz")
    assert reader.poll() == ["boom"]
