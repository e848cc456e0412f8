"""What reaches the inbox, and when."""

from dataclasses import replace

import pytest

from alertd.tables.follower import Follower

HOUR = 3600
OPS, DEV = "ops@example.com", "dev@example.com"


def everything(tx):
    return [tx.execute(f"SELECT * FROM {table}") for table in ("source", "tally", "kind", "thread")]


@pytest.fixture
def db(sqlite, site, either_store):
    sqlite.create_errors("level text, message text, queue text, email text, api_token text")
    site.watch(sqlite)
    return sqlite


async def test_a_repeat_is_counted_on_and_mailed_after_repeat_after(db, bench, smtp):
    db.log("Order 1 failed")
    await bench.turn()
    db.log("Order 2 failed", "Order 3 failed")
    await bench.turn(HOUR - 1)
    assert smtp.subjects() == ["[errors] Order 1 failed"]
    await bench.turn(1)
    assert smtp.subjects()[1:] == ["Re: [errors] Order 1 failed"]
    assert smtp.mails[1].message["In-Reply-To"] == smtp.mails[0].id
    assert "Again · 2 times" in smtp.mails[1].text
    assert "id: 2 to 3" in smtp.mails[1].text
    assert "- Order 2 failed" in smtp.mails[1].text


async def test_each_address_has_its_own_budget(db, site, bench, smtp):
    site.set("recipient.dev", to=[DEV], limit="2/hour")
    db.log("a", "b", "c")
    await bench.turn()
    assert [mail.events for mail in smtp.to(OPS)] == [1, 1, 1]
    assert [mail.events for mail in smtp.to(DEV)] == [3]


async def test_an_address_in_two_sections_gets_each_event_once_within_both_limits(
    db, site, bench, smtp
):
    site.set("recipient.boss", to="OPS@example.com", limit="2/hour")
    db.log("a", "b", "c")
    await bench.turn()
    assert [mail.events for mail in smtp.mails] == [3]


async def test_levels_filter_but_an_unknown_one_passes(db, site, bench, smtp):
    site.set("watch.errors", min_level="warning")
    site.set("recipient.dev", to=DEV, min_level="critical")
    levels = ["debug", "WARN", "error", "500", "3"]
    db.insert("errors", "level, message", [(level, "same") for level in levels])
    await bench.turn()
    assert (smtp.events(OPS), smtp.events(DEV)) == (4, 2)


async def test_a_source_that_no_one_wants_is_not_read_until_someone_does(db, site, bench, smtp):
    site.set("recipient.ops", enabled=False)
    db.log("kept")
    await bench.turn(failing="watch.errors")
    assert "no recipient" in bench.jobs["watch.errors"].outage
    site.set("recipient.ops", enabled=True)
    await bench.restart()
    await bench.turn()
    assert smtp.subjects() == ["[errors] kept"]


async def test_grouping_by_the_key_gives_a_mail_for_each_row(db, site, bench, smtp):
    site.set("watch.errors", group_by="id")
    db.log("same", "same")
    await bench.turn()
    assert smtp.subjects() == ["[errors] same"] * 2


@pytest.mark.parametrize(("columns", "shown"), [([], False), (["email"], True), ("*", True)])
async def test_private_data_stays_home(db, site, bench, smtp, columns, shown):
    site.set("watch.errors", columns=columns, redact=r"Dr \w+")
    row = ("Dr Zhivago gave password=hunter2", "billing", "ann@example.org", "opensesame")
    db.insert("errors", "message, queue, email, api_token", [row])
    await bench.turn()
    [mail] = smtp.mails
    assert "queue: billing" in mail.text
    assert ("email: ann@example.org" if shown else "Not shown: email, api_token") in mail.text
    stored = str(await bench.store.read(everything))
    assert "billing" in stored
    for secret in ["Zhivago", "hunter2", "opensesame"] + ["ann@example.org"] * (not shown):
        assert secret not in mail.text + mail.html + mail.subject + stored


async def test_rows_that_all_differ_are_counted_exactly_in_bounded_mail(db, bench, smtp):
    db.log(*("".join(chr(ord("g") + int(digit)) for digit in str(n)) for n in range(8000)))
    await bench.turn()
    [mail] = smtp.mails
    assert mail.events == 8000
    assert "Further events, past 1,000 different kinds" in mail.text


async def test_an_unreadable_database_is_one_notice_after_a_minute(db, site, bench, smtp):
    db.create_errors(name="others")
    site.set("watch.others", table="others")
    await bench.turn()
    away = db.path.rename(db.path.with_name("away"))
    for pause in (1, 59):
        await bench.turn(pause, failing="watch.*")
    assert smtp.mails == []
    await bench.restart()
    for pause in (1, 600, 600):
        await bench.turn(pause, failing="watch.*")
    assert smtp.subjects() == ["[alertd] Cannot read database.app"]
    assert "No such file" in smtp.mails[0].text

    away.rename(db.path)
    await bench.turn(60)
    await bench.turn(60)
    assert smtp.subjects()[1:] == ["[alertd] Reading database.app again"]
    assert smtp.events() == 0


async def test_a_broken_watch_is_told_to_its_own_recipients_daily(db, site, bench, smtp):
    site.set("watch.broken", table="missing")
    site.set("recipient.ops", min_level="emergency")
    site.set("recipient.dev", to=DEV, sources="watch.errors")
    for pause in (0, 60, 23 * HOUR, HOUR):
        await bench.turn(pause, failing="watch.broken")
    assert smtp.subjects(OPS) == ["[alertd] Cannot read watch.broken"] * 2
    assert smtp.subjects(DEV) == []


async def test_a_short_outage_is_not_mailed(db, bench, smtp):
    db.execute("ALTER TABLE errors RENAME TO away")
    await bench.turn(failing="watch.errors")
    db.execute("ALTER TABLE away RENAME TO errors")
    await bench.turn(30)
    db.execute("ALTER TABLE errors RENAME TO away")
    await bench.turn(60, failing="watch.errors")
    assert smtp.mails == []


async def test_while_smtp_is_down_events_merge_and_no_budget_is_lost(db, bench, smtp):
    smtp.stop()
    for letter in "abcdefghijklmnopqrst":
        db.log(letter)
        await bench.turn(HOUR, failing="mail.ops@example.com")
    smtp.start()
    await bench.turn(1)
    assert [mail.events for mail in smtp.mails] == [1, 19]


async def test_a_refused_address_costs_the_others_nothing_and_they_are_told(db, site, bench, smtp):
    site.set("recipient.ops", to=[DEV, OPS])
    smtp.address_replies[DEV] = "550 5.1.1 no such user"
    db.log("a")
    for _ in range(3):
        await bench.turn(60, failing="mail.dev@example.com")
    assert smtp.subjects(OPS) == [f"[alertd] Cannot mail {DEV}", "[errors] a"]
    assert "550 5.1.1 no such user" in smtp.mails[0].text

    smtp.address_replies.clear()
    await bench.turn(600)
    assert smtp.subjects(DEV) == ["[errors] a"]
    assert smtp.subjects(OPS)[2:] == [f"[alertd] Mailing {DEV} again"]


async def test_greylisting_is_not_worth_a_notice(db, site, bench, smtp):
    site.set("recipient.ops", to=[DEV, OPS])
    smtp.address_replies[DEV] = "450 greylisted"
    db.log("a")
    await bench.turn(failing="mail.dev@example.com")
    await bench.turn(300, failing="mail.dev@example.com")
    smtp.address_replies.clear()
    await bench.turn(60)
    assert smtp.subjects(OPS) == smtp.subjects(DEV) == ["[errors] a"]


async def test_correcting_a_misspelt_address_loses_nothing(db, site, bench, smtp):
    site.set("recipient.ops", to="opps@example.com")
    smtp.address_replies["opps@example.com"] = "550 no such user"
    db.log("a", "b")
    await bench.turn(failing="mail.opps@example.com")
    site.set("recipient.ops", to=OPS)
    await bench.restart()
    await bench.turn()
    assert sorted(smtp.subjects(OPS)) == ["[errors] a", "[errors] b"]


async def test_a_refused_sender_keeps_the_mail_for_the_mended_config(db, site, bench, smtp):
    smtp.sender_reply = "553 not your address"
    db.log("a")
    await bench.turn(failing="mail.ops@example.com")
    assert "refused the sender" in bench.jobs[f"mail.{OPS}"].outage
    smtp.sender_reply = None
    site.set("smtp", **{"from": "Größe, Inc. <me@example.com>"})
    await bench.restart()
    await bench.turn()
    [sender] = smtp.mails[0].message["From"].addresses
    assert (sender.display_name, sender.addr_spec) == ("Größe, Inc.", "me@example.com")


async def test_a_mail_refused_for_its_content_is_kept_and_the_next_says_so(db, site, bench, smtp):
    smtp.judge = lambda mail: "554 5.7.1 looks like spam" if "casino" in mail.text else None
    db.log("casino")
    await bench.turn()
    db.log("harmless")
    await bench.turn()
    assert smtp.subjects() == [
        f"[alertd] A mail to {OPS} about 1 event was refused",
        "[errors] harmless",
    ]
    assert "554 5.7.1 looks like spam" in smtp.mails[0].text
    [(letter, reply)] = await bench.store.read(
        lambda tx: tx.execute("SELECT letter, reply FROM mail")
    )
    assert "casino" in letter
    assert reply == "554 5.7.1 looks like spam"


async def test_a_reply_that_quotes_the_offence_does_not_block_all_mail(db, bench, smtp):
    smtp.judge = lambda mail: "554 banned word: casino" if "casino" in mail.text else None
    db.log("casino")
    await bench.turn()
    db.log("harmless")
    await bench.turn()
    assert smtp.subjects()[-1] == "[errors] harmless"


async def test_a_server_that_refuses_all_content_is_an_outage(db, bench, smtp):
    smtp.judge = lambda mail: "554 sender is not verified"
    for letter in "abcdef":
        db.log(letter)
        await bench.turn(60, failing="mail.ops@example.com")
    smtp.judge = lambda mail: None
    await bench.turn(600)
    assert "about 1 event was refused" in smtp.subjects()[0]
    assert "sender is not verified" in smtp.mails[0].text
    assert smtp.events() == 6


async def test_the_kinds_of_a_refused_digest_are_still_new(db, bench, smtp):
    smtp.judge = lambda mail: "554 spam" if "casino" in mail.text else None
    db.log("casino", "payments are down", *"abcdefg")
    await bench.turn()
    db.log("payments are down")
    await bench.turn()
    assert smtp.subjects()[-1] == "[errors] payments are down"


async def test_the_last_notice_is_the_one_that_holds(db, bench, smtp):
    smtp.stop()
    db.log("in flight")
    await bench.turn(failing="mail.ops@example.com")
    for old, new in [("errors", "away"), ("away", "errors"), ("errors", "away")]:
        db.execute(f"ALTER TABLE {old} RENAME TO {new}")
        await bench.turn(1, failing="*")
        await bench.turn(60, failing="*")
    smtp.start()
    await bench.turn(failing="watch.errors")
    assert smtp.subjects()[-1] == "[alertd] Cannot read watch.errors"


async def test_a_mail_that_was_put_off_costs_no_budget(db, bench, smtp):
    smtp.judge = lambda mail: "451 try again"
    db.log("a")
    for _ in range(10):
        await bench.turn(failing="mail.ops@example.com")
    smtp.judge = lambda mail: None
    await bench.turn()
    assert smtp.events() == 1


async def test_an_unconfirmed_mail_is_sent_again_as_it_was_and_within_the_budget(db, bench, smtp):
    smtp.judge = lambda mail: "drop"
    db.log("a")
    for _ in range(10):
        await bench.turn(failing="mail.ops@example.com")
    assert len(smtp.mails) == 5
    assert len({mail.raw for mail in smtp.mails}) == 1


async def test_one_slow_poll_does_not_put_off_the_next(db, bench, monkeypatch):
    read = Follower.read
    monkeypatch.setattr(Follower, "read", lambda *a, **k: replace(read(*a, **k), took=2.0))
    await bench.restart()
    assert not await bench.jobs["watch.errors"].step()
