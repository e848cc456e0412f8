"""A watch that is renamed, and recipients that come and go."""

import pytest

from tests.support.cleaning import add_logs, clean, create_logs, left


@pytest.fixture
def db(sqlite, site):
    sqlite.create_errors()
    site.watch(sqlite)
    return sqlite


def events(smtp):
    found = {}
    for mail in smtp.mails:
        found[mail.to] = found.get(mail.to, 0) + mail.events
    return found


def rename(site, old, new):
    site.set(new, **site.sections[old])
    site.remove(old)


@pytest.mark.parametrize("start", ["beginning", "now"])
def test_a_renamed_watch_goes_on_from_its_position(app, site, smtp, start):
    app.create_errors()
    site.watch(app, start=start)
    site.once()
    app.log("before")
    site.once()
    app.log("meanwhile")
    rename(site, "watch.errors", "watch.shop")
    site.once()
    assert [(mail.events, "meanwhile" in mail.text) for mail in smtp.mails] == [(1, 0), (1, 1)]


def test_so_do_two_of_one_table(db, site, smtp):
    site.set("watch.errors", where="message LIKE 'a%'")
    site.set("watch.others", table="errors", where="message LIKE 'b%'")
    db.log("a one", "b one")
    site.once()
    db.log("a two", "b two")
    rename(site, "watch.others", "watch.b")
    rename(site, "watch.errors", "watch.a")
    site.once()
    assert smtp.events() == 4


@pytest.mark.parametrize("is_written", [False, True])
async def test_what_waited_goes_to_whoever_now_hears_the_source(db, site, smtp, bench, is_written):
    site.set("watch.other", table="errors", where="1 = 0")
    site.set("recipient.ops", limit="1/1h")
    site.set("recipient.all", to="all@example.com", limit="100/1h")
    site.set("recipient.sales", to="sales@example.com", sources="watch.other")
    site.set("recipient.dev", to="dev@example.com", sources="watch.other")
    await bench.turn()
    smtp.judge = lambda mail: "451 later" if is_written and "ops@" in mail.to else None
    for message in ("first", "second"):
        db.log(message)
        await bench.turn(60, failing="mail.ops*")
    site.remove("recipient.ops")
    site.set("recipient.dev", sources="watch.*")
    await bench.restart()
    for _ in range(3):
        await bench.turn(600)
    heard = events(smtp)
    assert heard.pop("all@example.com") == 2
    assert heard.pop("dev@example.com") + heard.pop("ops@example.com", 0) == 2
    assert not heard


async def test_or_to_the_next_who_does(db, site, smtp, bench):
    site.set("recipient.ops", limit="1/1h")
    for message in ("first", "second"):
        db.log(message)
        await bench.turn(60)
    site.remove("recipient.ops")
    await bench.restart()
    await bench.turn(60, failing="watch.*")
    site.set("recipient.team", to="team@example.com")
    await bench.restart()
    await bench.turn(60)
    assert events(smtp) == {"ops@example.com": 1, "team@example.com": 1}


async def test_also_to_one_who_has_only_now_asked_for_that_level(db, site, smtp, bench):
    site.set("recipient.ops", limit="1/1h")
    site.set("recipient.lead", to="lead@example.com", min_level="critical")
    for message in ("first", "second"):
        db.log(message)
        await bench.turn(60)
    site.remove("recipient.ops")
    site.set("recipient.lead", min_level="error")
    await bench.restart()
    await bench.turn(60)
    assert events(smtp) == {"ops@example.com": 1, "lead@example.com": 1}


def test_the_cleaner_waits_for_a_renamed_watch(sqlite, site):
    create_logs(sqlite, [90])
    site.watch(sqlite, table="logs", start="now")
    site.clean(sqlite)
    site.once()
    add_logs(sqlite, [90, 90, 1])
    rename(site, "watch.errors", "watch.shop")
    clean(site)
    assert left(sqlite)[-3:] == [2, 3, 4]
