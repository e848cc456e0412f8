import pytest

from tests.soak import sqlite_file
from tests.soak.oracle import verdicts
from tests.soak.soak import soak


@pytest.mark.parametrize("shared", [False, True])
def test_every_promise_holds_under_faults(shared):
    evidence, _ = soak(40, shared=shared)
    assert verdicts(evidence) == {}
    assert evidence.committed.keys() - evidence.surviving


@pytest.mark.parametrize(("sabotage", "promise"), [("audit", 1), ("cap", 2)])
def test_the_oracle_catches_a_deliberate_fault(sabotage, promise):
    evidence, _ = soak(0, shared=False, sabotage=sabotage)
    assert promise in verdicts(evidence)


def test_a_sqlite_file_stays_whole(site):
    assert sqlite_file.soak(site, rounds=6)
