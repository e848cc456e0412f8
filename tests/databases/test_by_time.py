"""Tables without a rising key."""

import random
import time
import uuid
from collections import Counter
from datetime import UTC, datetime

import pytest

from alertd.databases.errors import DatabaseError
from alertd.times import to_time

NOW = int(time.time())
FORMS = {
    "zoned": lambda app, t: (app.time, app.stamp(datetime.fromtimestamp(t, UTC).isoformat(" "))),
    "naive": lambda app, t: (
        "timestamp" if app.backend == "postgresql" else "datetime",
        f"{datetime.fromtimestamp(t, UTC):%Y-%m-%d %H:%M:%S}",
    ),
    "text": lambda app, t: ("varchar(40)", f"{datetime.fromtimestamp(t, UTC):%Y-%m-%dT%H:%M:%SZ}"),
    "seconds": lambda app, t: ("int", t),
    "milliseconds": lambda app, t: ("bigint", t * 1000),
}


def make(app, form="zoned", more="", indexed=True):
    """Returns what writes messages, each with its age in seconds."""
    app.execute(f"CREATE TABLE errors (at {FORMS[form](app, NOW)[0]}, message text {more})")
    if indexed:
        app.execute("CREATE INDEX by_time ON errors (at)")

    def write(*rows):
        with_uptime = [
            (age if age is None else FORMS[form](app, NOW - age)[1], m) for m, age in rows
        ]
        app.insert("errors", "at, message", with_uptime)

    return write


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize("form", FORMS)
def test_every_row_counts_once_whether_late_identical_undated_or_future(app, follow, form, indexed):
    write, chance = make(app, form, indexed=indexed), random.Random(form)
    reader = follow(app)
    reader.now = NOW - 3000
    for age in range(3000, 0, -150):
        late = [age, age, age + 1, age + 400, None, -86400 * 30]
        rows = [(chance.choice("ab"), chance.choice(late)) for _ in range(chance.choice([0, 1, 8]))]
        write(*rows, ("tick", age))
        assert Counter(reader.poll(150)) == Counter([*(message for message, _ in rows), "tick"])
    assert reader.poll(86400) == []


@pytest.mark.parametrize("indexed", [True, False])
def test_a_backlog_with_more_equal_times_than_fit_a_batch(app, follow, indexed):
    write = make(app, indexed=indexed)
    rows = [(f"row {n}", 5000 - n) for n in range(2000)] + [(f"tie {n}", 9) for n in range(3000)]
    write(*rows, *[("twin", 20)] * 7000)
    reader = follow(app)
    assert Counter(reader.poll()) == {**dict.fromkeys(dict(rows), 1), "twin": 7000}
    write(("late", 100), ("next", 0))
    assert sorted(reader.poll()) == ["late", "next"]
    assert reader.poll() == []


def test_a_uuid_key_names_the_row_and_an_edit_is_no_new_one(app, follow):
    app.execute(f"CREATE TABLE errors (id char(36) PRIMARY KEY, at {app.now}, message text)")
    keys = [str(uuid.uuid4()) for _ in range(3)]
    app.insert("errors", "id, message", [(key, "same") for key in keys])
    reader = follow(app)
    assert sorted(row.key for row in reader.rows()) == sorted(keys)
    app.execute("UPDATE errors SET message = 'edited'")
    assert reader.poll() == []


def test_the_id_in_a_composite_key_is_not_taken_to_rise(app, follow):
    app.execute(
        f"CREATE TABLE errors (shop int, id int, at {app.now}, message text,"
        " PRIMARY KEY (shop, id))"
    )
    app.insert("errors", "shop, id, message", [(1, 50, "first")])
    reader = follow(app)
    reader.poll()
    app.insert("errors", "shop, id, message", [(2, 50, "same id"), (2, 1, "lower id")])
    assert sorted(reader.poll()) == ["lower id", "same id"]


def test_a_job_that_fails_is_an_update_to_an_old_row(app, follow):
    app.create_errors(f"message text, discarded_at {app.time}")
    app.log("one", "two", "three")
    reader = follow(app, key="discarded_at")
    assert reader.poll() == []
    for key, age in [(2, 60), (1, 90), (2, 5)]:
        failed = FORMS["zoned"](app, NOW - age)[1]
        app.execute(f"UPDATE errors SET discarded_at = '{failed}' WHERE id = {key}")
        assert [int(row.key) for row in reader.rows()] == [key]


def test_starting_now(app, follow):
    write = make(app)
    write(("old", 9000), ("recent", 5), ("undated", None))
    reader = follow(app, start="now")
    assert reader.poll() == []
    write(("late", 60), ("recent", 5))
    assert sorted(reader.poll()) == ["late", "recent"]


def test_the_barest_table(app, follow):
    app.execute("CREATE TABLE errors (message text)")
    reader = follow(app)
    for written in (["a", "a", "b"], [], ["a"]):
        app.log(*written)
        assert sorted(reader.poll()) == written
    app.empty()
    assert reader.poll() == []
    app.log("a")
    assert reader.poll() == ["a"]
    app.log(*(f"row {n}" for n in range(25_000)))
    assert len(set(reader.poll())) == 25_000
    assert reader.poll() == []


def test_the_hour_that_comes_twice_is_not_missed(sqlite, follow):
    sqlite.execute("CREATE TABLE errors (at text, message text)")
    reader = follow(sqlite, timezone="Europe/Berlin")
    reader.now = datetime(2020, 10, 25, 0, 59, tzinfo=UTC).timestamp()
    for clock in ("02:59:00", "02:01:00"):
        sqlite.insert("errors", "at, message", [(f"2020-10-25 {clock}", clock)])
        assert reader.poll(60) == [clock]


def test_a_row_that_where_fails_on(app, follow):
    write = make(app)
    write(('{"text": "a"}', 3), ("{broken", 2), ("{}", 1))
    reader = follow(app, where=f"{app.text_in_json('message')} = 'a'")
    assert [message[:13] for message in reader.poll()] == ['{"text": "a"}', "alertd cannot"]
    assert reader.poll() == []


@pytest.mark.parametrize("key", [True, False])
@pytest.mark.parametrize(
    "change",
    [
        "ADD COLUMN trace text",
        "DROP COLUMN level",
        "RENAME COLUMN message TO msg",
        "RENAME COLUMN created_at TO logged_at",
        "RENAME COLUMN id TO number",
    ],
)
def test_columns_change_under_a_running_watch(app, follow, key, change):
    identity = app.serial if key else "text"
    app.execute(
        f"CREATE TABLE errors (id {identity}, created_at {app.now}, level text, message text)"
    )
    app.log("before", "before")
    reader = follow(app)
    reader.poll()
    app.execute(f"ALTER TABLE errors {change}")
    app.insert("errors", "msg" if "msg" in change else "message", [("after",)])
    # Of rows in one second that have lost a column, only the number is known.
    assert reader.poll() in (["after"], ["before" if "DROP" in change and not key else "after"])
    reader.configure()  # as after a restart
    assert reader.poll() == []


@pytest.mark.parametrize("column", ["id", "message"])
def test_or_the_change_is_reported_by_name(served, follow, column):
    served.create_errors()
    reader = follow(served)
    reader.poll()
    served.execute(f"ALTER TABLE errors DROP COLUMN {column}")
    served.insert("errors", "level", [("error",)])
    with pytest.raises(DatabaseError, match=f"the column {column} is gone"):
        reader.poll()


def test_another_tables_key_is_not_taken_to_rise(app, follow):
    app.execute(f"CREATE TABLE errors (order_id int PRIMARY KEY, at {app.now}, message text)")
    app.execute("CREATE VIEW joined AS SELECT 7 AS id, at, message FROM errors")
    app.insert("errors", "order_id, message", [(10, "a"), (30, "b")])
    for table in ("errors", "joined"):
        reader = follow(app, table=table)
        reader.poll()
        assert not reader.layout.is_by_key


@pytest.mark.parametrize("columns", ["message text", "ts timestamptz DEFAULT now(), message text"])
def test_a_new_time_column_replays_nothing(postgres, follow, columns):
    postgres.execute(f"CREATE TABLE errors ({columns})")
    postgres.log("before")
    reader = follow(postgres)
    reader.poll()
    postgres.execute("ALTER TABLE errors ADD created_at timestamptz DEFAULT now()")
    reader.configure()
    assert reader.poll() == []


def test_no_other_column_stands_in_for_a_dropped_message(served, follow):
    served.create_errors("message text, notes text")
    reader = follow(served)
    reader.poll()
    served.execute("ALTER TABLE errors DROP COLUMN message")
    served.insert("errors", "notes", [("private",)])
    with pytest.raises(DatabaseError, match="the column message is gone"):
        reader.poll()


def test_a_time_as_go_prints_it(app, follow):
    app.execute("CREATE TABLE errors (created_at varchar(60), message text)")
    app.insert("errors", "created_at, message", [("2026-10-02 07:32:49 +0000 UTC m=+1.5", "next")])
    [row] = follow(app).rows()
    assert to_time(row.time, None).isoformat() == "2026-10-02T07:32:49+00:00"
