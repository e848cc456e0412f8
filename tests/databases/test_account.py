from hypothesis import given
from hypothesis import strategies as st

from alertd.tables import account as accounts
from alertd.tables.account import Absence, Account, Chunk
from alertd.tables.marks import END, START, Digest, mark_of
from alertd.tables.statement_size import StatementSize

MARKS = st.builds(mark_of, st.none() | st.integers(-(2**63), 2**63 - 1), st.integers(0, 2**32 - 1))


def opened(stored):
    return Account((each for each, _ in stored.values()), lambda low: stored[low][1])


@given(st.lists(st.tuples(st.lists(MARKS, min_size=2, max_size=30), st.integers(0, 3)), max_size=8))
def test_it_holds_what_a_sorted_list_would_also_when_stored(steps):
    size, accounts.CHUNK = accounts.CHUNK, 4
    stored, model = {}, []
    try:
        for marks, twins in steps:
            low, *inner, high = sorted(marks)
            inner = sorted(mark for mark in inner + inner[:twins] if mark < high)
            account = opened(stored)
            account.replace(low, high, Chunk(inner), today=0)
            model = sorted([mark for mark in model if not low <= mark < high] + inner)
            changes = dict(account.changes())
            stored = {low: chunk for low, chunk in (stored | changes).items() if chunk}
            account = opened(stored)
            assert account.within(START, END).present == model
            assert account.digest(low, END) == Digest.of(sorted(m for m in model if m >= low))
    finally:
        accounts.CHUNK = size


def test_statements_do_not_dwindle_where_each_is_slow_whatever_its_size():
    pace = StatementSize(1000)
    for _ in range(100):
        pace.note(pace.rows, 0.025 + pace.rows * 1e-6)
    assert pace.rows >= 500


def test_absent_marks_keep_their_number_of_rows_when_stored():
    chunk = Chunk([mark_of(1)], {mark_of(1): Absence(20_000, 3), mark_of(2): Absence(20_001)})
    assert Chunk.unpack(chunk.pack()).counted() == {mark_of(1): 4, mark_of(2): 1}
    assert Absence.unpack(20_001) == Absence(20_001, 1)  # as it was stored without a number
