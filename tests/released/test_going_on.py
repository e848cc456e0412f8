"""What a release has left behind: its states go on whole, and its manual's configs still load.

Each directory here was written by record.py, in a checkout of the release that it is named for.
"""

import asyncio
import re
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from alertd import config
from alertd.config.schema import NAMED, SINGLE
from tests.released.record import CONFIG
from tests.support.apps import SqliteApp

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/manual.toml"))
SOURCES = {"0.1.0": 7, "0.2.0": 13}  # in the examples of each manual
HOUR = 3600


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(params=["sqlite", "postgres", "moved"])
def mailed_before(request, release, site):
    """Puts the state in place, and gives the Message-ID of each mail that had gone, by subject."""
    for section, keys in CONFIG.items():
        site.set(section, **keys)
    store = "postgres" if request.param == "postgres" else "sqlite"
    state = (release / f"{store}.sql").read_text().replace("SITE", str(site.directory))
    site.state.mkdir()
    if store == "sqlite":
        with closing(sqlite3.connect(site.state / "state.db")) as connection:
            connection.executescript(state)
    if request.param != "sqlite":
        server = request.getfixturevalue("state_server")
        site.set("state", url=server.owner_url, host="one")
        server.execute(state) if store == "postgres" else site.run("move-state")
    mails = (line.split(" ", 2) for line in (release / f"{store}.mails").read_text().splitlines())
    return {subject: message_id for message_id, _, subject in mails}


@pytest.fixture
def app(release, site):
    with closing(SqliteApp(site.directory / "app.db")) as app:
        app.connection.executescript((release / "app.sql").read_text())
        yield app


async def test_nothing_is_lost_or_repeated(mailed_before, app, site, bench, smtp):
    async def mailed(after):
        before = len(smtp.mails)
        await bench.turn(after)
        return sorted((mail.subject, mail.events) for mail in smtp.mails[before:])

    columns = "id, created_at, message"
    app.insert("errors", columns, [(40, "2026-01-01 10:01:00", "Order 4 failed")])
    app.insert("errors", columns, [(42, "2026-01-01 10:01:00", "Disk is noisy")])
    app.insert("errors", columns, [(5, "2026-01-01 10:00:02", "Cache is cold")])  # a late commit
    app.insert("events", columns, [("key-new", "2026-01-01 10:00:10", "Login timed out")])
    assert await mailed(0) == []  # the budget is spent
    assert await mailed(HOUR) == [
        ("[alertd] 3 kinds again, 6 events: Cache is cold", 6),
        ("[errors] Never mailed", 1),
        ("[stuck] Still: stuck: name = export", 0),
    ]
    app.execute("DELETE FROM jobs")
    assert await mailed(HOUR) == [
        ("Re: [errors] Disk is noisy", 2),  # whose mute has ended
        ("[stuck] Cleared: stuck: name = export", 1),
    ]
    threads = {mail.message["In-Reply-To"] for mail in smtp.mails[-2:]}
    assert threads == {mailed_before[s] for s in mailed_before if "noisy" in s or "Alarm" in s}
    await asyncio.to_thread(site.run, "outbox", "retry", "--all")
    assert await mailed(0) == [("[errors] Won at the casino", 1)]
    [table] = site.json("status", expect=1)["tables"]
    assert re.search(r"no table or view .?logs", table["error"])


def test_the_configs_of_its_manual(release):
    *examples, sample = (release / "manual.toml").read_text().split("\n# ---\n")
    main = Path("/nowhere/alertd.conf")
    servers = [text for text in examples if text.startswith("[smtp]")]  # which exclude each other
    others = [text for text in examples if text not in servers]
    assert servers
    for server in servers:
        drop_ins = {Path(f"{main}.d/{n:02}.conf"): text for n, text in enumerate([*others, server])}
        assert len(config.load(main, {main: "", **drop_ins}).sources) == SOURCES[release.name]
    for kind, table in tomllib.loads(sample).items():  # whose keys do not all go together
        for keys in table.values() if kind in NAMED else [table]:
            (NAMED | SINGLE)[kind].model_validate(keys)
