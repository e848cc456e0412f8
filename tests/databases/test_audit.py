"""Rows that the cursor passes by, on tables as applications have them."""

import random
import uuid
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from alertd.tables.layout import Layout

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)
HOUR = 3600


def at(app, **offset):
    return app.stamp((NOON + timedelta(**offset)).isoformat(" "))


def uuid_table(app, time=None, more=""):
    """Returns what writes rows, each a message with its time."""
    app.execute(
        f"CREATE TABLE errors (id char(36) PRIMARY KEY, created_at {time or app.time},"
        f" message text {more})"
    )
    app.execute("CREATE INDEX by_time ON errors (created_at)")
    bits = random.Random(0).getrandbits
    return lambda rows: app.insert(
        "errors", "id, message, created_at", [(str(uuid.UUID(int=bits(128))), *row) for row in rows]
    )


def keyed_table(app, more=""):
    app.execute(f"CREATE TABLE errors (id bigint PRIMARY KEY, message text {more})")
    return lambda keys: app.insert("errors", "id, message", [(key, f"row {key}") for key in keys])


def keys(reader, after=0):
    return sorted(row.key for row in reader.rows(after))


def test_two_servers_that_take_their_keys_in_blocks(app, follow):
    write, reader = keyed_table(app), follow(app)
    for step in range(48):
        write([1 + step, 51 + step])
        assert keys(reader, HOUR) == [1 + step, 51 + step]


def test_random_keys(app, follow):
    write, reader, chance = keyed_table(app), follow(app), random.Random(1)
    for some in [[2**63 - 1, -(2**63), 0]] + [
        [chance.randrange(-(2**63), 2**63) for _ in range(250)] for _ in range(20)
    ]:
        write(some)
        assert keys(reader, HOUR) == sorted(some)
    assert keys(reader) == []


def test_a_pass_goes_along_with_a_backlog_and_the_next_finds_what_came_behind_it(app, follow):
    write, reader = keyed_table(app), follow(app)
    write(range(2, 6000))
    assert reader.step().more
    assert reader.position.audited == reader.position.cursor
    write([1])
    assert [*keys(reader)[-1:], *keys(reader)] == [5999, 1]


def test_rows_that_are_dated_anyhow(app, follow):
    write, reader, chance = uuid_table(app), follow(app), random.Random(2)
    for step in range(12):
        offsets = [0, -2, 2, -1, -24 * 400, 24 * 400]  # hours
        rows = [
            (f"row {step} {n}", at(app, minutes=step, hours=chance.choice(offsets)))
            for n in range(700)
        ]
        write([*rows, ("undated", None)])
        assert Counter(reader.poll(60)) == Counter([*dict(rows), "undated"])


def test_a_transaction_of_hours(served, follow):
    write, reader = uuid_table(served), follow(served)
    with served.begin() as slow:
        slow.execute(f"INSERT INTO errors VALUES ('a', '{at(served)}', 'slow')")
        write([(f"row {n}", at(served, seconds=5 * n)) for n in range(3000)])
        assert len(reader.poll()) == 3000
        assert reader.poll(5 * HOUR) == []
    assert reader.poll() == ["slow"]


def test_only_a_date(app, follow):
    write, reader = uuid_table(app, "date"), follow(app)
    for step in range(6):
        rows = [(f"row {step} {n}", f"2026-06-0{1 + step // 3}") for n in range(2500)]
        write(rows)
        assert sorted(reader.poll(HOUR)) == sorted(dict(rows))


def test_after_many_rows_that_are_dated_ahead(app, follow):
    write, reader = uuid_table(app), follow(app)
    write([("ahead", at(app, hours=2, seconds=n // 10)) for n in range(10_100)])
    assert len(reader.poll()) == 10_100
    write([("now", at(app, seconds=n)) for n in range(5)])
    assert reader.poll() == ["now"] * 5


def test_back_dated_rows_that_come_and_are_purged(app, follow):
    write, reader = uuid_table(app), follow(app)
    write([("error", at(app, seconds=n)) for n in range(300)])
    reader.poll()
    write([("import", at(app, days=-9, seconds=n // 5)) for n in range(50_000)])
    assert Counter(reader.poll()) == {"import": 50_000}
    app.execute("DELETE FROM errors WHERE message = 'import'")
    assert reader.poll() == reader.poll(40 * 24 * HOUR) == []
    assert sum(len(packed) for _, packed in reader.chunks.values()) < 10_000


def test_a_job_that_fails_after_its_insert(app, follow):
    app.create_errors("message text, status text")
    app.insert("errors", "message, status", [(f"job {n}", "queued") for n in range(1, 5001)])
    reader = follow(app, where="status = 'failed'")
    assert reader.poll() == []
    app.execute("UPDATE errors SET status = 'failed' WHERE id IN (7, 4999)")
    assert keys(reader) == [7, 4999]
    app.execute("UPDATE errors SET message = 'edited'")
    assert reader.poll() == []


@pytest.mark.parametrize(
    ("column", "change"),
    [("occurrences int DEFAULT 1", "occurrences = occurrences + 1"), ("last_seen {}", "")],
)
@pytest.mark.parametrize("key", ["serial", "uuid", "none"])
def test_an_error_that_happens_again_in_its_own_row(app, follow, column, change, key):
    more = f", note text, {column.format(app.time)}"
    if key == "uuid":
        uuid_table(app, more=more)([("a", at(app)), ("b", at(app))])
    elif key == "none":
        app.execute(f"CREATE TABLE errors (message varchar(9) UNIQUE {more})")
        app.log("a", "b")
    else:
        app.create_errors(f"message text {more}")
        app.log("a", "b")
    reader = follow(app)
    assert sorted(reader.poll()) == ["a", "b"]
    for minute in range(3):
        again = change or f"last_seen = '{at(app, minutes=minute)}'"
        app.execute(f"UPDATE errors SET {again} WHERE message = 'a'")
        assert reader.poll() == ["a"]
        app.execute(f"UPDATE errors SET note = 'looked at {minute}'")
        assert reader.poll() == []


@pytest.mark.parametrize("kept", [0, 2000])
@pytest.mark.parametrize("added", [5, 1000, 1500])
def test_keys_are_given_out_again_in_a_table_without_a_time(app, follow, kept, added):
    """As after TRUNCATE, or after a failover to a copy that is behind."""
    write, reader = keyed_table(app), follow(app)
    write(range(1, 3001))
    reader.poll()
    app.execute(f"DELETE FROM errors WHERE id > {kept}")
    app.insert("errors", "id, message", [(kept + n, "new") for n in range(1, added + 1)])
    assert reader.poll() == ["new"] * added


def test_or_with_only_a_date(app, follow):
    keyed_table(app, ", created_at date")
    reader = follow(app)
    for messages in ("ab", "", "cde"):
        app.execute("DELETE FROM errors")
        rows = [(key, text, "2026-06-01") for key, text in enumerate(messages)]
        app.insert("errors", "id, message, created_at", rows)
        assert reader.poll() == list(messages)


def test_a_key_that_is_no_number_in_sqlite(sqlite, follow):
    write, reader = keyed_table(sqlite), follow(sqlite)
    write([1, "x", 2.5, None, 3])
    assert len(reader.poll()) == 5
    assert reader.poll() == []


def test_starting_now_on_a_large_table(app, follow):
    write = uuid_table(app)
    write([("old", at(app, seconds=n // 3)) for n in range(45_000)] + [("old", None)])
    reader = follow(app, start="now")
    assert reader.poll() == []
    write([("late", at(app, seconds=7)), ("undated", None)])
    assert sorted(reader.poll()) == ["late", "undated"]


def test_a_wider_where_mails_no_old_rows_and_loses_no_new_ones(app, follow):
    app.create_errors()
    app.log("a 1", "b 1")
    reader = follow(app, where="message LIKE 'a%'")
    assert reader.poll() == ["a 1"]
    app.log("a 2", "b 2")
    reader.configure(where="message <> ''")
    assert sorted(reader.poll()) == ["a 2", "b 2"]


@pytest.mark.parametrize("key", ["id", "uuid", "none"])
def test_any_mixture_of_inserts_edits_and_deletes(app, follow, key, monkeypatch):
    monkeypatch.setattr("alertd.tables.account.CHUNK", 20)
    monkeypatch.setattr("alertd.tables.comparing.MOST_ROWS", 50)
    declared = {"id": "id int PRIMARY KEY", "uuid": "id char(9) PRIMARY KEY", "none": "slot int"}
    app.execute(f"CREATE TABLE errors ({declared[key]}, at {app.time}, message text, n int)")
    app.execute("CREATE INDEX by_time ON errors (at)")
    reader, chance = follow(app, where="n % 3 <> 0"), random.Random(key)
    unused, name = chance.sample(range(10_000), 5000), declared[key].split()[0]
    for _ in range(25):
        numbers = [unused.pop() for _ in range(chance.choice([0, 1, 5, 150]))]
        times = [None, at(app), *(at(app, seconds=chance.randrange(9999)) for _ in range(9))]
        rows = [(n, chance.choice(times), f"row {n}", n) for n in numbers]
        app.execute(f"DELETE FROM errors WHERE n % 7 = {chance.randrange(14)}")
        app.execute(f"UPDATE errors SET n = n + 21 WHERE n % 5 = {chance.randrange(5)}")
        app.insert("errors", f"{name}, at, message, n", rows)
        assert sorted(reader.poll()) == sorted(f"row {n}" for n in numbers if n % 3)


def test_group_by_compares_whole_values(app, follow):
    app.create_errors("message text, url text")
    app.insert("errors", "message, url", [("failed", "é" * 3000 + end) for end in "aba"])
    a, b, again = (row.group for row in follow(app, group_by=["url"]).rows())
    assert a == again != b


def test_errors_that_recur_do_not_take_their_neighbours_along(app, follow):
    keyed_table(app, ", occurrences int DEFAULT 1, seen int DEFAULT 0")([1, 2, 3])
    reader = follow(app)
    reader.poll()
    app.execute("UPDATE errors SET occurrences = 2 WHERE id < 3")
    assert keys(reader) == [1, 2]
    app.execute("UPDATE errors SET seen = 1")
    assert keys(reader) == []


def test_rows_of_one_second_of_which_the_last_is_edited(app, follow):
    app.execute(f"CREATE TABLE errors (id {app.serial}, at {app.time}, status text, error text)")
    rows = [(at(app), status, f"error {n}") for n, status in enumerate(["failed"] * 3 + ["new"])]
    app.insert("errors", "at, status, error", rows)
    reader = follow(app, where="status = 'failed'")
    reader.poll()
    app.execute("UPDATE errors SET status = 'failed', error = 'now' WHERE id = 4")
    assert reader.poll() == ["now"]
    app.empty()
    app.insert("errors", "at, status, error", [(at(app), "failed", "anew")] * 4)
    assert reader.poll() == ["anew"] * 4


def test_a_time_that_mariadb_sets_at_each_edit(mariadb, follow):
    keyed_table(mariadb, ", done int, ts timestamp DEFAULT '2020-01-01' ON UPDATE now()")([1, 2])
    reader = follow(mariadb)
    reader.poll()
    mariadb.execute("UPDATE errors SET done = 1")
    assert reader.poll() == []


@pytest.mark.parametrize("time", ["2026-06-01", "2026-06-01 10:00"])
def test_a_time_of_failure_that_is_no_full_one(sqlite, follow, time):
    sqlite.create_errors("failed_at datetime, message text")
    sqlite.insert("errors", "failed_at, message", [(time, "a"), (None, "b"), ("", "c"), (0, "d")])
    assert follow(sqlite, key="failed_at").poll() == ["a"]


@pytest.mark.parametrize(
    "change", ["ALTER message TYPE varchar(500)", "ALTER id TYPE int", "ADD hits int DEFAULT 1"]
)
def test_a_migration_loses_no_row_behind_the_cursor(postgres, follow, change):
    write, reader = keyed_table(postgres), follow(postgres)
    write([1, 51])
    reader.poll()
    write([2, 3, 52])
    postgres.execute(f"ALTER TABLE errors {change}")
    reader.configure()
    assert keys(reader) == [2, 3, 52]


def test_a_time_that_is_rounded_repeats_nothing(postgres, follow):
    write, reader = (
        keyed_table(postgres, ", created_at timestamptz DEFAULT now()"),
        follow(postgres),
    )
    write([1, 2])
    reader.poll()
    write([3])
    postgres.execute("ALTER TABLE errors ALTER created_at TYPE timestamptz(0)")
    reader.configure()
    assert keys(reader) == [3]


@pytest.mark.parametrize("type_", ["datetime(6)", "date"])
def test_dates_with_a_month_or_day_of_zero(mariadb, follow, type_):
    write, reader = uuid_table(mariadb, type_), follow(mariadb)
    dates = ["2026-02-28", "2026-03-00", "2026-03-01", "2026-00-15", "2026-00-00", "0000-00-00"]
    for written in (dates, dates[::-1]):  # before the cursor, and then behind it
        write((date, date) for date in written)
        assert sorted(reader.poll()) == sorted(dates)
    assert reader.poll() == []


@pytest.mark.parametrize("has_key", [False, True])
def test_a_row_with_the_checksum_of_another_is_not_lost(app, follow, monkeypatch, has_key):
    monkeypatch.setattr(Layout, "checksum", lambda _, session: session.integer("7 + 0"))
    app.execute(f"CREATE TABLE errors (id char(1) {'PRIMARY KEY' * has_key}, message text)")
    reader = follow(app)
    app.insert("errors", "id, message", [("a", "first"), ("b", "second")])
    assert sorted(reader.poll()) == ["first", "second"]
    app.insert("errors", "id, message", [("c", "third")])
    assert sorted(reader.poll()) == ["first", "second", "third"]
    assert reader.poll() == []
