"""Kinds that earlier rules have made go on under their ids, and hide no other kind."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from alertd.levels import Level
from alertd.mailer.kinds import counting, history
from alertd.mailer.kinds.origin import Form, Origin
from alertd.mailer.kinds.sightings import Sighting
from alertd.mailer.sources.selection import Selection
from alertd.model import Event, KindCount, Nature, Sample, SourceName
from alertd.state import counts, kinds, migrations, mutes, sqlite
from alertd.stored import to_json
from alertd.text.whole_texts import entries_in

NOW = 1_800_000_000
TRACE = """Traceback (most recent call last):
  File "/srv/shop/cart/views.py", line 12, in cart
    total / count
ZeroDivisionError: division by zero"""
NODE = "TypeError: sack.weigh is not a function\n    at grind (/srv/mill/stones.js:4:9)"
HANDLER = "TypeError: sack.weigh is not a function\n    at /srv/mill/routes.js:12:7"
JAVA = "java.lang.IllegalStateException: not saved\n\tat com.mill.Store.save(Store.java:18)"
CAUSE = "\nCaused by: java.sql.SQLTimeoutException\n\tat com.mill.Store.save(Store.java:16)"
POSTGRESQL = "2026-01-02 10:00:02.120 UTC [41] shop@shop"


@pytest.fixture
def tx():
    with sqlite.in_memory() as tx:
        yield tx


def store(tx, id_, message, source="file.shop", level="error", fields=(), **more):
    """Stores a kind as the migration leaves it, mailed once an hour ago."""
    sample, then = Sample(message, fields), NOW - 3600
    title = message.splitlines()[0]
    kind = KindCount(id_, SourceName(source), "here", title, Level.ERROR, 1, level=level)
    kind = replace(kind, sample=sample, **more)
    kinds.keep(tx, kinds.History(kind, then, then, {}))
    counts.put(tx, "ops", [(kind, then)])
    counts.take(tx, "ops", [id_], [id_], (), then)
    tx.execute("UPDATE kind SET likeness = '' WHERE kind = ?", id_)


def seen(event, source="file.shop", **origin):
    [sighting] = counting.count(Origin(SourceName(source), "here", **origin), [event], NOW)
    return sighting


def counted(event):
    return seen(event).kind


def note(tx, event):
    return history.note(tx, [seen(event)], NOW)[0].kind


def is_new(tx, event):
    return history.note(tx, [seen(event)], NOW)[0].is_first


def error(message, logger=None, level="error"):
    return Event(message, level=level, codes=(("logger", logger),) if logger else ())


def logged(text):
    """The event of one entry of a log."""
    [entry] = entries_in(text)
    return Event(entry.message, level=str(entry.level), codes=entry.codes, entry=entry.text)


@pytest.mark.parametrize(
    ("message", "level", "event"),
    [
        (
            "billing.export Export 77 timed out",
            "error",
            error("Export 9 timed out", "billing.export"),
        ),
        ("[billing] Export 77 timed out", "error", error("Export 9 timed out", "billing")),
        ("2026-01-01 10:00:02 ERROR [shop] Cart 7 is gone", "", error("Cart 8 is gone", "shop")),
        (
            "2026-01-01 10:00:02 shop.cart ERROR Cart is gone",
            "",
            error("Cart is gone", "shop.cart"),
        ),
        (
            "web/repo.go:137:serve() [E] no such branch",
            "",
            logged("2026/01/02 10:00:02 web/repo.go:140:serve() [E] no such branch"),
        ),
        (
            "shop@shop FEHLER:  Division durch Null",
            "",
            logged(
                f"{POSTGRESQL} FEHLER:  Division durch Null\n{POSTGRESQL} ANWEISUNG:  select 2/0"
            ),
        ),
        (
            '"mill",41,"[local]",ERROR,42P01,"relation ""sacks"" does not exist",,"psql"',
            "",
            error('relation "sacks" does not exist')._replace(
                entry='"mill",52,"[local]",ERROR,42P01,"relation ""sacks"" does not exist",,"psql"'
            ),
        ),
        ("No build was found", "error", error("Error: No build was found", level=None)),
        ("    at grind (/srv/mill/stones.js:4:9)", "", error(NODE)),
        (f"{TRACE}\n./start: line 3: cd: gone: No such file or directory", "", error(TRACE)),
        (
            f"Cart failed\n{TRACE}",
            "error",
            error("Cart failed")._replace(entry=f"Cart failed\n{TRACE}"),
        ),
        ("ZeroDivisionError: division by zero", "", error(TRACE)),
        (TRACE, "", error(TRACE)),
        (TRACE, "warning", error(TRACE)),
        (
            'Payment failed {"gateway":"main"}',
            "error",
            logged('[2026-01-02 10:00:02] shop.ERROR: Payment failed {"gateway":"main"} []'),
        ),
        ("Import stopped", "error", error("Import stopped\nsee the report")),
        ("Rejected: passcode *** (form 3)", "error", error("Rejected: passcode is weak (form 4)")),
        (
            "NoMethodError (undefined method `city' for nil):",
            "error",
            error("NoMethodError (undefined method `city' for nil):\napp/models/a.rb:8:in `to'"),
        ),
    ],
)
def test_a_kind_that_is_read_differently_keeps_its_id(tx, message, level, event):
    store(tx, "old", message, level=level)
    assert [note(tx, event).id for _ in range(2)] == ["old", "old"]
    assert [(line.id, line.total) for line in kinds.all_rows(tx)] == [("old", 3)]


@pytest.mark.parametrize(
    ("message", "level", "event"),
    [
        ("billing.export Export 77 timed out", "error", error("Export 9 timed out", "billing")),
        ("Nightly export timed out", "error", error("export timed out", "billing")),
        ("2026-01-01 10:00:02 shop.cart ERROR Cart is gone", "", error("Cart is gone", "billing")),
        ("Backup failed: disk is full", "", error("disk is full")),
        ("Cart is gone", "warning", error("Cart is gone")),
        ("request failed", "error", error(f"request failed\n{TRACE}")),
        ("Import stopped\nthe disk is full", "error", error("Import stopped\nthe feed is empty")),
        (TRACE, "error", error(TRACE.replace("in cart", "in checkout"))),
        (f"request failed\n{TRACE}", "error", error("request failed")),
        ("[billing] Export timed out", "error", error("Export timed out", "billing.export")),
        ("Cannot go from paid to open", "error", error("Cannot go from open to paid")),
        ("Sign-up is not allowed", "error", error("Sign-up is allowed")),
        ("Sign-up is allowed", "error", error("Sign-up is not allowed")),
        ("Feed answered with status 502", "error", error("Feed answered with status 404")),
        ("--- ***** ---", "", error("Cart is gone")),
        ("    at sift (/srv/mill/stones.js:4:9)", "", error(NODE)),
        (NODE, "error", error(NODE.replace("TypeError", "RangeError"))),
        (HANDLER, "error", error(HANDLER.replace(":12:7", ":31:5"))),
        (HANDLER, "error", error("Sack 12 of 7\n" + HANDLER.replace(":12:7", ":31:5"))),
        (f"{JAVA}{CAUSE}", "error", error(JAVA + CAUSE.replace("SQLTimeout", "SQLSyntaxError"))),
        (f"{JAVA}{CAUSE}", "error", error(JAVA)),
    ],
)
def test_another_kind_does_not_get_it(tx, message, level, event):
    store(tx, "old", message, level=level)
    assert is_new(tx, event)


def test_a_source_hands_over_its_entry_which_is_compared_and_not_stored(tx, site):
    site.set("file.shop", path=str(site.directory / "shop.log"))
    store(tx, "old", 'Login failed {"password":"***"}')
    entries = entries_in(
        '[2026-01-02 10:00:02] shop.ERROR: Login failed {"password":"Tr0ub4dor"} []'
    )
    [event] = Selection(site.config(), SourceName("file.shop"), Level.ERROR).events(entries)
    kind = note(tx, event)
    assert kind.id == "old"
    assert "Tr0ub4dor" in seen(event).written
    assert "Tr0ub4dor" not in repr(seen(event)) + repr(tx.execute("SELECT * FROM kind"))


def test_an_id_that_still_holds_is_taken_back_from_a_kind_that_was_only_like_it(tx):
    own, other = error("Import stopped"), error("Import stopped\nthe disk is full")
    store(tx, id_ := counted(own).id, own.message)
    assert [note(tx, event).id for event in (other, own)] == [id_, id_]
    assert is_new(tx, other)


@pytest.mark.parametrize("decision", ["ignore", "mute", "resolve"])
def test_several_kinds_that_are_now_one_go_on_as_the_one_that_was_decided_on(tx, decision):
    event = error("Cart is gone")
    store(tx, counted(event).id, "Cart is gone")
    store(tx, "decided", "2026-01-01 10:00:02 ERROR Cart is gone")
    store(tx, "third", "[2026-01-01T10:00:02Z] error: Cart is gone")
    if decision == "ignore":
        mutes.ignore(tx, "decided")
    elif decision == "mute":
        mutes.mute(tx, "decided", NOW + 60, NOW)
    else:
        kinds.resolve(tx, ["decided"], NOW - 60)
    first, second = note(tx, event), note(tx, event)
    assert (first.id, second.id) == ("decided", "decided")
    assert first.is_regression == (decision == "resolve")
    assert [(line.id, line.total) for line in kinds.all_rows(tx)] == [("decided", 5)]
    assert tx.execute("SELECT kind, mailed_at FROM tally") == [("decided", NOW - 3600)]


def test_kinds_whose_samples_do_not_show_them_to_be_one_are_not_merged(tx):
    event = error("Cart is gone")
    store(tx, id_ := counted(event).id, "Cart is gone")
    store(tx, "other", "Cart is gone", fields=(("logger", "shop"),))
    mutes.ignore(tx, "other")
    assert note(tx, event).id == id_


def test_a_failed_unit_keeps_its_id_which_its_neighbour_does_not_get(tx):
    def death(unit):
        title = f"{unit} exited with status 1"
        event = Event(title, level="error", context=(("unit", unit),), group=(title,))
        return seen(event, "journal.all", form=Form.CRASH)

    title = "php8.2-fpm.service exited with status 1: No pool is defined"
    store(tx, "old", title, "journal.all", is_urgent=True)
    again = death("php8.2-fpm.service")
    over = replace(again.kind, id=f"{again.kind.id}/cleared", nature=Nature.CLEARED)
    noted = history.note(tx, [death("php7.4-fpm.service"), again, Sighting(over)], NOW)
    assert noted[0].is_first
    assert [each.kind.id for each in noted[1:]] == ["old", "old/cleared"]


def test_an_id_that_format_8_had_taken_over_is_kept():
    event, steps = error("Cart is gone"), migrations.steps()
    old = replace(counted(error("Words of long ago")), id="old")
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("".join(steps[:8]))
        connection.execute(
            "INSERT INTO kind (kind, source, last_seen, record, stands_for) VALUES (?,?,?,?,?)",
            ("old", old.source, NOW, to_json(kinds.History(old, NOW, NOW, {})), counted(event).id),
        )
        connection.executescript("".join(steps[8:]))
        assert note(sqlite._Transaction(connection), event).id == "old"
