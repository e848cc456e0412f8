"""Records what a release leaves behind, for later releases to go on from.

Run it in a checkout of that release: python PATH/record.py OUTPUT-DIRECTORY
"""

import asyncio
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

sys.path.insert(0, ".")

from alertd.state import kinds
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

    await asyncio.to_thread(site.run, "clean", expect=1)  # there is no such table
    smtp.judge = lambda mail: "554 spam" if "casino" in mail.text else None
    log("errors", "Order 1 failed", "Disk is noisy", "Won at the casino")
    log("events", "Login timed out")
    app.execute("INSERT INTO jobs VALUES ('export')")
    await bench.turn()
    log("errors", "Cache is cold")
    await bench.turn()
    log("events", "Queue is long")
    await bench.turn()
    assert len(smtp.mails) == 8  # the whole budget
    [noisy] = (h.tally for h in await bench.store.read(kinds.histories) if "noisy" in h.tally.title)
    now = bench.clock()
    await bench.store.write(None, lambda tx: kinds.mute(tx, noisy.family, now + 7200, now))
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
            with closing(sqlite3.connect(site.state / "state.db")) as state:
                [(version,)] = state.execute("PRAGMA user_version")
                text = "\n".join([*state.iterdump(), f"PRAGMA user_version = {version};\n"])
        store = "postgres" if server else "sqlite"
        (output / f"{store}.sql").write_text(text.replace(scratch, "SITE"))
        (output / f"{store}.mails").write_text(mails)
        (output / "app.sql").write_text("\n".join([*app.connection.iterdump(), ""]))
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
    record(directory)
    with Postgres() as postgres:
        record(directory, postgres)
