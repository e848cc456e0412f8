"""Muting, the outbox, templates, and watching the watcher."""

import re
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.cleaning import create_logs

DAY = 86400


@pytest.fixture
def db(sqlite, site):
    sqlite.create_errors()
    site.watch(sqlite)
    return sqlite


async def test_a_kind_that_returns_after_a_quiet_week_is_back(db, bench, smtp):
    for pause in (0, 6 * DAY, 6 * DAY, 8 * DAY):
        db.log("Disk full")
        await bench.turn(pause)
    assert [s.replace("[errors] ", "") for s in smtp.subjects()] == [
        "Disk full",
        "Re: Disk full",
        "Re: Disk full",
        "Back: Disk full",
    ]
    assert "Back after 8d" in smtp.mails[-1].text
    assert smtp.mails[-1].message["References"] == smtp.mails[0].id


def test_the_command_in_a_mail_mutes_its_kind_until_unmute(db, site, smtp):
    site.set("recipient.ops", limit="2/2s")
    daemon = site.start()
    db.log("Order 1 failed")
    smtp.await_events(1)
    command = re.search("alertd.conf (mute (\\w+) .*)", smtp.mails[0].text)
    site.run(*command[1].split())
    db.log(*["Order 2 failed"] * 500, "other", "another")  # enough to go out, also in a digest
    smtp.await_events(3)
    [muted] = site.json("alerts", command[2])
    assert (muted["count"], sum(muted["trend"]), bool(muted["muted_until"])) == (501, 501, True)
    assert "(muted) Order 2 failed" in site.run("alerts").stdout
    assert "Also: Order 1 failed" in site.run("alerts", command[2]).stdout
    site.run("unmute", command[2])
    smtp.await_events(503)
    daemon.stop()


async def test_a_muted_source_is_reported_when_the_mute_ends(db, site, bench, smtp):
    db.log("known")
    bench.clock.now = time.time()
    await bench.turn()
    site.run("mute", "watch.errors", "--for", "20min")
    [bench.clock.now] = {kind["muted_until"] - 1 for kind in site.json("alerts")}
    db.log("known", "new")
    await bench.turn()
    assert smtp.events() == 1
    await bench.turn(1)
    assert smtp.events() == 3
    site.run("mute", "nonsense", expect=2)
    assert "minutes or months" in site.run("mute", "errors", "--for", "2m", expect=2).stderr


def test_the_outbox_shows_retries_and_drops(db, site, smtp):
    smtp.judge = lambda mail: "554 looks like spam" if "casino" in mail.text else None
    db.log("casino one", "casino two")
    site.once()
    one, two = site.json("outbox")
    assert (one["state"], one["reply"]) == ("refused", "554 looks like spam")
    smtp.judge, smtp.sender_reply = lambda mail: None, "451 not now"
    site.run("outbox", "retry", one["id"])
    site.run("outbox", "drop", two["message_id"])
    site.once(expect=1)
    assert re.search(r"waiting .*\n.*casino one .*\n.*451 not now", site.run("outbox").stdout)
    smtp.sender_reply = None
    site.once()
    assert (smtp.mails[-1].id, smtp.events(), site.json("outbox")) == (one["message_id"], 1, [])


def test_templates(db, site, smtp):
    (site.directory / "body.html").write_text("{% for k in kinds %}<p>{{ k.message }}{% endfor %}")
    site.set("recipient.ops", subject="{{ events }}\nBcc: {{ kind.title }}", template="body.html")
    site.run("check")
    db.log("<b>bold")
    site.once()
    [mail] = smtp.mails
    assert (mail.subject, mail.html.strip()) == ("1 Bcc: <b>bold", "<p>&lt;b&gt;bold")


@pytest.mark.parametrize(
    "template",
    [
        "{% if %}",
        "{{ nonsense }}",
        "{{ kind.__class__.__mro__ }}",
        "{% include 'x' %}",
        "{{ 'x' * 200000 }}",
    ],
)
def test_a_bad_one_fails_check_and_falls_back(db, site, smtp, template):
    (site.directory / "body.txt").write_text(template)
    site.set("recipient.ops", template="body.txt")
    assert "body.txt" in site.run("check", "--offline", expect=1).stdout
    db.log("It failed")
    assert "built-in template is used" in site.once().stderr
    assert "New · once" in smtp.mails[0].text


@pytest.mark.parametrize("broken", ["reading", "delivering"])
def test_the_heartbeat_stops_while_either_fails(db, site, smtp, web, broken):
    site.set("mailer", heartbeat_url=f"http://{web.host}/ping/key", heartbeat_interval="100ms")
    daemon = site.start()
    daemon.until(lambda: web.requests)
    if broken == "reading":
        db.execute("ALTER TABLE errors RENAME TO away")
    else:
        smtp.stop()
        db.log("stuck")
    daemon.until(lambda: not daemon.status.startswith("Watching"))
    daemon.await_pings()
    before = len(web.requests)
    daemon.await_pings(5)
    assert len(web.requests) == before
    db.execute("ALTER TABLE away RENAME TO errors") if broken == "reading" else smtp.start()
    daemon.until(lambda: len(web.requests) > before)


def test_also_with_no_mail_to_send_and_it_never_shows_its_url(db, site, smtp, web):
    site.set("mailer", heartbeat_url=f"http://{web.host}/ping/s3cret")
    web.status = 404
    assert "s3cret" not in site.once(expect=1).stderr
    smtp.stop()
    assert "no heartbeat is sent" in site.once(expect=1).stderr
    assert len(web.requests) == 1


def test_metrics(db, site, smtp):
    create_logs(db, [90, 90])
    site.clean(db)
    site.set("mailer", metrics_file="alertd.prom")
    site.run("clean")
    db.log("again")
    site.once()
    db.log("again")
    site.once()
    file = site.directory / "alertd.prom"
    values = {
        (sample.name.removeprefix("alertd_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(file.read_text())
        for sample in family.samples
    }
    assert values["mails_sent_total", "ops@example.com"] == 1
    assert values["waiting_events", "ops@example.com"] == 1
    assert values["oldest_waiting_event_age_seconds", "ops@example.com"] > 0
    assert values["rows_cleaned_total", "clean.logs"] == 2
    assert values["backlog_rows", "watch.errors"] == values["failures_total", "watch.errors"] == 0
    assert values["last_success_timestamp_seconds", "clean.logs"] > 0
    assert file.stat().st_mode & 0o777 == 0o644
