"""The cleaner as real processes."""

import asyncio
import fcntl
import os
import pty
import random
import subprocess
import time
from contextlib import closing, suppress
from types import SimpleNamespace

from alertd.cleaner import status as cleaner_status
from alertd.state import stores
from tests.support.cleaning import add_logs, archived, create_logs, left
from tests.support.waiting import until


def count(app, name="logs"):
    return app.column(f"SELECT count(*) FROM {name}")[0]


def test_a_dry_run_tells_all_and_deletes_nothing(app, site):
    create_logs(app, [90, 60, 5, 1, None])
    site.clean(app)
    [report] = site.json("clean", "--dry-run")
    assert report["go"]["rows"] == 2
    assert report["go"]["oldest"] < report["go"]["newest"] < report["cutoff"]
    stay = {group["why"]: group["rows"] for group in report["stay"]}
    assert stay == {"younger than the cut-off": 2, "no usable time": 1}
    assert "Each run scans the table" in site.run("clean", "--dry-run").stdout
    assert count(app) == 5
    assert not site.state.exists()

    app.execute(report["index"])
    assert not site.json("clean", "logs", "--dry-run")[0]["scans_table"]
    assert "deleted 2 rows" in site.run("clean").stdout
    site.remove("recipient.ops")  # or the mailer would be missed
    assert "kept 1: no usable time" in site.run("status").stdout


def test_a_terminal_shows_progress(app, site):
    create_logs(app, [90] * 50_000)
    site.clean(app)
    site.set("cleaner", load=0.05)
    ours, theirs = pty.openpty()
    environment, shown = {**os.environ, "TERM": "xterm"}, b""
    with subprocess.Popen(site.command("clean"), stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert b" deleted" in shown.partition(b"deleted 50,000 rows")[0]


def test_sigkill_at_any_moment_loses_nothing_from_the_archive(app, site):
    rows, chance, archive = 120_000, random.Random(0), site.directory / "archive"
    create_logs(app, [90] * rows)
    site.clean(app, archive="archive")
    site.set("cleaner", load=0.5)
    kills = 0
    while kills < 12 and (before := count(app)):
        daemon = site.start("cleaner")
        daemon.until(lambda before=before: count(app) < before)
        time.sleep(chance.random() * 0.1)
        daemon.kill()
        kills += 1
        assert {*left(app), *(row["id"] for row in archived(archive))} == set(range(1, rows + 1))
    site.run("clean")
    assert kills > 1
    assert count(app) == 0
    assert {row["id"] for row in archived(archive)} == set(range(1, rows + 1))
    assert {path.stat().st_mode & 0o077 for path in [archive, *archive.iterdir()]} == {0}


def test_the_archive_holds_rows_whole_in_one_file(app, site):
    create_logs(app, [90] * 5000, f", raw {app.blob}")
    text = 'two\nlines, a \\ and "🔥" ' + "x" * 100_000
    app.insert(
        "logs", "at, message, raw", [(app.stamp("2020-01-01 00:00:00+00:00"), text, b"\0\xff")]
    )
    site.clean(app, archive="archive")
    site.run("clean")
    [_] = (site.directory / "archive").iterdir()
    last = archived(site.directory / "archive")[-1]
    assert (last["id"], last["message"], last["raw"]) == (5001, text, "\\x00ff")


def test_nothing_goes_if_the_archive_cannot_be_written(app, site):
    create_logs(app, [90])
    site.clean(app, archive="alertd.conf/archive")
    assert "cannot write the archive" in site.run("clean", expect=1).stderr
    assert count(app) == 1


def test_the_daemon_cleans_when_due_and_not_at_each_restart(sqlite, site):
    create_logs(sqlite, [90])
    site.clean(sqlite)
    daemon = site.start("cleaner")
    daemon.until(lambda: "deleted 1 row" in daemon.log[-1]["message"])
    daemon.stop()
    add_logs(sqlite, [90])
    daemon = site.start("cleaner")
    daemon.await_pings(5)
    assert count(sqlite) == 1
    [table] = site.json("status", expect=1)["tables"]
    assert table["next_run"] == table["last_run"] + 86400

    site.run("run", "cleaner", "--once")  # as the timer does, beside the daemon
    assert count(sqlite) == 0
    add_logs(sqlite, [90])
    site.set("cleaner", interval="1s")
    daemon.reload()
    daemon.until(lambda: count(sqlite) == 0)


def test_runs_never_overlap(sqlite, site):
    create_logs(sqlite, [90])
    site.clean(sqlite)
    site.state.mkdir()
    with (site.state / "cleaning.lock").open("w") as lease:
        fcntl.flock(lease, fcntl.LOCK_EX)
        by_hand = subprocess.Popen(site.command("clean"))
        daemon = site.start("cleaner")
        daemon.until(lambda: "waiting for another run" in daemon.log[-1]["message"])
        daemon.await_pings(5)
        assert count(sqlite) == 1
    assert by_hand.wait(60) == 0
    assert count(sqlite) == 0


def test_a_huge_or_failing_table_starves_no_other_and_sigterm_is_heeded(app, site):
    create_logs(app, [90] * 300_000)
    create_logs(app, [90] * 10, name="small")
    site.clean(app)
    site.set("cleaner", load=0.02)
    site.set("clean.broken", table="missing", keep="1 day")
    site.set("clean.small", table="small", keep="1 day")
    daemon = site.start("cleaner")
    daemon.until(lambda: count(app, "small") == 0)
    daemon.until(lambda: count(app) < 300_000)  # either table may have the first turn
    daemon.stop()
    assert 0 < count(app) < 300_000


def test_a_failure_is_mailed_and_so_is_the_recovery(sqlite, site, smtp):
    site.clean(sqlite)
    site.run("run", "cleaner", "--once", expect=1)
    assert 'no table or view "logs"' in site.json("status", expect=1)["tables"][0]["error"]
    site.once()
    site.once()
    assert 'no table or view "logs"' in smtp.mails[0].text
    create_logs(sqlite, [90])
    site.run("clean")
    site.once()
    assert smtp.subjects() == ["[alertd] clean.logs has failed", "[alertd] clean.logs works again"]


def test_an_interrupted_run_by_hand_says_how_far_it_came_and_stays_stopped(sqlite, site):
    create_logs(sqlite, [90] * 300_000)
    site.clean(sqlite)
    site.set("cleaner", load=0.05)
    with subprocess.Popen(site.command("clean"), stderr=subprocess.PIPE, text=True) as by_hand:
        until(lambda: count(sqlite) < 300_000)
        by_hand.terminate()
        said = by_hand.stderr.read()
    remaining = count(sqlite)
    assert f"interrupted; deleted {300_000 - remaining:,} rows" in said
    site.start("cleaner").await_pings(8)
    assert count(sqlite) == remaining
    assert site.json("status", expect=1)["tables"][0]["state"] == "interrupted"


def test_status_knows_that_changed_settings_make_a_run_due(site, sqlite):
    create_logs(sqlite, [90])
    site.clean(sqlite)
    site.run("clean")

    def next_run():
        config = site.config()
        with closing(stores.of(config)) as store:
            healthy = SimpleNamespace(jobs={}, error_of=lambda source: None)
            daemon = SimpleNamespace(state="running", next_run=None)
            [table] = asyncio.run(cleaner_status.tables(config, store, healthy, daemon))
            return table.next_run - time.time()

    assert next_run() > 80_000
    site.clean(sqlite, keep="7 days")
    assert next_run() <= 0


def test_it_says_when_the_file_will_not_shrink_and_how_to_shrink_it(app, site):
    create_logs(app, [90, 60, 5])
    site.clean(app)
    assert "will not shrink by itself" in site.run("clean", "--dry-run").stdout
    app.execute(site.run("clean").stdout.partition("locked for a while: ")[2].splitlines()[0])
    add_logs(app, [40, 40])
    assert "shrink" not in site.run("clean").stdout  # as many as usual
