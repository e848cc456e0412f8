"""What is wrong stands on one list, which mail, status, the heartbeat and the metrics all read."""

import asyncio
import shutil

import pytest


@pytest.fixture
def log(site):
    log = site.directory / "logs/app.log"
    log.parent.mkdir()
    log.touch()
    site.set("file.app", path="logs/*.log")
    return log


async def reasons(site):
    status = await asyncio.to_thread(site.json, "status", expect=1)
    return [each["reason"] for each in status["conditions"] if each["subject"] != "mailer"]


@pytest.mark.parametrize("what", ["directory", "files"])
async def test_logs_that_have_gone_are_mailed_and_so_is_their_return(log, site, bench, smtp, what):
    await bench.turn()
    shutil.rmtree(log.parent) if what == "directory" else log.unlink()
    await bench.turn(1)
    await bench.restart()
    await bench.turn(59)
    assert smtp.mails == []
    await bench.turn(1)
    await bench.turn(3600)
    [reason] = await reasons(site)
    assert str(log.parent) in reason
    assert reason in smtp.mails[0].text.replace("\n", " ")
    log.parent.mkdir(exist_ok=True)
    log.touch()
    await bench.turn(1)
    assert await reasons(site) == []
    assert smtp.subjects() == [
        "[alertd] The logs of file.app have gone",
        "[alertd] The logs of file.app are back",
    ]
    assert smtp.mails[1].message["In-Reply-To"] == smtp.mails[0].id


@pytest.mark.parametrize("path", ["logs/app.log", "logs/never.log", "nowhere/app.log"])
async def test_a_log_that_is_rotated_or_was_never_there_has_not_gone(log, site, bench, smtp, path):
    site.set("file.app", path=path)
    await bench.turn()
    log.rename(log.with_name("app.log.1"))
    await bench.turn(1)
    await bench.turn(3600)
    assert (smtp.mails, await reasons(site)) == ([], [])


def test_an_alarm_is_unhealthy_until_it_is_ignored_and_stops_no_heartbeat(site, sqlite, smtp):
    sqlite.execute("CREATE TABLE jobs (queue text)")
    sqlite.execute("INSERT INTO jobs VALUES ('mail')")
    site.set("database.app", url=sqlite.url)
    site.set("query.backlog", sql="SELECT queue FROM jobs")
    site.set("query.later", sql="SELECT queue FROM jobs", **{"for": "1h"})
    site.set("mailer", metrics_file=str(metrics := site.directory / "alertd.prom"))
    site.once()
    assert "alertd_healthy 0.0" in metrics.read_text()
    assert 'alertd_conditions{subject="query.backlog"} 1.0' in metrics.read_text()
    site.start()
    status = site.json("status", expect=1)
    [condition] = status["conditions"]
    assert (condition["reason"], condition["hides_errors"]) == ("Alarm: queue = mail", False)
    assert [bool(source["error"]) for source in status["sources"]] == [True, False]
    site.run("mute", "backlog", "--for", "1h")
    assert "query.backlog: Alarm: queue = mail (for " in site.run("status", expect=1).stdout
    site.run("ignore", "backlog")
    assert site.json("status")["headline"] == "Healthy"


def test_a_config_that_is_not_in_force_is_unhealthy(log, site):
    site.start()
    with site.path.open("a") as config:
        config.write("\n# A comment changes nothing.\n")
    site.run("status")
    site.set("file.more", path="logs/*.log")
    site.set("recipient.ops", limit="5/hour")
    status = site.json("status", expect=1)
    [condition] = status["conditions"]
    assert condition["reason"].endswith("is not in force: [file.more], [recipient.ops]")
    assert "alertd reload mailer" in condition["fix"]
    assert [bool(source["error"]) for source in status["sources"]] == [False, True]
    site.run("reload", "mailer")
    site.run("status")


def test_a_pause_shows_in_the_headline(log, site):
    site.start()
    site.run("pause", "mailer")
    assert site.run("status").stdout.endswith("Healthy. Paused: the mailer\n")
