import sqlite3
from contextlib import closing
from dataclasses import fields, is_dataclass
from typing import Annotated, get_args, get_origin

import pytest

from alertd.conditions import OpenCondition
from alertd.errors import Refusal
from alertd.levels import Level
from alertd.mailer.delivery.waiting import add
from alertd.mailer.kinds.overflow import MOST_KINDS
from alertd.mailer.sources.journal.batches import JournalPosition
from alertd.mailer.sources.journal.failing import Failing
from alertd.mailer.sources.queries import QueryPosition
from alertd.mailer.sources.schedules.source import SchedulesPosition
from alertd.model import Budget, KindCount, Mail, Nature, SourceName
from alertd.state import counts, migrations, sources, stores
from alertd.state.cleanings import Cleaning
from alertd.state.kinds import History
from alertd.state.store import StateError
from alertd.tables.position import Position


@pytest.fixture
def store(site, either_store):
    site.state.mkdir()
    with closing(stores.of(site.config())) as store:
        yield store


def kinds(names, count=1, since=0):
    return [
        (KindCount(str(name), SourceName("watch.a"), "a", "", Level.ERROR, count), since)
        for name in names
    ]


async def test_an_operation_that_fails_leaves_nothing(store):
    def operation(tx):
        sources.advance(tx, "watch.a", "{}")
        raise KeyError

    with pytest.raises(KeyError):
        await store.write("job", operation)
    assert await store.read(lambda tx: sources.position(tx, "watch.a")) is None


async def test_a_migration_runs_once_and_whole_or_not_at_all(store, site, monkeypatch):
    await store.write("job", lambda tx: sources.advance(tx, "watch.a", "kept"))
    steps, more = migrations.steps(), "CREATE TABLE more (a int);\n"

    async def reopened(scripts):
        monkeypatch.setattr(migrations, "steps", lambda: scripts)
        with closing(stores.of(site.config())) as again:
            return await again.read(lambda tx: sources.position(tx, "watch.a"))

    with pytest.raises((sqlite3.OperationalError, StateError), match="nonsense"):
        await reopened([*steps, f"{more}nonsense;"])
    assert [await reopened([*steps, more]) for _ in range(2)] == ["kept", "kept"]
    with pytest.raises(Refusal, match="newer alertd"):
        await reopened(steps)


def test_state_of_a_newer_version_is_refused_untouched(site):
    site.once()
    path = site.state / "state.db"
    with closing(sqlite3.connect(path)) as state:
        state.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    assert "newer alertd" in site.once(expect=78).stderr
    assert "newer alertd" in site.run("check", expect=1).stdout
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "damage", [lambda _: b"scribble" * 1024, lambda _: b"", lambda old: old[:5000]]
)
def test_a_damaged_state_is_not_replaced(site, damage):
    site.once()
    path = site.state / "state.db"
    with closing(sqlite3.connect(path)) as state:
        state.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert "from a backup" in site.once(expect=1).stderr
    assert path.read_bytes() == damaged
    path.rename(site.directory / "away")
    site.once()


def test_the_state_is_private(site):
    site.once()
    assert {path.stat().st_mode & 0o077 for path in [site.state, *site.state.iterdir()]} == {0}


async def test_kinds_past_the_limit_are_counted_in_an_overflow(store):
    for start in range(0, 3000, 500):
        batch = kinds(range(start, start + 500), count=2)
        await store.write("job", lambda tx, batch=batch: add(tx, "a", batch))
    waiting = await store.read(lambda tx: counts.waiting(tx, "a"))
    assert len(waiting) == MOST_KINDS + 1
    assert sum(each.total for each in waiting) == 6000
    assert [each.total for each in waiting if each.nature is Nature.OVERFLOW] == [4000]


async def test_pruning_forgets_old_kinds_but_never_a_count(store):
    def story(tx):
        add(tx, "a", kinds(["mailed", "recurs"]))
        counts.take(tx, "a", ["mailed", "recurs"], ["mailed", "recurs"], (), 0)
        add(tx, "a", kinds(["recurs", "unmailed"]))
        counts.take(tx, "a", [], [], (), 10**9)
        return tx.execute("SELECT kind, count FROM tally ORDER BY 1")

    assert await store.write("job", story) == [("recurs", 1), ("unmailed", 1)]


def test_every_stored_field_says_its_stored_name():
    """Or else renaming it in the code would lose it from the state."""
    stored = [Mail, Budget, History, Cleaning, OpenCondition]
    stored += [Position, QueryPosition, JournalPosition, SchedulesPosition]
    seen = set()
    while stored:
        sort = stored.pop()
        stored += get_args(sort)
        if is_dataclass(sort) and sort not in seen:
            seen.add(sort)
            for field in fields(sort):
                assert get_origin(field.type) is Annotated, f"{sort.__name__}.{field.name}"
                stored.append(get_args(field.type)[0])
    assert {KindCount, Failing} < seen
