"""Tables that are emptied, purged, rewritten or restored between two polls."""

import random
import threading

import pytest

from tests.support.waiting import until


def numbered(word, count):
    return [f"{word} {number}" for number in range(count)]


@pytest.fixture
def reader(app, follow):
    app.create_errors()
    app.log(*numbered("old", 100))
    reader = follow(app)
    assert len(reader.poll()) == 100
    return reader


@pytest.mark.parametrize("regrown", [0, 3, 100, 150])
@pytest.mark.parametrize("how", ["emptied", "recreated"])
def test_a_table_that_starts_again_is_read_from_its_start(app, reader, how, regrown):
    if how == "emptied":
        app.empty()
    else:
        app.execute("DROP TABLE errors")
        app.create_errors("message text, queue text")
    app.log(*numbered("new", regrown))
    assert sorted(reader.poll()) == sorted(numbered("new", regrown))
    app.log("next")
    assert reader.poll() == ["next"]


def test_even_if_its_first_rows_were_purged_long_ago(app, follow):
    app.create_errors()
    app.insert("errors", "id, message", [(5000 + n, "old") for n in range(50)])
    reader = follow(app)
    reader.poll()
    app.empty()
    app.insert("errors", "id, message", [(1, "new")])
    assert reader.poll() == ["new"]


def test_even_with_no_time_and_the_same_messages(postgres, follow):
    postgres.execute("CREATE TABLE errors (id serial, message text)")
    postgres.log("boom", "boom")
    reader = follow(postgres)
    reader.poll()
    postgres.empty()
    postgres.log("boom", "boom", "boom")
    assert len(reader.poll()) == 3


def test_even_by_delete_and_setval(postgres, follow):
    postgres.create_errors()
    postgres.log("boom", "boom")
    reader = follow(postgres)
    reader.poll()
    postgres.execute("DELETE FROM errors; SELECT setval('errors_id_seq', 1, false)")
    postgres.log("boom", "boom", "boom")
    assert len(reader.poll()) == 3


@pytest.mark.parametrize("which", ["id < 60", "id > 50", "id % 2 = 0", "id <> 37", "id > 0"])
def test_a_purge_replays_nothing(app, reader, which):
    app.execute(f"DELETE FROM errors WHERE {which}")
    assert reader.poll() == []
    app.log("next")
    assert reader.poll() == ["next"]


@pytest.mark.parametrize(
    "rewrite",
    [
        "VACUUM FULL errors",
        "CLUSTER errors USING errors_pkey",
        "ALTER TABLE errors ALTER id TYPE int, ALTER message TYPE varchar;"
        " ALTER SEQUENCE errors_id_seq AS int",
        "ALTER TABLE errors ALTER created_at TYPE timestamp",
        "ALTER TABLE errors RENAME message TO msg",
        "UPDATE errors SET message = 'anonymised'",
        "ALTER ROLE reader IN DATABASE {} SET timezone = 'Asia/Tokyo'",
    ],
)
def test_nor_does_rewriting_the_table(postgres, follow, rewrite):
    postgres.create_errors()
    postgres.log(*numbered("old", 100))
    reader = follow(postgres)
    reader.poll()
    postgres.execute(rewrite.format(postgres.name))
    reader.configure()
    assert reader.poll() == []


def test_nor_do_rows_that_leave_a_view_and_come_back(postgres, follow):
    postgres.create_errors("message text, resolved bool DEFAULT false")
    postgres.execute("CREATE VIEW unresolved AS SELECT * FROM errors WHERE NOT resolved")
    postgres.log(*numbered("old", 10))
    reader = follow(postgres, table="unresolved")
    reader.poll()
    for resolved in ("true", "id > 3", "false"):
        postgres.execute(f"UPDATE errors SET resolved = {resolved}")
        assert reader.poll() == []


def test_nor_a_rewrite_that_a_poll_had_to_wait_for(postgres, follow):
    postgres.create_errors()
    postgres.log("old")
    reader = follow(postgres)
    reader.poll()
    with postgres.begin() as migration:
        migration.execute("ALTER TABLE errors ADD noise float DEFAULT random()")
        poll = threading.Thread(target=reader.poll)
        poll.start()
        until(lambda: postgres.column("SELECT 1 FROM pg_locks WHERE NOT granted"))
    poll.join()
    assert reader.poll() == []


def test_after_restoring_an_older_backup_no_new_row_is_missed(postgres, follow):
    postgres.create_errors()
    postgres.log(*numbered("old", 100))
    reader = follow(postgres)
    reader.poll()
    postgres.execute(
        "CREATE TABLE backup AS SELECT * FROM errors WHERE id <= 90; DROP TABLE errors"
    )
    postgres.create_errors()
    postgres.execute("INSERT INTO errors SELECT * FROM backup; SELECT setval('errors_id_seq', 90)")
    postgres.log(*numbered("new", 20))
    assert sorted(reader.poll()) == sorted(numbered("new", 20))


@pytest.mark.parametrize("clock", ["created_at", "noise"])
def test_sqlite_reusing_the_keys_of_deleted_rows_loses_none(sqlite, follow, clock):
    sqlite.execute(f"CREATE TABLE errors (id INTEGER PRIMARY KEY, {clock} INT, message TEXT)")
    reader, chance, serial = follow(sqlite), random.Random(1), iter(range(10**6))
    for second in range(1_800_000_000, 1_800_000_300):
        newest = f"SELECT id FROM errors ORDER BY id DESC LIMIT {chance.choice([0, 0, 1, 5, 40])}"
        sqlite.execute(f"DELETE FROM errors WHERE id IN ({newest})")
        written = [f"row {next(serial)}" for _ in range(chance.choice([0, 1, 3, 50]))]
        sqlite.insert("errors", f"{clock}, message", [(second, text) for text in written])
        assert sorted(reader.poll()) == sorted(written)


def test_only_another_table_or_key_starts_a_watch_anew(app, reader):
    reader.configure(table="ERRORS", where="id > 0", message="lower(message)", late_window="1h")
    assert reader.poll() == []
    app.execute("CREATE TABLE copy AS SELECT * FROM errors")
    reader.configure(table="copy")
    assert len(reader.poll()) == 100
