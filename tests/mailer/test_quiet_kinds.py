"""Quiet kinds are counted, listed and named once in a summary, and crowd out no error."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from alertd.cli.preview import preview
from alertd.durations import Limit, RepeatAfter
from alertd.levels import Level
from alertd.mailer.delivery import digests
from alertd.mailer.delivery.budget import BudgetRules
from alertd.mailer.kinds import counting, overflow
from alertd.mailer.kinds.origin import Origin
from alertd.mailer.sources.watch.source import TableSource
from alertd.model import SUMMARY, Budget, Event, Nature, SourceName
from alertd.state import counts, kinds
from tests.mailer.test_digests import unlike

HOUR = 3600
WEEK = 7 * 24 * HOUR
ORIGIN = Origin(SourceName("watch.errors"), "table errors")


@pytest.fixture
def db(site, sqlite):
    sqlite.create_errors()
    site.watch(sqlite)
    return sqlite


@pytest.fixture
def quiet(monkeypatch):
    """The messages that the watch is to call quiet."""
    messages, read = set(), TableSource.read

    async def judged(*arguments):
        batch = await read(*arguments)
        events = [
            each._replace(events=[e._replace(is_quiet=e.message in messages) for e in each.events])
            for each in batch.events
        ]
        return replace(batch, events=events)

    monkeypatch.setattr(TableSource, "read", judged)
    return messages


def listed(site, *arguments):
    return [(k["title"], k["state"], k["count"]) for k in site.json("alerts", *arguments)]


@pytest.mark.usefixtures("either_store")
async def test_a_quiet_kind_is_listed_on_request_until_it_is_unmuted(db, quiet, site, bench, smtp):
    quiet.add("Script not found")
    db.log("Script not found", "Script not found", "Checkout failed")
    await bench.turn()
    await bench.turn(2 * HOUR)
    assert (smtp.subjects(), smtp.events()) == (["[errors] Checkout failed"], 1)
    assert listed(site) == [("Checkout failed", "open", 1)]
    assert "Left out: 1 quiet kind" in site.run("alerts", "errors").stdout
    [kind] = site.json("alerts", "--state", "quiet")
    assert listed(site, kind["id"]) == [("Script not found", "quiet", 2)]

    assert site.run("unmute", "--all").stdout == "Ended 0 mutes.\n"
    assert site.run("unmute", kind["id"]).stdout == "An error from now on: Script not found\n"
    assert listed(site, "--state", "quiet") == []
    quiet.update(flood := unlike(1_500))
    db.log(*flood, "Script not found")
    await bench.turn(1)
    await bench.turn(1)
    assert (smtp.subjects()[1:], smtp.events()) == (["[errors] Script not found"], 2)
    assert kind["id"] in smtp.mails[1].text


async def test_a_quiet_kind_that_comes_as_an_error_is_new(db, quiet, site, bench, smtp):
    quiet.add("Page 1 not found")
    db.log("Page 1 not found")
    await bench.turn()
    [before] = site.json("alerts", "--state", "quiet")
    db.log("Page 2 not found", "Page 1 not found")
    await bench.turn(8 * 24 * HOUR)
    [mail] = smtp.mails
    assert (mail.subject, mail.events) == ("[errors] Page 2 not found", 1)
    assert before["id"] in mail.text
    assert listed(site) == listed(site, "--state", "quiet") == [("Page 2 not found", "open", 3)]

    await bench.store.write(None, lambda tx: kinds.resolve(tx, [kinds.all_rows(tx)[0].id], 1))
    db.log("Page 1 not found")
    await bench.turn(2 * HOUR)
    assert (len(smtp.mails), listed(site)[0][1]) == (1, "resolved")


async def test_quiet_kinds_push_no_error_out_of_the_history(db, quiet, bench):
    db.log("Checkout failed")
    await bench.turn()
    quiet.update(flood := unlike(2_200))
    for start in range(0, len(flood), 200):
        db.log(*flood[start : start + 200])
        await bench.turn(1)
    lines = await bench.store.read(kinds.all_rows)
    assert (sum(line.is_quiet for line in lines), len(lines)) == (1_000, 1_001)


@pytest.mark.usefixtures("either_store")
async def test_new_quiet_kinds_are_named_once_to_those_who_hear_them(db, quiet, site, bench, smtp):
    site.set("recipient.off", to="off@example.com", summary="never")
    site.set("recipient.other", to="other@example.com", sources="process.*")
    site.set("recipient.daily", to="daily@example.com", summary="0 8 * * *")
    quiet.update(["Script not found", *unlike(24)])
    db.log(*quiet, "Script not found")
    await bench.turn()
    db.log("Script not found")
    assert not smtp.mails
    await bench.turn(WEEK)
    assert smtp.subjects() == ["[alertd] Summary: 25 new quiet kinds"]
    assert smtp.subjects("daily@example.com") == ["[alertd] Summary: no errors, 25 new quiet kinds"]
    assert len(smtp.mails) == 2
    for mail in smtp.mails:
        assert "not mailed:\n- 3× Script not found (watch.errors, " in mail.text
        assert "- and 5 more" in mail.text
        assert "unmute ID" in mail.text
    db.log(*quiet)
    for _ in range(2):
        await bench.turn(WEEK)
    assert len(smtp.subjects()) == 1
    assert smtp.subjects("daily@example.com")[1:] == ["[alertd] Summary: no errors"] * 2


async def test_weeks_without_a_new_quiet_kind_write_nothing(db, quiet, site, bench, smtp):
    def files():
        return [
            file.read_bytes() for file in (site.state / "state.db", site.state / "state.db-wal")
        ]

    await bench.turn()
    before = files()
    for _ in range(3):
        bench.clock.now += WEEK
        await bench.jobs["summary.ops@example.com"].run_once()
    assert files() == before


async def test_a_kind_that_is_known_or_decided_on_is_not_named(db, quiet, site, bench, smtp):
    known, unmuted, ignored, turned = unlike(4)
    db.log(known)
    await bench.turn()
    quiet.update(unlike(4))
    db.log(*quiet)
    await bench.turn(1)
    ids = {kind["title"]: kind["id"] for kind in site.json("alerts", "--state", "quiet")}
    site.run("unmute", ids[unmuted])
    site.run("ignore", ids[ignored])
    quiet.remove(turned)
    db.log(turned)
    await bench.turn(1)
    await bench.turn(WEEK)
    assert smtp.subjects() == [f"[errors] {known}", f"[errors] {turned}"]


async def test_a_chat_gets_a_short_summary(db, quiet, site, bench, web):
    site.set("recipient.chat", url=f"json://{web.host}/hook")
    quiet.update(unlike(25))
    db.log(*quiet)
    await bench.turn()
    await bench.turn(WEEK)
    [(_, body)] = web.requests
    assert body.count("went wrong") == 3
    assert "and 22 more" in body


def test_a_summary_never_takes_the_reserve():
    rules = BudgetRules([Limit(10, HOUR)])
    budget = Budget(full_at=rules.capacity * rules.period)
    summary = counts.Waiting("summary.summary", SUMMARY, Nature.NOTICE, Level.INFO, 1, since=0)
    due = digests.next_mail([summary], rules, budget, RepeatAfter(HOUR, HOUR), now=0)
    assert rules.available(budget, due) == rules.reserve + 1


def test_a_flood_of_quiet_kinds_is_counted_whole_and_leaves_errors_their_room():
    flood = [Event(text, is_quiet=True) for text in unlike(3_000)]
    found = counting.count(ORIGIN, [*flood, Event("Checkout failed")], 0)
    assert [seen.kind.title for seen in found if not seen.is_quiet] == ["Checkout failed"]
    assert (len(found), sum(seen.kind.count for seen in found)) == (overflow.MOST_QUIET + 1, 3_001)


def test_preview_shows_quiet_kinds_apart(db, quiet, site):
    def run(*arguments):
        result = CliRunner().invoke(preview, ["errors", "--config", str(site.path), *arguments])
        assert result.exit_code == 0, result.output
        return result.stdout

    quiet.add("Script not found")
    db.log("Script not found", "Checkout failed")
    found = {kind["title"]: kind["quiet"] for kind in json.loads(run("--json"))}
    assert found == {"Script not found": True, "Checkout failed": False}
    lists, mail = run().split("As one mail")
    assert "Script not found" in lists.partition("Quiet")[2]
    assert "Script not found" not in mail
