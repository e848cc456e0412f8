"""Nothing important goes unnamed, and nothing urgent waits behind trifles."""

import asyncio
import re
import subprocess
from dataclasses import replace

import pytest

from alertd.display import clip_middle
from alertd.mailer.kinds import counting
from alertd.mailer.kinds.origin import Origin
from alertd.model import Event, Sample, SourceName
from alertd.state import counts, kinds, mutes
from tests.mailer.test_grouping import view

HOUR = 3600


def word(number):
    return "".join(chr(ord("g") + int(digit)) for digit in f"{number:04}")


def unlike(count):
    return [f"{word(n)} and {word(n + 1)} went wrong" for n in range(count)]


@pytest.fixture
def db(site, sqlite):
    sqlite.create_errors()
    site.watch(sqlite)
    return sqlite


@pytest.mark.parametrize("others", [200, 1500])
async def test_a_frequent_kind_leads_among_many_rare_ones(db, bench, smtp, others):
    db.log(*unlike(others), *["checkout is down"] * 500)
    await bench.turn()
    [mail] = smtp.mails
    assert mail.subject.endswith(f"{others + 500:,} events: checkout is down")
    assert f"{word(0)} and" in mail.text


async def test_what_was_only_counted_is_named_later_and_counted_once(db, bench, smtp):
    db.log(*unlike(400))
    for _ in range(9):
        await bench.turn(720)
    assert all(any(text in mail.text for mail in smtp.mails) for text in unlike(400))
    assert [mail.events for mail in smtp.mails] == [400, 0, 0]
    assert smtp.mails[1].subject.startswith("[errors] Counted earlier: ")


async def test_look_alikes_are_folded(db, bench, smtp):
    db.log(*(f"Import {n} of {word(n)} has failed" for n in range(300)), *unlike(30))
    await bench.turn()
    await bench.turn(HOUR)
    [mail] = smtp.mails
    assert "And 299 like it, with: 1 gggh, 2 gggi," in mail.text
    assert all(text in mail.text for text in unlike(30))
    assert mail.subject.startswith("[errors] 330 kinds, 330 events")
    assert mail.text.startswith("330 events of 330 kinds")


async def test_alarms_crowd_out_neither_a_critical_error_nor_a_quiet_source(site, db, bench, smtp):
    db.create_errors(name="quiet")
    db.create_errors(name="jobs")
    site.set("watch.quiet", table="quiet")
    site.set("query.stuck", sql="SELECT message FROM jobs", key="message")
    db.log(*unlike(300), table="jobs")
    db.insert("errors", "level, message", [("critical", "Ledger is off")])
    db.insert("quiet", "level, message", [("warning", "Small thing")])
    await bench.turn()
    assert smtp.mails[0].subject.endswith("302 events: Ledger is off")
    assert "Small thing" in smtp.mails[0].text


async def test_an_all_clear_names_its_key(site, db, bench, smtp):
    site.set("watch.errors", enabled=False)
    site.set("query.stuck", sql="SELECT id, message FROM errors", key="message")
    db.log("export", "export")
    await bench.turn()
    db.execute("DELETE FROM errors")
    await bench.turn(60)
    assert smtp.subjects()[1] == "[stuck] Cleared: stuck: message = export, 2 rows"


async def test_urgent_news_does_not_queue_behind_trifles(db, bench, smtp):
    for text in unlike(6):
        db.log(text)
        await bench.turn(1)
    assert len(smtp.mails) == 4
    db.insert("errors", "level, message", [("critical", "Ledger is off")])
    await bench.turn(1)
    assert smtp.subjects()[4:] == ["[errors] 3 kinds, 3 events: Ledger is off"]


async def test_the_command_in_a_mail_works_as_printed(db, bench, smtp):
    db.log("Noise")
    await bench.turn()
    command = re.search("To mute it: (.*)", smtp.mails[0].text)[1]
    assert "Noise" in await asyncio.to_thread(
        subprocess.check_output, command, shell=True, text=True
    )


async def test_an_earlier_kind_is_known_though_its_sample_has_the_libraries_frames(db, bench, smtp):
    text = (
        'java.lang.NumberFormatException: For input string: "ten"\n'
        + "\tat java.base/java.lang.Integer.parseInt(Integer.java:668)\n" * 2
        + "\tat com.example.shop.Params.asInt(Params.java:4)"
    )

    def store_as_earlier(tx):
        origin, now = Origin(SourceName("watch.errors"), "table errors"), bench.clock()
        kind = counting.count(origin, [Event(text)], now)[0].kind
        kinds.keep(tx, kinds.History(replace(kind, id="old", sample=Sample(text)), now, now, {}))
        mutes.mute(tx, "old", now + HOUR, now)
        tx.execute("UPDATE kind SET likeness = ''")

    await bench.turn()
    await bench.store.write("config", store_as_earlier)
    db.log(text)
    await bench.turn(1)
    assert not smtp.mails
    await bench.turn(HOUR)
    assert smtp.events() == 1


async def test_a_kind_of_earlier_rules_keeps_its_mute_and_hides_no_other_bug(db, bench, smtp):
    library = '  File "/venv/site-packages/django/a.py", line 1, in step\n    go()\n' * 100
    known = view().replace("  File", f"{library}  File")

    def store_as_earlier(tx):
        origin, now = Origin(SourceName("watch.errors"), "table errors"), bench.clock()
        for name, text in {"known": known, "muted": 'No coupon "A" here'}.items():
            kind = counting.count(origin, [Event(text)], now)[0].kind
            kind = replace(kind, id=name, sample=Sample(clip_middle(text, 4000)))
            kinds.keep(tx, kinds.History(kind, now, now, {}))
            counts.put(tx, "ops@example.com", [(kind, now)])
            counts.take(tx, "ops@example.com", [name], [name], (), now)
        mutes.mute(tx, "muted", now + 9 * HOUR, now)
        tx.execute("UPDATE kind SET likeness = ''")  # as the migration does

    await bench.turn()
    await bench.store.write("config", store_as_earlier)
    for _ in range(2):
        db.log(view(source="other[0]"), known.replace("/cart/", "/hat/"), 'No coupon "B" here')
        await bench.turn(1)
    assert [(m.subject[:13], m.events) for m in smtp.mails] == [("[errors] Type", 1)]
    await bench.turn(HOUR)
    assert smtp.subjects()[1:] == [
        "[errors] 2 kinds again, 3 events: TypeError: no in cart (views.py:12)"
    ]
