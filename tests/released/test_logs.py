"""The kinds that a release has found in log files keep their ids, mutes, resolves and counts."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.released.record import LOGS, LOGS_CONFIG, copy_logs

STATES = sorted(Path(__file__).parent.glob("*/logs.sql"))


@pytest.fixture(params=STATES, ids=lambda state: state.parent.name)
def upgraded(request, site):
    for section, keys in LOGS_CONFIG.items():
        site.set(section, **keys)
    copy_logs(site)
    site.state.mkdir()
    with closing(sqlite3.connect(site.state / "state.db")) as connection:
        connection.executescript(request.param.read_text().replace("SITE", str(site.directory)))
    return site


def counts(site):
    return {kind["id"]: kind["count"] for kind in site.json("alerts")}


def log_everything_again(site):
    for original in LOGS.iterdir():
        log = site.directory / "logs" / original.name
        log.write_text(original.read_text() + original.read_text().replace("10:00:0", "11:00:0"))
        os.utime(log, (1, 1))


async def test_nothing_is_read_again(upgraded, bench, smtp):
    before = counts(upgraded)
    await bench.turn(2 * 3600)
    assert smtp.mails == []
    assert counts(upgraded) == before


async def test_known_errors_are_not_new(upgraded, bench, smtp):
    before = counts(upgraded)
    assert set(before.values()) == {1}
    log_everything_again(upgraded)
    await bench.turn()
    [regression] = smtp.mails
    assert "division by zero" in regression.subject
    assert counts(upgraded) == dict.fromkeys(before, 2)

    await bench.turn(2 * 3600)
    assert smtp.events() == len(before) - 2
    assert not any(words in mail.text for mail in smtp.mails for words in ("total()", "Bergen"))
