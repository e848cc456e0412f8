"""What gives no answer is an outage like what fails: it is mailed, and so is its end."""

import os
import threading

import pytest

from alertd.mailer import sources
from alertd.mailer.daemon import Mailer
from alertd.mailer.sources import outages


@pytest.fixture
def answering(site, monkeypatch):
    """An event. While it is clear, the logs' directory hangs as a lost network mount does."""
    answering, scandir = threading.Event(), os.scandir
    logs = site.directory / "logs"
    logs.mkdir()
    (logs / "app.log").write_text("[2026-03-09 07:30:05] production.ERROR: It failed \n")
    os.utime(logs / "app.log", (0, 0))
    site.set("file.shop", path="logs/*.log")

    def hanging(path):
        if str(path).startswith(str(logs)):
            answering.wait()
        return scandir(path)

    monkeypatch.setattr(os, "scandir", hanging)
    yield answering
    answering.set()


async def test_a_directory_that_hangs(answering, bench, smtp):
    await bench.restart()
    bench.jobs["file.shop"].deadline = 0.1
    for _ in range(3):
        await bench.turn(outages.PATIENCE, failing="file.shop")
    [notice] = smtp.mails
    assert notice.subject == "[alertd] Cannot read file.shop"
    assert "a network mount may hang" in notice.text

    answering.set()
    bench.jobs["file.shop"].deadline = 60
    await bench.turn()
    assert smtp.subjects()[1:] == ["[alertd] Reading file.shop again", "[shop] It failed"]


async def test_check_does_not_hang_with_it(answering, site, bench, monkeypatch):
    monkeypatch.setattr(sources, "_LONGEST_CHECK", 0.1)
    await bench.restart()
    findings = await Mailer(bench.store).check(site.config(), offline=False)
    [failure] = (finding for finding in findings if finding.verdict == "failed")
    assert "no answer" in failure.text


async def test_a_mail_server_that_hangs(site, bench, smtp, web, sqlite):
    sqlite.create_errors()
    sqlite.log("It failed")
    site.watch(sqlite)
    site.set("recipient.chat", url=f"json://{web.host}/hook")
    smtp.delay = 30
    await bench.restart()
    bench.jobs["mail.ops@example.com"].deadline = 0.3
    for _ in range(2):
        await bench.turn(900, failing="mail.ops@example.com")
    assert "Cannot mail ops@" in web.requests[-1][1]
