"""What was open in a state of format 8 goes on: lines of the journal, failures and outages."""

import json
import sqlite3
from contextlib import closing

import pytest

from alertd.mailer.kinds.grouping import kind_id
from alertd.state import migrations
from tests.support.journal import FakeHost

UNIT = "alertd-queue@1.service"
BEGUN = 'Traceback (most recent call last):\n  File "/srv/shop.py", line 1, in pay'
REST = ['  File "/srv/shop.py", line 2, in charge', "KeyError: 'card'"]


@pytest.fixture
def format_8(site):
    site.state.mkdir()
    with closing(sqlite3.connect(site.state / "state.db", isolation_level=None)) as state:
        state.executescript("".join(migrations.steps()[:8]) + "PRAGMA user_version = 8")
        state.execute("INSERT INTO address (address, budget) VALUES ('ops@example.com', '{}')")
        yield state


@pytest.fixture
def host(site, bench, monkeypatch):
    host = FakeHost(site.directory / "journal", bench.clock)
    host.stand_in(monkeypatch)
    site.set("process.queue", command="true", user="nobody")
    site.set("recipient.ops", sources="process.*")
    return host


def store_position(state, **position):
    sql = "INSERT INTO source (name, position, hold_until) VALUES ('journal', ?, 0)"
    state.execute(sql, [json.dumps({"since": 0, **position})])


async def test_held_and_unfinished_entries_are_counted_once(format_8, host, bench, smtp):
    def block(text, priority, source="process.queue"):
        times = {"time": bench.clock(), "updated": bench.clock()}
        return {"source": source, "unit": UNIT, "priority": priority, **times, "text": text}

    stream = host.start(UNIT, *REST)
    store_position(
        format_8,
        open_blocks={
            f"process.queue {stream}": block(BEGUN, 3),
            "process.queue out": block("Served a page", 6),
        },
        held=[block("No rates\nfor today", 3), block("Its source is gone", 3, "process.old")],
    )
    await bench.turn(10)
    await bench.restart()
    await bench.turn(7200)
    assert sorted((mail.subject, mail.events) for mail in smtp.mails) == [
        ("[queue] KeyError: 'card' in charge (shop.py:2)", 1),
        ("[queue] No rates", 1),
    ]
    assert "in pay" in "".join(mail.text for mail in smtp.mails)


async def test_a_failing_worker_is_cleared_in_its_thread(format_8, host, bench, smtp):
    now, cause = bench.clock(), "queue exited with status 1 "
    failing = {
        "last": [UNIT, now - 2, now - 1, cause, "queue exited with status 1", ""],
        "since": now - 600,
        "is_lasting": True,
        "is_told": True,
        "count": 200,
        "causes": [cause],
        "units": [UNIT],
        "told_at": now - 600,
    }
    store_position(format_8, failing={"queue": failing})
    thread = ("ops@example.com", kind_id("process.queue", cause), "<first@example.com>", "", now)
    format_8.execute("INSERT INTO thread VALUES (?, ?, ?, ?, ?)", thread)
    host.start(UNIT)
    host.end(UNIT, 1, restarts=True)
    await bench.turn(2)
    host.start(UNIT)
    await bench.turn(60)
    [mail] = smtp.mails
    assert mail.subject == "[queue] Cleared: queue works again"
    assert mail.message["In-Reply-To"] == "<first@example.com>"
    assert "with 201 failures" in mail.text


@pytest.mark.parametrize("lasts", [True, False])
async def test_an_outage_is_not_told_again_and_its_end_is(
    format_8, site, sqlite, bench, smtp, lasts
):
    site.watch(sqlite)
    outage = ("watch.errors", "watch.errors", bench.clock() - 600, bench.clock() - 500)
    format_8.execute("INSERT INTO trouble VALUES (?, ?, ?, ?)", outage)
    sqlite.execute("CREATE TABLE other (id integer)")
    if lasts:
        await bench.turn(3600, failing="watch.errors")
    sqlite.create_errors()
    await bench.turn(60)
    assert smtp.subjects() == ["[alertd] Reading watch.errors again"]
