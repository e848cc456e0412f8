"""How much the audit asks of a server, in statements. Times are for `benchmarks/auditing.py`."""

import pytest

from alertd.tables.marks import ORDINALS_START, mark_of
from alertd.tables.poll import Poll
from alertd.tables.statements import Statements


@pytest.fixture
def statements(monkeypatch):
    """A list with an entry for each statement about the table's rows."""
    made, transaction = [], Statements._transaction

    def counting(self):
        made.append(self)
        return transaction(self)

    monkeypatch.setattr(Statements, "_transaction", counting)
    return made


def fill(postgres, rows):
    postgres.execute(f"""
        CREATE TABLE errors AS SELECT n::bigint AS id,
            timestamptz '2026-06-01' + n * interval '1s' AS at, 'old' AS message
        FROM generate_series(1, {rows}) n
    """)


@pytest.mark.parametrize("table", ["errors", "shown"])
def test_starting_now_without_an_index_takes_one_pass_and_then_rests(
    postgres, follow, statements, monkeypatch, table
):
    monkeypatch.setattr("alertd.tables.poll._SLOW_END", 0)
    monkeypatch.setattr("alertd.tables.poll._SHARE", 1e-4)
    fill(postgres, 150_000)
    postgres.execute("CREATE VIEW shown AS SELECT at, message FROM errors")
    reader = follow(postgres, table=table, start="now")
    assert reader.poll() == []
    assert len(statements) <= 15
    assert reader.position.rested_at > reader.now
    postgres.execute("INSERT INTO errors VALUES (0, '2026-06-01 12:00:00', 'late')")
    monkeypatch.undo()
    assert reader.poll(86400) == ["late"]


def test_or_one_for_each_part_that_fits_into_memory(app, follow):
    app.execute("CREATE TABLE errors (at int, message text)")
    rows = [(1_780_000_000 + n * 7919 % 9000, f"old {n % 4}") for n in range(30_000)]
    app.insert("errors", "at, message", [*rows, *((at, f"row {at}") for at, _ in rows[:5000])])
    reader = follow(app, start="now")
    reader._follower._sizes.ahead = 10_500
    assert reader.poll() == []
    app.insert("errors", "at, message", [rows[0], (None, "undated")])
    assert sorted(reader.poll()) == ["old 0", "undated"]


@pytest.mark.parametrize("purged", ["id <= 100000", "id % 2 = 0"])
def test_a_purge_is_taken_in_without_searching_for_it_again_and_again(
    postgres, follow, monkeypatch, purged
):
    fill(postgres, 200_000)
    postgres.execute(
        "DELETE FROM errors WHERE id = 150001; ALTER TABLE errors ADD PRIMARY KEY (id)"
    )
    reader = follow(postgres, start="now")
    reader.poll()
    postgres.execute(f"DELETE FROM errors WHERE {purged}")
    postgres.execute("INSERT INTO errors VALUES (150001, now(), 'late')")
    searches, narrow = [], Poll._narrow
    monkeypatch.setattr(Poll, "_narrow", lambda *given: searches.append(given[1]) or narrow(*given))
    assert reader.poll() == ["late"]
    assert len([low for low in searches if ORDINALS_START <= low < mark_of(100_000)]) == 1
