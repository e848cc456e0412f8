import time

import pytest

from alertd.errors import ConfigError
from tests.support.cleaning import add_logs, ago, clean, create_logs, left


@pytest.mark.parametrize(
    "keys",
    [
        {"keep": "0 days"},
        {"keep": "-1 day"},
        {"keep": 30},
        {"keep": "1m"},
        {"where": "1 = 1) OR (1 = 1"},
        {"where": "a = 1", "drop_partitions": True},
    ],
)
def test_a_config_that_could_delete_too_much(site, sqlite, keys):
    site.clean(sqlite, **keys)
    with pytest.raises(ConfigError):
        site.config()


def test_several_possible_times(app, site):
    create_logs(app, [90], f", updated {app.time}")
    site.clean(app)
    assert "Set `time` to one of at, updated" in clean(site).error
    assert left(app) == [1]
    site.clean(app, time="coalesce(updated, at)")
    assert clean(site).deleted == 1


def test_a_duration_is_no_rival(app, site):
    create_logs(app, [90], ", response_time int DEFAULT 250")
    site.clean(app)
    assert clean(site).deleted == 1


@pytest.mark.parametrize(
    "value", [20200131, 202001311200, 20200131120000, 2036013112, 7, 790_000_000, 16 * 10**17]
)
def test_numbers_that_are_no_unix_time(app, site, value):
    app.execute("CREATE TABLE logs (id int, created bigint)")
    app.insert("logs", "id, created", [(1, value), (2, 0), (3, None)])
    site.clean(app)
    assert f"such as {value}" in clean(site).error
    assert left(app) == [1, 2, 3]


def test_a_view(app, site):
    create_logs(app, [90])
    app.execute("CREATE VIEW recent AS SELECT * FROM logs")
    site.clean(app, table="recent")
    assert "not a plain table" in clean(site).error


@pytest.mark.parametrize("action", ["CASCADE", "SET NULL"])
def test_deletes_that_reach_other_tables(app, site, action):
    create_logs(app, [90, 1])
    app.execute(
        f"CREATE TABLE notes (id int PRIMARY KEY, log {app.reference},"
        f" FOREIGN KEY (log) REFERENCES logs (id) ON DELETE {action})"
    )
    app.execute(
        "CREATE TABLE stars (note int, FOREIGN KEY (note) REFERENCES notes (id) ON DELETE CASCADE)"
    )
    app.insert("notes", "id, log", [(1, 1), (2, 2)])
    site.clean(app)
    reached = "notes, stars" if action == "CASCADE" else "notes"
    assert f"change rows of {reached}. If that is meant" in clean(site).error
    assert left(app) == [1, 2]
    site.clean(app, cascade=True)
    assert site.json("clean", "--dry-run")[0]["cascades_to"] == reached.split(", ")
    assert clean(site).deleted == 1
    assert app.column("SELECT log FROM notes WHERE log IS NOT NULL") == [2]


def test_a_trigger_on_delete(app, site):
    create_logs(app, [90])
    app.execute("CREATE TABLE other (a int)")
    app.create_trigger("purge_other", "AFTER DELETE ON logs", "DELETE FROM other")
    app.create_trigger("harmless", "AFTER INSERT ON logs", "DELETE FROM other")
    site.clean(app)
    assert "would fire purge_other, which" in clean(site).error


def test_a_key_to_the_same_table_never_takes_a_young_row_along(app, site):
    create_logs(
        app,
        [],
        f", parent {app.reference}, FOREIGN KEY (parent) REFERENCES logs (id) ON DELETE CASCADE",
    )
    ages = [(90, None), (90, 1), (90, 2), (90, None), (1, 4)]
    app.insert("logs", "at, parent", [(app.stamp(ago(age)), parent) for age, parent in ages])
    site.clean(app, cascade=True)
    assert [rows for why, rows in clean(site).kept.items() if "refer to them" in why] == [1]
    assert left(app) == [4, 5]


def test_nor_does_one_by_way_of_another_table(postgres, site):
    create_logs(postgres, [90], ", note int")
    postgres.execute("""
        CREATE TABLE notes (id int PRIMARY KEY, log int REFERENCES logs ON DELETE CASCADE);
        ALTER TABLE logs ADD FOREIGN KEY (note) REFERENCES notes ON DELETE CASCADE
    """)
    site.clean(postgres, cascade=True)
    assert "lead back" in clean(site).error


def test_an_archive_that_would_lack_a_childs_columns(postgres, site):
    create_logs(postgres, [])
    postgres.execute("CREATE TABLE child (more text) INHERITS (logs)")
    add_logs(postgres, [90], "child")
    site.clean(postgres, archive="archive")
    assert "the archive would lose them" in clean(site).error


def test_a_missing_right_comes_with_its_grant(postgres, site):
    create_logs(postgres, [90])
    site.clean(postgres)
    site.set("database.app", url=postgres.url)
    assert "GRANT SELECT, DELETE ON public.logs TO reader;" in site.run("check", expect=1).stdout


def test_a_time_that_cannot_be_read_is_still_a_rival(app, site):
    app.execute(f"CREATE TABLE logs (id int, created_at bigint, signup {app.time})")
    app.insert("logs", "id, created_at, signup", [(1, 18 * 10**17, app.stamp(ago(400)))])
    site.clean(app)
    assert "one of created_at, signup" in clean(site).error


def test_a_key_to_the_same_table_holds_in_one_of_its_partitions_too(postgres, site):
    postgres.execute(f"""
        CREATE TABLE tree (id int PRIMARY KEY, at timestamptz,
            parent int REFERENCES tree ON DELETE CASCADE) PARTITION BY RANGE (id);
        CREATE TABLE logs PARTITION OF tree DEFAULT;
        INSERT INTO tree VALUES (1, '{ago(90)}', NULL), (2, now(), 1), (3, '{ago(90)}', NULL)
    """)
    site.clean(postgres, cascade=True)
    assert clean(site).deleted == 1
    assert left(postgres) == [1, 2]


@pytest.mark.parametrize("name", ["invoice_date", "date", "due_at", "birthday", "event_time"])
def test_a_time_that_may_be_of_something_else(app, site, name):
    app.execute(f"CREATE TABLE logs (id int, stamp bigint, {name} date)")
    app.insert("logs", f"id, stamp, {name}", [(1, int(time.time()), "2020-01-01")])
    site.clean(app)
    assert f"Set `time` to one of stamp, {name}." in clean(site).error
    assert left(app) == [1]


@pytest.mark.parametrize("name", ["logged", "timecreated", "log_date_gmt", "ts", "date_add"])
def test_a_name_that_says_when_a_row_was_written(sqlite, site, name):
    sqlite.execute(f"CREATE TABLE logs (id int, {name} bigint)")
    sqlite.execute("INSERT INTO logs VALUES (1, 1600000000)")
    site.clean(sqlite)
    assert clean(site).deleted == 1
    sqlite.execute("ALTER TABLE logs ADD invoice_date date")
    assert f"one of {name}, invoice_date" in clean(site).error


OTHER_DEFAULTS = {
    "postgresql": ["now() + '30 days'", "make_date(extract(year from now())::int, 1, 1)"],
    "mysql": ["now() + INTERVAL 30 DAY", "makedate(year(now()), 1)"],
    "sqlite": ["datetime('now', '+30 days')", "strftime('%Y-%m-01', 'now')"],
}


@pytest.mark.parametrize("which", range(3))
def test_a_default_that_says_so(app, site, which):
    other = [*OTHER_DEFAULTS[app.backend], "CURRENT_DATE"][which]
    for name, type_ in (("logs", app.now), ("offers", f"{app.time} DEFAULT ({other})")):
        app.execute(f"CREATE TABLE {name} (id int, moment {type_})")
        app.insert(name, "id, moment", [(1, app.stamp(ago(90)))])
    site.clean(app)
    assert clean(site).deleted == 1
    site.clean(app, table="offers")
    assert "no column that is known to be the time" in clean(site).error


@pytest.mark.parametrize("shape", ["", "PARTITION BY RANGE (at)"])
def test_check_fails_on_a_published_table_that_cannot_name_its_rows(postgres, site, shape):
    postgres.execute(f"CREATE TABLE logs (id int, at timestamptz) {shape}")
    postgres.execute(f"CREATE TABLE part {'PARTITION OF logs DEFAULT' if shape else '()'}")
    postgres.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    site.clean(postgres)
    [fix] = (each["fix"] for each in site.json("check", expect=1) if each["verdict"] == "failed")
    postgres.execute(fix.partition("run: ")[2])
    site.run("check")


def test_a_table_with_compressed_chunks(postgres, site):
    """A table stands in for TimescaleDB's documented view."""
    create_logs(postgres, [90])
    postgres.execute("""
        CREATE SCHEMA timescaledb_information;
        GRANT USAGE ON SCHEMA timescaledb_information TO PUBLIC;
        CREATE TABLE timescaledb_information.chunks AS
        SELECT 'public' hypertable_schema, 'logs' hypertable_name, true is_compressed
    """)
    site.clean(postgres)
    assert "add_retention_policy" in site.run("check", expect=1).stdout
