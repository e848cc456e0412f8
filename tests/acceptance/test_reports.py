"""What `--json` prints, and the warnings that go with `alerts` and `outbox`."""

import json
import subprocess
import sys
from datetime import date, datetime
from pathlib import Path

import pytest

from tests.support.cleaning import create_logs

ROOT = Path(__file__).parents[2]
COMMANDS = [["alerts"], ["alerts", "--json"], ["outbox"], ["outbox", "--json"]]
NONE = type(None)


@pytest.fixture
def db(site, sqlite):
    sqlite.create_errors()
    site.watch(sqlite)
    return sqlite


def assert_has(record, **types):
    assert {name: type(record[name]) for name in types} == types


def warnings(site):
    """The lines below the heading on stderr, which all of the commands have to agree on."""
    found = []
    for command in COMMANDS:
        done = site.run(*command)
        if "--json" in command:
            assert isinstance(json.loads(done.stdout), list)
        found.append(done.stderr.splitlines()[1:])
    assert len({tuple(line.partition(":")[0] for line in lines) for lines in found}) == 1, found
    return found[0]


def test_the_panels_types_are_in_step_with_the_records():
    made = subprocess.check_output([sys.executable, ROOT / "scripts/panel_types.py"])
    assert (ROOT / "panel/reports.d.ts").read_bytes() == made, "run scripts/generate"


def test_kinds_have_the_fields_of_release_0_2(site, db):
    db.log("Checkout failed")
    site.once()
    [listed] = site.json("alerts")
    [full] = site.json("alerts", listed["id"])
    assert listed.items() < full.items()
    assert_has(listed, id=str, source=str, place=str, level=str, title=str, state=str, message=str)
    assert_has(listed, count=int, count_since=int, trend=list, variants=list, withheld=list)
    assert_has(listed, fields=list, resolved_at=NONE, regressed_at=NONE, muted_until=NONE)
    assert listed["first_seen"] == listed["last_seen"] == full["occurrences"][0]["time"]
    assert (full["key_name"], full["occurrences"][0]["key"]) == ("id", 1)
    assert_has(full["hours"][-1], start=int, count=int)
    assert [day["count"] for day in full["days"] if date.fromisoformat(day["date"])][-1] == 1
    assert_has(full["told"][0], to=str, time=float, events=int)
    assert full["texts"][0] == {
        "name": "Message",
        "parts": [{"text": "Checkout failed", "is_own": False}],
    }

    [previewed] = site.json("preview", "errors")
    assert_has(previewed, kind=str, count=int, first_key=int, last_key=int, title=str, message=str)
    assert datetime.fromisoformat(previewed["first_time"])
    assert {"level", "last_time"} < previewed.keys()


def test_the_outbox_has_the_fields_of_release_0_2(site, db, smtp):
    smtp.stop()
    for message in ("Checkout failed", "Import failed"):
        db.log(message)
        site.once(expect=1)
    mail, counted = site.json("outbox")
    assert (mail["state"], counted["state"]) == ("waiting", "counted")
    assert_has(mail, id=str, message_id=str)
    assert_has(counted, id=NONE, message_id=NONE, reply=NONE)
    for item in (mail, counted):
        assert_has(item, to=str, written=float, events=int, subject=str, remark=str)


def test_cleanings_have_the_fields_of_release_0_2(site, sqlite):
    create_logs(sqlite, [40, 40, 1])
    site.clean(sqlite)
    site.set("clean.gone", table="gone", keep="30 days", database="app")
    planned, failed = site.json("clean", "--dry-run", expect=1)
    assert_has(failed, name=str, error=str)
    assert_has(planned, name=str, error=NONE, table=str, time=str, scans_table=bool, index=str)
    assert_has(planned, cascades_to=list, fires=list, partitions=list, shrinking=str)
    assert_has(planned, cutoff=str, cutoff_without_zone=str)
    assert_has(planned["go"], rows=int, oldest=str, newest=str)
    assert_has(planned["stay"][0], why=str, rows=int, oldest=str, newest=str)
    [done] = site.json("clean", "logs")
    assert_has(done, name=str, error=NONE, deleted=int, dropped=list, kept=dict, outcome=str)
    assert datetime.fromisoformat(done["cutoff"]).tzinfo


def test_a_mailer_that_is_stopped_or_paused_is_warned_of(site, db):
    assert warnings(site) == ["mailer: Not running. Run `alertd run mailer`."]
    site.start()
    assert site.run("alerts").stderr == ""
    site.run("pause", "mailer")
    [warning] = warnings(site)
    assert warning.startswith("mailer: Paused. Run `")
    assert warning.endswith(" resume mailer`.")


def test_only_what_hides_errors_is_warned_of(site, db):
    site.set("query.backlog", sql="SELECT 1")
    daemon = site.start()
    daemon.until(lambda: site.json("status", expect=None)["conditions"])
    assert site.run("alerts").stderr == ""

    site.set("watch.gone", table="gone")
    assert "is not in force: [watch.gone]" in site.run("alerts").stderr
    daemon.reload()
    daemon.until(lambda: "watch.gone: " in site.run("outbox").stderr)
    [condition] = (
        each for each in site.json("status", expect=1)["conditions"] if each["hides_errors"]
    )
    [warning] = warnings(site)
    assert condition["reason"] in warning
    assert warning.endswith(condition["fix"])


def test_a_mailer_with_nothing_to_do_is_not_missed(site):
    assert site.run("alerts").stderr == ""
