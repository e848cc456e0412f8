"""Locks, partitions, replicas, and how much is read."""

import threading

import psycopg
import pytest

from alertd.cleaner.plan import HELD
from tests.support.cleaning import add_logs, ago, archived, clean, create_logs, left
from tests.support.servers import Replica
from tests.support.waiting import until


def test_locked_rows_are_skipped_and_the_rest_go(postgres, site):
    create_logs(postgres, [90] * 5000)
    site.clean(postgres, archive="archive")
    with postgres.begin() as one, postgres.begin() as two:
        one.execute("SELECT FROM logs WHERE id BETWEEN 1000 AND 2999 FOR UPDATE")
        for sharer in (one, two):
            sharer.execute("SELECT FROM logs WHERE id = 4000 FOR SHARE")
        assert clean(site).kept == {HELD: 2001}
    assert left(postgres) == [*range(1000, 3000), 4000]
    assert len(archived(site.directory / "archive")) == 2999


@pytest.mark.parametrize("readable", [True, False])
def test_so_are_rows_that_a_foreign_key_holds(postgres, site, readable):
    create_logs(postgres, [90] * 3000)
    postgres.execute("""
        CREATE TABLE tickets (log int REFERENCES logs DEFERRABLE INITIALLY DEFERRED);
        INSERT INTO tickets VALUES (7), (2500)
    """)
    if not readable:
        postgres.execute("REVOKE ALL ON tickets FROM deleter")
    site.clean(postgres)
    assert clean(site).kept == {"rows of tickets refer to them" if readable else HELD: 2}
    assert left(postgres) == [7, 2500]


def test_a_locked_table_is_an_outage(postgres, site):
    create_logs(postgres, [90])
    site.clean(postgres)
    with postgres.begin() as migration:
        migration.execute("LOCK logs IN SHARE MODE")
        assert "holds a lock" in clean(site).error


def pages_read(app):
    others = (
        "SELECT 1 FROM pg_stat_activity WHERE usename = 'deleter' AND datname = current_database()"
    )
    until(lambda: not app.column(others))  # a backend reports its counts when it ends
    [(pages,)] = app.execute(
        "SELECT heap_blks_read + heap_blks_hit FROM pg_statio_user_tables WHERE relname = 'logs'"
    )
    return pages


@pytest.mark.parametrize("type_", ["timestamptz", "date"])
def test_with_an_index_a_run_with_little_to_do_reads_little(postgres, site, type_):
    postgres.execute(f"""
        CREATE TABLE logs WITH (autovacuum_enabled = false) AS
        SELECT (now() - CASE WHEN n < 600 THEN interval '90 days' ELSE '0' END)::{type_} AS at,
            repeat('x', 900) AS message
        FROM generate_series(1, 100000) n;
        CREATE INDEX ON logs (at); SELECT pg_stat_force_next_flush()
    """)
    site.clean(postgres)
    before = pages_read(postgres)
    assert clean(site).deleted == 599
    assert pages_read(postgres) - before < 2500  # of 12,500, and two touches for each deleted row


def test_without_one_no_page_is_scanned_again(postgres, site):
    postgres.execute("""
        CREATE TABLE logs WITH (autovacuum_enabled = false) AS
        SELECT now() - CASE WHEN n % 1000 = 0 THEN interval '90 days' ELSE '0' END AS at,
            repeat('x', 900) AS message
        FROM generate_series(1, 100000) n; SELECT pg_stat_force_next_flush()
    """)
    site.clean(postgres)
    before = pages_read(postgres)
    assert clean(site).deleted == 100
    assert 12_500 < pages_read(postgres) - before < 2.2 * 12_500  # to delete, and to count


@pytest.fixture
def partitioned(postgres, site):
    postgres.execute(f"""
        CREATE TABLE logs (id serial, at timestamptz, message text) PARTITION BY RANGE (at);
        CREATE TABLE ancient PARTITION OF logs FOR VALUES FROM (MINVALUE) TO ('{ago(100)}');
        CREATE TABLE old PARTITION OF logs FOR VALUES FROM ('{ago(99)}') TO ('{ago(50)}');
        CREATE TABLE mixed PARTITION OF logs FOR VALUES FROM ('{ago(49)}') TO ('{ago(10)}');
        CREATE TABLE rest PARTITION OF logs DEFAULT
    """)
    add_logs(postgres, [200, 70, 70, 40, 20, 1, None])
    site.clean(postgres, drop_partitions=True)
    site.set("database.app", url=postgres.owner_url)
    return postgres


def test_partitions_that_have_wholly_expired_are_dropped(partitioned, site):
    assert sorted(site.json("clean", "--dry-run")[0]["partitions"]) == ["ancient", "old"]
    record = clean(site)
    assert (sorted(record.dropped), record.deleted) == (["ancient", "old"], 1)
    assert left(partitioned) == [5, 6, 7]


def test_not_without_being_asked(partitioned, site):
    site.set("clean.logs", drop_partitions=False)
    assert clean(site).dropped == ()
    assert left(partitioned) == [5, 6, 7]


def test_nor_with_a_row_that_must_stay(partitioned, site):
    site.set("watch.errors", table="logs")
    site.once()
    partitioned.execute("INSERT INTO logs (at) VALUES ('0001-01-01')")
    site.once()
    add_logs(partitioned, [70])
    assert clean(site).dropped == ()
    assert left(partitioned) == [5, 6, 7, 8, 9]


def test_nor_before_their_rows_are_archived(partitioned, site):
    site.set("clean.logs", archive="archive")
    assert len(clean(site).dropped) == 2
    assert sorted(row["id"] for row in archived(site.directory / "archive")) == [1, 2, 3, 4]


def test_a_drop_does_not_make_the_application_wait_behind_a_long_reader(partitioned, site):
    stop, failures = threading.Event(), []

    def write():
        with partitioned.connect() as application:
            application.execute("SET lock_timeout = '1500ms'")
            while not stop.wait(0.005):
                try:
                    application.execute("INSERT INTO logs (at) VALUES (now())")
                except psycopg.Error as error:
                    failures.append(error)

    writer = threading.Thread(target=write)
    with partitioned.begin() as report:
        report.execute("SELECT count(*) FROM logs")
        writer.start()
        record = clean(site)
        stop.set()
        writer.join()
    assert (record.dropped, record.deleted, failures) == ((), 4, [])
    assert len(clean(site).dropped) == 2


def test_it_waits_while_a_replica_is_behind(own_postgres, site):
    app = own_postgres
    create_logs(app, [90])
    site.clean(app, max_replica_lag="200ms")
    assert "GRANT pg_read_all_stats TO deleter;" in clean(site).error
    app.execute("GRANT pg_read_all_stats TO deleter")
    with Replica(app.server) as replica:
        replica.execute("SELECT pg_wal_replay_pause()")

        def is_behind():
            add_logs(app, [1])
            return app.column("SELECT 1 FROM pg_stat_replication WHERE replay_lag > '500ms'")

        until(is_behind)
        daemon = site.start("cleaner")
        daemon.until(lambda: any("a replica that is" in line["message"] for line in daemon.log))
        assert left(app)[0] == 1
        replica.execute("SELECT pg_wal_replay_resume()")
        daemon.until(lambda: left(app)[0] != 1)


def test_a_child_without_the_index_is_not_scanned_for_each_slice(postgres, site):
    create_logs(postgres, [], indexed=True)
    postgres.execute("CREATE TABLE child () INHERITS (logs)")
    site.clean(postgres)
    assert site.json("clean", "--dry-run")[0]["scans_table"]
    postgres.execute("CREATE INDEX ON child (at)")
    assert not site.json("clean", "--dry-run")[0]["scans_table"]


def test_a_partition_that_cannot_be_dropped_is_emptied_and_explained(partitioned, site):
    partitioned.execute("CREATE VIEW report AS SELECT * FROM old")
    assert "did not drop old: cannot drop table old because" in clean(site).outcome()
    assert left(partitioned) == [5, 6, 7]
