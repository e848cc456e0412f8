"""No event, however odd, stops the others, and none leaks."""

import asyncio
import json
import re
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alertd import model
from alertd.mailer import preview
from alertd.mailer.delivery import routing
from alertd.mailer.delivery.render import mime
from alertd.mailer.kinds import grouping, messages
from alertd.mailer.kinds.counting import count
from alertd.mailer.kinds.origin import Origin, Rows
from alertd.model import Event, SourceName
from alertd.stored import from_json, to_json
from tests.support.mail import Mail


def nested(name, depth, leaf='"deep"'):
    return f'{{"{name}":' * depth + leaf + "}" * depth


words = st.sampled_from(
    [*"message error err exception stack trace type code Properties a password".split(), "{a}"]
)
odd = st.sampled_from(["\ud800", "\0", "\x1b[2J", "=?utf-8?q?a?=", "{a}" * 900, "@a", "é" * 999])
leaves = st.none() | st.booleans() | st.integers() | st.floats() | words | odd | st.text(max_size=9)
documents = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4)
).map(json.dumps) | st.builds(nested, words, st.integers(1, 1500))
times = st.sampled_from(
    ["0003-01-01T00:00+23:59", "9997-12-31", "1880-01-01 00:00:00+00:53:28", "2026-10-02", 17e8]
)
cells = leaves | st.binary(max_size=9)
traces = st.tuples(st.tuples(st.just("trace"), cells))
rows = st.tuples(documents | cells, times | cells, cells, cells, documents | cells, traces)


@settings(max_examples=400)
@given(st.lists(rows.map(lambda row: Event(*row)), min_size=1, max_size=4))
def test_any_rows_go_the_whole_way_to_a_mail(site, rows):
    config = site.config()
    found = count(Origin(SourceName("watch.errors"), "errors", rows=Rows("id")), rows * 2, 0)
    by_kind = {}
    for each in (seen.kind for seen in found):
        by_kind[each.id] = by_kind[each.id].plus(each) if each.id in by_kind else each
    letter = from_json(model.Mail, to_json(preview.mail(list(by_kind.values()), config, 1e9)))
    mail = Mail(mime.compose(letter, routing.routes(config)[0], config))
    assert mail.events == 2 * len(rows)
    assert len(mail.raw) < mime.LARGEST_MAIL
    assert "not shown" not in mail.text


def test_rows_that_would_explode(sqlite, site, smtp):
    sqlite.execute("CREATE TABLE errors (id UUID PRIMARY KEY, at TEXT, message TEXT, context TEXT)")
    exception = f'{{"exception":{nested("err", 600)}}}'
    rows = [
        ("12345678", nested("error", 30), None),
        ("a", "Unhandled", exception),
        ("b", "{a}" * 2600, json.dumps({"a": "long value " * 700})),
        *((key, "plain", None) for key in ("12345679", "9fa3c2d1", "87654321")),
    ]
    rows = [(*row, f"2026-01-01 00:00:0{second}") for second, row in enumerate(rows)]
    sqlite.insert("errors", "id, message, context, at", rows)
    site.watch(sqlite)
    site.once()
    assert smtp.events() == 6
    assert {"[errors] deep", "[errors] Unhandled", "[errors] plain"} < set(smtp.subjects())


async def test_an_event_that_raises_is_shown_plainly(sqlite, site, bench, smtp, monkeypatch):
    def entry_of(text):
        raise MemoryError

    monkeypatch.setattr(messages, "entry_of", entry_of)
    sqlite.create_errors()
    sqlite.log('{"password": "hunter2"}', "fine")
    site.watch(sqlite)
    await bench.turn()
    assert sorted(smtp.subjects()) == ["[errors] fine", '[errors] {"password": "***"}']


async def test_a_pattern_that_never_ends_shows_nothing_of_that_event(sqlite, site, bench, smtp):
    sqlite.create_errors()
    sqlite.log("x" * 80 + "!", "fine")
    site.watch(sqlite, redact=r"^(x|xx)+$")
    await bench.turn()
    assert sorted(smtp.subjects()) == [
        "[errors] (not shown: a pattern in `redact` takes too long on this text)",
        "[errors] fine",
    ]


async def test_a_slow_batch_holds_up_no_other_source(sqlite, site, bench, smtp, monkeypatch):
    for table in ("errors", "slow"):
        sqlite.create_errors(name=table)
        sqlite.log(table, table=table)
    site.watch(sqlite)
    site.set("watch.slow", table="slow")
    entered, released = threading.Event(), threading.Event()

    def shape(message):
        if message == "slow":
            entered.set()
            assert released.wait(30)
        return message

    monkeypatch.setattr(grouping, "shape", shape)
    await bench.restart()
    slow = asyncio.create_task(bench.jobs.pop("watch.slow").run_once())
    await asyncio.to_thread(entered.wait)
    await bench.turn()
    assert (smtp.subjects(), slow.done()) == (["[errors] errors"], False)
    released.set()
    await slow


@pytest.mark.parametrize("key", ["id", "created_at"])
def test_memory_is_bounded_when_rows_suddenly_grow(app, site, smtp, key):
    app.create_errors("message text, trace text, details text")
    app.execute("CREATE INDEX by_time ON errors (created_at)")
    site.watch(app, key=key, group_by="1 + 0")
    site.set("recipient.ops", repeat_after="1s", limit="1000/hour")
    app.log(*["short"] * 30_000)
    app.insert("errors", "message, trace, details", [("word " * 1600,) * 3] * 2_500)
    daemon = site.start()
    smtp.await_events(32_500, timeout=90)
    [peak] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{daemon.process.pid}/status").read_text())
    assert int(peak) < 100 * 1024


def test_redact_reaches_every_field_of_every_source(sqlite, site, smtp):
    sqlite.execute("""CREATE TABLE errors (
        mail TEXT PRIMARY KEY, at TEXT, level TEXT, message TEXT, trace TEXT, host TEXT)""")
    for name in ("kim", "lee"):
        values = [f"{name}@private.org"] * 5
        sqlite.insert("errors", "mail, level, message, trace, host", [values])
    sqlite.execute("CREATE TABLE faults (session_id TEXT PRIMARY KEY, at TEXT, message TEXT)")
    sqlite.execute("INSERT INTO faults VALUES ('private', NULL, 'gone')")
    site.watch(sqlite)
    site.set("watch.faults", table="faults")
    site.set("query.mails", sql="SELECT mail FROM errors", key="mail")
    site.set("mailer", redact="emails")
    site.set("recipient.ops", limit="100/hour")
    site.once()
    assert smtp.events() == 5
    assert "session_id: ***" in "".join(mail.text for mail in smtp.mails)
    stored = b"".join(file.read_bytes() for file in site.state.glob("state.db*"))
    assert b"private" not in stored + b"".join(mail.raw for mail in smtp.mails)
