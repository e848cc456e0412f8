"""Records what a release leaves behind, for later releases to go on from.

Run it in a checkout of that release: python PATH/record.py OUTPUT-DIRECTORY
"""

import asyncio
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

sys.path.insert(0, ".")

from alertd.mailer.kinds import triage
from alertd.model import short_id
from alertd.state import kinds, mutes
from tests.support.apps import PostgresApp, SqliteApp
from tests.support.bench import Bench
from tests.support.mail import MailServer
from tests.support.servers import Postgres
from tests.support.site import Site

CONFIG = {
    "database.app": {"url": "sqlite:///app.db"},
    "watch.errors": {"table": "errors"},
    "watch.events": {"table": "events"},
    "query.stuck": {"sql": "SELECT name FROM jobs", "key": "name"},
    "clean.logs": {"table": "logs", "keep": "30 days"},
    "recipient.ops": {"limit": "16/hour"},
}

LOGS = Path(__file__).with_name("logs")
LOGS_CONFIG = {
    **{f"file.{log.stem}": {"path": f"logs/{log.name}"} for log in LOGS.iterdir()},
    "recipient.ops": {"limit": "200/hour"},
}
# What a person does about the kind that has these words in its title.
TRIAGE = {"total()": "mute", "division by zero": "resolve", "Bergen": "ignore"}


async def live(site, smtp, app):
    app.execute("CREATE TABLE errors (id INTEGER PRIMARY KEY, created_at TEXT, message TEXT)")
    app.execute("CREATE TABLE events (id TEXT PRIMARY KEY, created_at TEXT, message TEXT)")
    app.execute("CREATE TABLE jobs (name TEXT)")
    bench, numbers = Bench(site), iter(range(60))

    def log(table, *messages):
        for message in messages:
            number = next(numbers)
            key = number * 2 if table == "errors" else f"key-{number * 7 % 10}-{number}"
            row = (key, f"2026-01-01 10:00:{number:02}", message)
            app.insert(table, "id, created_at, message", [row])

    smtp.judge = lambda mail: "554 spam" if "casino" in mail.text else None
    log("errors", "Order 1 failed", "Disk is noisy", "Won at the casino")
    log("events", "Login timed out")
    await bench.turn()
    log("errors", "Cache is cold")
    await bench.turn()
    log("events", "Queue is long")
    await bench.turn()
    # Urgent news takes the budget's reserve.
    await asyncio.to_thread(site.run, "clean", expect=1)  # there is no such table
    await bench.turn()
    app.execute("INSERT INTO jobs VALUES ('export')")
    await bench.turn()
    assert len(smtp.mails) == 8  # the whole budget
    ids = [line.id for line in await bench.store.read(kinds.all_rows)]
    titles = await bench.store.read(partial(triage.titles, ids=ids))
    [noisy] = (family for family, title in titles.items() if "noisy" in title)
    now = bench.clock()
    await bench.store.write(None, lambda tx: mutes.mute(tx, noisy, now + 7200, now))
    log("errors", "Order 2 failed", "Order 3 failed", "Disk is noisy", "Never mailed")
    log("events", "Login timed out")
    await bench.turn()
    await bench.close()
    return "".join(f"{mail.id} {mail.events} {mail.subject}\n" for mail in smtp.mails)


def record(output, server=None):
    smtp = MailServer()
    smtp.start()
    with tempfile.TemporaryDirectory() as scratch, closing(Site(Path(scratch), smtp.port)) as site:
        for section, keys in {**CONFIG, "smtp": {"from": "alertd@example.com"}}.items():
            site.set(section, **keys)
        if server:
            site.set("state", url=(state := PostgresApp(server)).owner_url, host="one")
        app = SqliteApp(site.directory / "app.db")
        mails = asyncio.run(live(site, smtp, app))
        if server:
            dump = [server.bin / "pg_dump", "--inserts", "--no-owner", "--no-acl", "-n", "alertd"]
            text = subprocess.check_output([*dump, state.owner_url], text=True)
            text = re.sub(r"(?m)^(--|\\|SET |SELECT pg_catalog).*\n|^\n", "", text)
            text = re.sub(r"'one [^']*'", "'one'", text)  # a lease names the machine
        else:
            text = dump_of(site)
        store = "postgres" if server else "sqlite"
        (output / f"{store}.sql").write_text(text.replace(scratch, "SITE"))
        (output / f"{store}.mails").write_text(mails)
        (output / "app.sql").write_text("\n".join([*app.connection.iterdump(), ""]))
    smtp.stop()


def dump_of(site):
    with closing(sqlite3.connect(site.state / "state.db")) as state:
        [(version,)] = state.execute("PRAGMA user_version")
        return "\n".join([*state.iterdump(), f"PRAGMA user_version = {version};\n"])


def copy_logs(site):
    """Copies the logs to the site, dated back so that their last entries count as whole."""
    shutil.copytree(LOGS, site.directory / "logs")
    for log in (site.directory / "logs").iterdir():
        os.utime(log, (0, 0))


async def live_with_logs(site):
    bench = Bench(site)
    await bench.turn()
    now, config = bench.clock(), site.config()
    actions = {
        "mute": lambda tx, kind: triage.mute(tx, config, kind, now + 86400, now),
        "resolve": lambda tx, kind: triage.resolve(tx, config, kind, 1),
        "ignore": lambda tx, kind: triage.ignore(tx, config, kind),
    }
    lines = await bench.store.read(kinds.all_rows)
    titles = await bench.store.read(partial(triage.titles, ids=[line.id for line in lines]))
    for words, action in TRIAGE.items():
        [kind] = (short_id(kind) for kind, title in titles.items() if words in title)
        await bench.store.write(None, partial(actions[action], kind=kind))
    await bench.close()


def record_logs(output):
    smtp = MailServer()
    smtp.start()
    with tempfile.TemporaryDirectory() as scratch, closing(Site(Path(scratch), smtp.port)) as site:
        for section, keys in {**LOGS_CONFIG, "smtp": {"from": "alertd@example.com"}}.items():
            site.set(section, **keys)
        copy_logs(site)
        asyncio.run(live_with_logs(site))
        (output / "logs.sql").write_text(dump_of(site).replace(scratch, "SITE"))
    smtp.stop()


def record_manual(output):
    """Its examples, and the sample config with every setting switched on."""
    pages = [Path("README.md"), *sorted(Path("docs").glob("*.md"))]
    examples = [e for p in pages for e in re.findall(r"(?s)```toml\n(.*?)```", p.read_text())]
    sample = re.findall(r"(?m)^#([\[\w].*\n)", Path("etc/alertd.conf").read_text())
    (output / "manual.toml").write_text("\n# ---\n".join([*examples, "".join(sample)]))


if __name__ == "__main__":
    directory = Path(sys.argv[1])
    directory.mkdir(exist_ok=True)
    record_manual(directory)
    record_logs(directory)
    record(directory)
    with Postgres() as postgres:
        record(directory, postgres)
