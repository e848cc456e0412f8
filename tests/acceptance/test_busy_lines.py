"""Ordinary lines that are full of ids, dates, lists and JSON hold nothing up, and are all counted.

A pattern that backtracks on one of them keeps Python's lock, and so stops the whole daemon.
"""

import os
from random import Random

import pytest

from tests.support.busy_lines import any_busy_line

UUID = "3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c"
KNOWN = [
    f"2026/03/02 09:00:00 request_id={UUID} trace_id={'1a2b' * 8} span_id={'3c4d' * 4} "
    f"user={UUID} tenant={UUID} order={UUID} payment failed",
    "[02-Mar-2026 09:00:00 UTC] {"
    + ",".join(f'"at{n}":"2026-03-0{n} 09:10:11"' for n in range(1, 7))
    + ',"error":"payment failed"}',
    f"2026-03-02 09:00:00 {','.join(map(str, range(100_000, 103_000)))} payment failed",
]


@pytest.fixture
def lines():
    random = Random(1)
    return KNOWN + [any_busy_line(random, random.choice((150, 400, 3000))) for _ in range(400)]


def test_in_files(site, smtp, lines):
    """Each has a log of its own, since one without a prefix might continue the line before."""
    for number, line in enumerate(lines):
        log = site.directory / "logs" / str(number) / "app.log"
        log.parent.mkdir(parents=True)
        log.write_text(f"{line}\n")
        os.utime(log, (0, 0))
    site.set("file.shop", path="logs/*/app.log")
    site.set("recipient.ops", limit="20/s", repeat_after="1s")
    mailer = site.start()
    smtp.await_events(len(lines))
    mailer.await_pings()
    mailer.stop()


def test_in_a_table(site, smtp, sqlite, lines):
    sqlite.create_errors()
    sqlite.log(*lines)
    site.watch(sqlite)
    site.set("recipient.ops", limit="20/s", repeat_after="1s")
    mailer = site.start()
    smtp.await_events(len(lines))
    mailer.await_pings()
    mailer.stop()
