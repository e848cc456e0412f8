"""Rows that commit after others with higher keys."""

import pytest

from alertd.stored import to_json

HOUR = 3600


@pytest.fixture
def db(postgres):
    postgres.create_errors()
    return postgres


@pytest.fixture
def either(served):
    served.create_errors()
    return served


def test_a_writer_is_waited_for_however_long_it_takes(either, follow):
    reader = follow(either)
    with either.begin() as slow:
        slow.execute("INSERT INTO errors (message) VALUES ('slow')")
        either.log("quick")
        assert [reader.poll(HOUR) for _ in range(4)] == [["quick"], [], [], []]
    assert reader.poll() == ["slow"]
    assert reader.poll() == []


@pytest.mark.parametrize("table", ["errors", "recent"])
def test_so_is_one_that_has_only_taken_its_key(db, follow, table):
    db.execute("CREATE VIEW recent AS SELECT * FROM errors")
    reader = follow(db, table=table)
    with db.begin() as slow:
        [key] = slow.execute("SELECT nextval('errors_id_seq')").fetchone()
        db.log("quick")
        assert [reader.poll(HOUR) for _ in range(4)] == [["quick"], [], [], []]
        slow.execute(f"INSERT INTO errors (id, message) VALUES ({key}, 'slow')")
    assert reader.poll() == ["slow"]


def test_and_one_that_is_prepared_while_it_is_waited_for(db, follow):
    reader = follow(db)
    with db.begin() as slow:
        slow.execute("INSERT INTO errors (message) VALUES ('slow')")
        db.log("quick")
        assert [reader.poll(HOUR) for _ in range(2)] == [["quick"], []]
        slow.execute(f"PREPARE TRANSACTION '{db.name}'")
    assert [reader.poll(HOUR) for _ in range(3)] == [[], [], []]
    db.execute(f"COMMIT PREPARED '{db.name}'")
    assert reader.poll() == ["slow"]


def test_and_one_that_writes_straight_into_a_partition(postgres, follow):
    postgres.execute("""
        CREATE TABLE errors (id int PRIMARY KEY, message text) PARTITION BY RANGE (id);
        CREATE TABLE part PARTITION OF errors DEFAULT
    """)
    reader = follow(postgres)
    with postgres.begin() as slow:
        slow.execute("INSERT INTO part VALUES (1, 'slow')")
        postgres.execute("INSERT INTO errors VALUES (2, 'quick')")
        assert [reader.poll(HOUR) for _ in range(4)] == [["quick"], [], [], []]
    assert reader.poll() == ["slow"]


def test_a_key_that_was_taken_days_ago(db, follow):
    reader = follow(db)
    [key] = db.column("SELECT nextval('errors_id_seq')")
    db.log("quick")
    assert [reader.poll(), reader.poll(100 * HOUR)] == [["quick"], []]
    db.execute(f"INSERT INTO errors (id, message) VALUES ({key}, 'slow')")
    assert reader.poll(2) == ["slow"]


def test_a_high_key_given_by_hand_does_not_hide_the_rows_after_it(db, follow):
    reader = follow(db)
    db.execute("INSERT INTO errors (id, message) VALUES (999999, 'by hand')")
    assert [reader.poll(HOUR) for _ in range(3)] == [["by hand"], [], []]
    with db.begin() as slow:
        slow.execute("INSERT INTO errors (message) VALUES ('slow')")
        db.log("quick")
        assert [reader.poll(HOUR) for _ in range(3)] == [["quick"], [], []]
    assert [reader.poll(HOUR) for _ in range(3)] == [["slow"], [], []]
    db.log("next")
    assert reader.poll() == ["next"]


def test_starting_now_skips_what_is_there_but_not_what_is_in_flight(either, follow):
    either.log("old")
    with either.begin() as slow:
        slow.execute("INSERT INTO errors (message) VALUES ('slow')")
        either.log("old")
        reader = follow(either, start="now")
        assert reader.poll() == []
    either.log("new")
    assert sorted(reader.poll()) == ["new", "slow"]


def test_a_late_commit_larger_than_a_batch_is_read_whole(db, follow):
    reader = follow(db)
    with db.begin() as slow:
        slow.execute("INSERT INTO errors (message) SELECT 'slow' FROM generate_series(1, 12000)")
        db.log("quick")
        assert [reader.poll(HOUR) for _ in range(2)] == [["quick"], []]
    assert sorted(row.key for row in reader.rows(HOUR)) == list(range(1, 12001))


def test_sparse_keys_do_not_grow_the_position(app, follow):
    app.create_errors()
    app.insert("errors", "id, message", [(2**40 + n * 1000, "x") for n in range(30_000)])
    reader = follow(app)
    assert len(reader.poll()) == 30_000
    assert reader.poll() == []
    assert len(to_json(reader.position)) < 1000
