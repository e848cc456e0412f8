import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.site import Daemon
from tests.support.waiting import until


@pytest.fixture
def toy(site, tmp_path):
    def start(behaviour):
        command = [sys.executable, Path(__file__).with_name("toy.py"), behaviour]
        daemon = Daemon(command, tmp_path, cwd=tmp_path)
        site.daemons.append(daemon)
        daemon.await_status("Toying ✓")
        daemon.await_pings()
        (tmp_path / "go").touch()
        until((tmp_path / "begun").exists)
        return daemon

    return start


def test_sigterm_lets_a_step_finish(toy, tmp_path):
    daemon = toy("finishes")
    daemon.stop()
    assert (tmp_path / "finished").exists()
    until(lambda: "STOPPING=1" in daemon.messages)


@pytest.mark.parametrize("behaviour", ["spins", "resists"])
def test_stuck_work_stops_the_pings_and_does_not_hold_up_sigterm(toy, behaviour):
    daemon = toy(behaviour)

    def silent():
        pings = daemon.pings
        time.sleep(1)  # five times the pause between pings
        return daemon.pings == pings

    daemon.until(silent)
    daemon.stop()


def test_a_bug_ends_the_process_with_its_traceback(toy):
    daemon = toy("crashes")
    assert daemon.process.wait(30) == 1
    assert "KeyError: 'a bug'" in daemon.log[-1]["exc_info"]


def test_a_second_copy_stands_by_and_takes_over(site, sqlite, smtp):
    sqlite.create_errors()
    site.watch(sqlite)
    first, second = site.start(), site.start()
    second.await_status("Standing by")
    second.await_pings()
    assert "another mailer" in site.once(expect=1).stderr
    sqlite.log("before")
    smtp.await_events(1)
    first.stop()
    sqlite.log("after")
    smtp.await_events(2)
    second.await_status("Watching 1 table for 1 address")


def test_sighup_applies_a_good_config_and_survives_a_bad_one(site, sqlite, smtp):
    sqlite.create_errors()
    site.watch(sqlite)
    daemon = site.start()
    site.set("recipient.dev", to="dev@example.com", limit="10/m")
    daemon.reload()
    assert "RELOADING=1" in daemon.messages
    assert "old config stays" in daemon.status
    sqlite.log("under the old config")
    smtp.await_events(1)

    site.set("recipient.dev", limit="10/min")
    daemon.reload()
    assert daemon.status == "Watching 1 table for 2 addresses"
    sqlite.log("under the new one")
    smtp.await_events(2)
    smtp.await_events(1, "dev@example.com")


def test_a_reload_waits_for_a_mail_that_the_server_is_taking(site, sqlite, smtp):
    sqlite.create_errors()
    sqlite.log("slow")
    site.watch(sqlite)
    offered = []
    smtp.judge, smtp.delay = offered.append, 5
    daemon = site.start()
    daemon.until(lambda: offered)
    daemon.reload()
    daemon.stop()
    site.once()
    assert len(offered) == 1


def test_a_bad_config_exits_78_with_journal_priorities(site, tmp_path):
    site.set("smtp", prot=25)
    with (tmp_path / "journal").open("w") as journal:
        stream = os.fstat(journal.fileno())
        environment = {**os.environ, "JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}"}
        assert subprocess.call(site.command("run", "mailer"), stderr=journal, env=environment) == 78
    line = (tmp_path / "journal").read_text()
    assert line.startswith("<2>")
    assert "did you mean port?" in json.loads(line[3:])["message"]


def test_an_idle_daemon_logs_nothing_and_writes_nothing(site, app, smtp):
    app.create_errors()
    app.log("one")
    site.watch(app)
    daemon = site.start()
    daemon.until(lambda: daemon.log[-1]["message"] == "sent a mail")
    daemon.await_pings()

    def traces():
        files = [daemon.log_file, *site.state.glob("state.db"), *site.state.glob("*-wal")]
        return [(file.stat().st_mtime_ns, file.stat().st_size) for file in files]

    before = traces()
    daemon.await_pings(30)  # longer than every job's interval
    assert traces() == before
