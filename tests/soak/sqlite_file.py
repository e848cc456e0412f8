"""The cleaner and the mailer on one WAL file, beside an application that connects for each request.

Usage: python -m tests.soak.sqlite_file ROUNDS
"""

import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.apps import SqliteApp
from tests.support.cleaning import add_logs, create_logs
from tests.support.mail import MailServer
from tests.support.site import Site

TABLES = ("first", "second", "third")
# Prints how many of its rows it has committed, once its input ends.
APPLICATION = """
import random, select, sqlite3, sys
rows = 0
while not select.select([sys.stdin], [], [], random.choice([0, 0.002, 0.01]))[0]:
    connection = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=30)
    table = random.choice(sys.argv[2:])
    connection.execute(f"INSERT INTO {table} (at, message) VALUES (datetime(), 'young')")
    connection.close()
    rows += 1
print(rows)
"""


def soak(site, rounds):
    app = SqliteApp(site.directory / "app.db")
    app.execute("PRAGMA journal_mode = WAL")
    app.create_errors()
    site.watch(app)
    site.set("cleaner", load=1)
    for table in TABLES:
        create_logs(app, [], name=table)
        site.set(f"clean.{table}", table=table, keep="30 days")
    app.close()
    mailer = site.start()
    command = [sys.executable, "-c", APPLICATION, app.path, *TABLES]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as application:
        for _ in range(rounds):
            with closing(SqliteApp(app.path)) as app:
                for table in TABLES:
                    add_logs(app, [90] * 20_000, table)
            site.run("run", "cleaner", "--once")
            with closing(SqliteApp(app.path)) as app:
                assert app.column("PRAGMA integrity_check") == ["ok"]
        written = int(application.communicate()[0])
    with closing(SqliteApp(app.path)) as app:
        left = [text for table in TABLES for text in app.column(f"SELECT message FROM {table}")]
    assert left == ["young"] * written
    assert [line for line in mailer.log if line["level"] != "INFO"] == []
    return written


if __name__ == "__main__":
    server = MailServer()
    server.start()
    with tempfile.TemporaryDirectory() as scratch, closing(Site(Path(scratch), server.port)) as own:
        print(f"Whole, with all {soak(own, int(sys.argv[1])):,} of the application's rows")
    server.stop()
