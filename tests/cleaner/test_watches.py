"""Rows that a watch has not read stay."""

import pytest

from alertd.cleaner import guards
from alertd.cleaner.guards import Guards
from tests.support.cleaning import add_logs, clean, create_logs, left

UNREAD = "watch.errors has not read them"


def watch(site, app, table="logs", **keys):
    """Through another login, and another section."""
    site.clean(app)
    site.set("database.other", url=app.url.replace("/app/", "/app/../app/"))
    site.set("watch.errors", table=table, database="other", **keys)


@pytest.mark.parametrize(
    ("view", "keys"),
    [
        (None, {"table": "LOGS"}),
        (None, {"key": "id + 0"}),
        ("SELECT * FROM logs WHERE message <> ''", {}),
        ("SELECT id AS number, 5 AS id, at, message FROM logs", {"key": "number"}),
        ("SELECT a.* FROM logs a LEFT JOIN (SELECT 1 AS one) b ON a.id = b.one", {}),
    ],
)
def test_read_rows_go_and_unread_ones_stay(app, site, view, keys, monkeypatch):
    monkeypatch.setattr(guards, "_CATCH_UP", 0)
    create_logs(app, [90] * 3)
    if view:
        app.execute(f"CREATE VIEW inner_view AS {view}")
        app.execute("CREATE VIEW errors AS SELECT * FROM inner_view")
    watch(site, app, **{"table": "errors" if view else "logs", **keys})
    assert clean(site).kept == {UNREAD: 3}
    site.once()
    add_logs(app, [90, 90])
    clean(site)
    # In MySQL a view's columns cannot be traced, so nothing goes until it has caught up.
    assert left(app) == ([1, 2, 3, 4, 5] if view and app.backend == "mysql" else [4, 5])


def test_rows_that_where_leaves_out_need_no_reading(app, site):
    create_logs(app, [90, 90, 90, 1])
    watch(site, app, where="id = 2")
    clean(site)
    assert left(app) == [2, 4]


@pytest.mark.parametrize(
    "view",
    [
        "SELECT id + 100 AS id, message FROM logs",
        "SELECT 0 AS id, 'a' AS message UNION SELECT id, message FROM logs",
    ],
)
def test_a_view_whose_key_is_not_the_tables_has_to_catch_up_first(app, site, view, monkeypatch):
    monkeypatch.setattr(guards, "_CATCH_UP", 0)
    create_logs(app, [90] * 3)
    app.execute(f"CREATE VIEW errors AS {view}")
    watch(site, app, "errors", key="id + 0")
    site.once()
    add_logs(app, [90, 1])
    assert clean(site).kept == {UNREAD: 4}
    site.once()
    assert clean(site).deleted == 4


def test_a_late_commit_stays_until_it_is_read(served, site):
    create_logs(served, [90])
    watch(site, served)
    with served.begin() as slow:
        slow.execute("INSERT INTO logs (at) VALUES ('2020-01-01')")
        add_logs(served, [90])
        site.once()
    clean(site)
    assert left(served) == [2]


def test_a_table_that_started_again_has_not_been_read(app, site):
    create_logs(app, [90] * 5)
    watch(site, app)
    site.once()
    app.empty("logs")
    add_logs(app, [80] * 3)
    assert clean(site).deleted == 0


def test_rows_before_the_start_count_as_read(app, site):
    create_logs(app, [90, 90, 1])
    watch(site, app, start="now")
    site.once()
    assert clean(site).deleted == 2


def test_a_watch_on_another_table_holds_nothing_back(app, site):
    create_logs(app, [90, 90])
    app.create_errors()
    app.execute("CREATE VIEW recent AS SELECT * FROM errors")
    watch(site, app, "recent")
    assert clean(site).deleted == 2


@pytest.mark.parametrize(
    ("watched", "cleaned", "survivors"),
    [("odd", "logs", [1, 3]), ("logs", "odd", [1, 2, 3, 4]), ("odd", "even", [1, 3])],
)
def test_partitions(postgres, site, watched, cleaned, survivors):
    postgres.execute("""
        CREATE TABLE logs (id serial, at timestamptz, message text) PARTITION BY LIST ((id % 2));
        CREATE TABLE even PARTITION OF logs FOR VALUES IN (0);
        CREATE TABLE odd PARTITION OF logs FOR VALUES IN (1)
    """)
    add_logs(postgres, [90] * 4)
    watch(site, postgres, watched)
    site.set("clean.logs", table=cleaned)
    assert clean(site).error == ""
    assert left(postgres) == survivors


def test_a_watch_that_cannot_read_holds_everything(postgres, site):
    create_logs(postgres, [90])
    watch(site, postgres)
    postgres.execute("REVOKE ALL ON logs FROM reader")
    assert clean(site).kept == {UNREAD: 1}
    site.set("database.other", url=postgres.url.replace("reader", "nobody"))
    assert "cannot tell which rows watch.errors has read" in clean(site).error
    assert left(postgres) == [1]


def test_sqlite_keeps_the_row_whose_key_it_would_reuse(sqlite, site):
    create_logs(sqlite, [90, 90])
    watch(site, sqlite)
    site.once()
    clean(site)
    assert left(sqlite) == [2]


def test_a_cascade_spares_the_unread_rows_of_another_table(app, site):
    create_logs(app, [90, 90, 90])
    key = "FOREIGN KEY (log) REFERENCES logs (id) ON DELETE CASCADE"
    app.create_errors(f"message text, log {app.reference}, {key}")
    app.insert("errors", "message, log", [("read", 1)])
    watch(site, app, "errors")
    site.set("clean.logs", cascade=True)
    site.once()
    app.insert("errors", "message, log", [("unread", 2)])
    assert clean(site).deleted == 2
    assert app.column("SELECT message FROM errors") == ["unread"]


def test_a_watch_that_lacks_the_schema_holds_everything(postgres, site):
    postgres.execute("CREATE SCHEMA app; GRANT USAGE ON SCHEMA app TO deleter")
    create_logs(postgres, [90], name="app.logs")
    watch(site, postgres)
    site.set("clean.logs", table="app.logs")
    assert clean(site).kept == {UNREAD: 1}


@pytest.mark.parametrize("timed", [True, False])
def test_a_watch_without_a_key(app, site, timed, monkeypatch):
    monkeypatch.setattr(guards, "_CATCH_UP", 0)
    app.execute(f"CREATE TABLE logs (at {app.time}, message text)")
    app.execute("CREATE VIEW errors AS SELECT message FROM logs")
    add_logs(app, [90, 80, 1] if app.backend == "sqlite" else [90, 80])
    watch(site, app, "logs" if timed else "errors")
    assert clean(site).deleted == 0
    site.once()
    assert clean(site).deleted == 2
    site.once()
    site.set("clean.logs", keep="1h")
    add_logs(app, [0.5])
    assert UNREAD in clean(site).kept


@pytest.fixture
def during_the_run(monkeypatch):
    """Has something done between the look at the watch's account and the first delete."""

    def arrange(action):
        look = Guards.of

        async def look_then_act(*arguments):
            monkeypatch.setattr(Guards, "of", look)
            guards = await look(*arguments)
            action()
            return guards

        monkeypatch.setattr(Guards, "of", look_then_act)

    return arrange


def test_a_job_that_fails_during_the_run_stays(app, site, smtp, during_the_run):
    create_logs(app, [90, 90, 90, 1], more=", status varchar(20)")
    app.execute("UPDATE logs SET status = 'failed' WHERE id = 3")
    site.watch(app, table="logs", where="status = 'failed'")
    site.clean(app)
    site.once()
    during_the_run(lambda: app.execute("UPDATE logs SET status = 'failed' WHERE id = 1"))
    clean(site)
    assert left(app) == [1, 4]


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_a_row_that_is_dated_back_during_the_run_stays(app, site, smtp, during_the_run, key):
    def write(name, year):
        app.insert("logs", "id, created_at, message", [(name, f"{year}-01-01 00:00:00", name)])

    app.execute(f"CREATE TABLE logs (id char(36) {key}, created_at {app.time}, message text)")
    app.execute("CREATE INDEX by_time ON logs (created_at)")
    write("read", 2011)
    write("young", 2037)
    site.watch(app, table="logs")
    site.clean(app)
    site.once()
    during_the_run(lambda: write("late", 2011))
    clean(site)
    assert [name.strip() for name in left(app)] == ["late", "young"]
