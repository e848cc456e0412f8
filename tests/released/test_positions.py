"""Positions as 0.1.0 stored them for five rows, "old 0" to "old 4", on each database."""

import json
import sqlite3
from contextlib import closing

import pytest

from alertd.state import migrations
from alertd.upgrade.watches import position_of
from tests.databases.conftest import Reader

DAY = 1_780_272_000_000_000
CRC = [1345530056, 657725534, 3191687652, 3376052594, 1465838801]
HASHTEXT = [-1494431974, -1390934675, -1143855694, -1097024514, -315078336]
OLD = [f"old {number}" for number in range(5)]


@pytest.fixture
def go_on(app, site):
    site.watch(app)
    reader = Reader(site)

    def go_on(**stored):
        reader.poll()
        position = {"origin": reader.position.followed, **stored}
        reader.position, reader.chunks = position_of(json.dumps(position)), {}
        return reader

    yield go_on
    reader.close()


@pytest.mark.parametrize("has_date", [True, False])
def test_rows_of_one_time_are_told_apart(app, go_on, has_date):
    date = ", created_at date DEFAULT '2026-06-01'" * has_date
    app.execute(f"CREATE TABLE errors (id char(36) PRIMARY KEY, message text {date})")
    app.insert("errors", "id, message", [(text, text) for text in OLD])
    checksums = HASHTEXT if app.backend == "postgresql" else CRC
    reader = go_on(
        floor=[DAY - 600_000_000, -(2**32)] if has_date else [0, 0],
        seen=[[DAY if has_date else -1, checksum, 1] for checksum in checksums],
    )
    app.insert("errors", "id, message", [(text, text) for text in "abc"])
    assert sorted(reader.poll()) == list("abc")


@pytest.mark.parametrize("is_emptied", [True, False])
def test_keys_that_have_been_given_out_again_since(app, go_on, is_emptied):
    app.create_errors()
    app.log(*OLD)
    reader = go_on(cursor=5, witnesses=[[key, None, crc] for key, crc in enumerate(CRC, 1)])
    if is_emptied:
        app.empty()
    app.log("a", "b")
    assert sorted(reader.poll()) == ["a", "b"]


async def test_a_state_of_format_8_may_still_have_a_position_of_format_4(sqlite, site, bench, smtp):
    sqlite.create_errors()
    sqlite.log(*OLD, "new")
    site.watch(sqlite)
    origin = ["sqlite", site.config().database["app"].url.name, "`errors`", "key", "id"]
    site.state.mkdir()
    with closing(sqlite3.connect(site.state / "state.db", isolation_level=None)) as state:
        state.executescript("".join(migrations.steps()[:8]) + "PRAGMA user_version = 8")
        state.execute(
            "INSERT INTO source (name, position, hold_until) VALUES ('watch.errors', ?, 0)",
            [json.dumps({"origin": origin, "cursor": 5})],
        )
    await bench.turn(3600)
    assert [(mail.subject, mail.events) for mail in smtp.mails] == [("[errors] new", 1)]
