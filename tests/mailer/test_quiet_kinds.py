"""Quiet kinds are counted and listed, never mailed, and crowd out no error."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from alertd.cli.preview import preview
from alertd.mailer.kinds import counting, overflow
from alertd.mailer.kinds.origin import Origin
from alertd.mailer.sources.watch.source import TableSource
from alertd.model import Event, SourceName
from alertd.state import kinds
from tests.mailer.test_digests import unlike

HOUR = 3600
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
