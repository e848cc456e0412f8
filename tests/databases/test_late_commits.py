import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertd.tables import gaps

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
    assert not gaps.holds(reader.position.gaps, 1)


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


def test_a_key_taken_outside_any_transaction_has_the_window(db, follow):
    reader = follow(db, late_window="10min")
    [key] = db.column("SELECT nextval('errors_id_seq')")
    db.log("quick")
    assert [reader.poll(), reader.poll(599)] == [["quick"], []]
    db.execute(f"INSERT INTO errors (id, message) VALUES ({key}, 'slow')")
    assert reader.poll(2) == ["slow"]


def test_a_rollback_is_forgotten_despite_an_unrelated_transaction(either, follow):
    either.execute("CREATE TABLE other (a int)")
    reader = follow(either)
    with either.begin() as unrelated:
        unrelated.execute("INSERT INTO other VALUES (1)")
        either.log("first")
        for statement in ("BEGIN", "INSERT INTO errors (message) VALUES ('never')", "ROLLBACK"):
            either.execute(statement)
        either.log("kept")
        assert reader.poll() == ["first", "kept"]
        assert gaps.holds(reader.position.gaps, 2)
        assert reader.poll(HOUR) == []
        assert not gaps.holds(reader.position.gaps, 2)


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
    assert reader.poll() == ["slow", "new"]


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
    assert len(reader.position.gaps) <= gaps.CROWDED + 8
    assert reader.abandoned == []


async def test_gaps_that_must_be_given_up_are_mailed(db, site, bench, smtp):
    site.watch(db)
    with db.begin() as slow:
        slow.execute("INSERT INTO errors (message) VALUES ('slow')")
        db.insert("errors", "id, message", [(n * 2, "x") for n in range(1, gaps.MOST + 50)])
        await bench.turn()
    assert "[alertd] Rows of watch.errors may be missed" in smtp.subjects()


@given(st.permutations(range(1, 25)), st.lists(st.integers(1, 6), min_size=24))
def test_gaps_are_exactly_the_keys_not_yet_seen(order, sizes):
    cursor, open_gaps, seen, order = 0, [], set(), list(order)
    for size in sizes:
        arrived, order = sorted(order[:size]), order[size:]
        seen.update(arrived)
        fresh = [key for key in arrived if key > cursor]
        open_gaps = gaps.fill(open_gaps, [key for key in arrived if key <= cursor], 0)
        open_gaps += gaps.between(cursor, fresh, 0)
        cursor = max([cursor, *fresh])
        missing = {key for key in range(30) if gaps.holds(open_gaps, key)}
        assert missing == set(range(1, cursor)) - seen
