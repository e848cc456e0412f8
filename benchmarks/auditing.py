"""What the audit costs, and how soon it finds a row that the cursor has passed by."""

import sqlite3
import sys
import tempfile
import time
import uuid
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from alertd.databases.pool import connect
from alertd.tables.account import Account, Summary
from alertd.tables.follower import Follower
from alertd.tables.format4 import parse_position
from alertd.tables.marks import STRAYS, Digest
from benchmarks.mailing import cpu_seconds, mailer, peak_mib
from benchmarks.measuring import table
from tests.support.apps import PostgresApp, SqliteApp
from tests.support.servers import Postgres

KEYS = {"integer": "n", "UUID": "gen_random_uuid()"}


def rows_of(key, first, last):
    return f"""
        SELECT {KEYS[key]}, now() - interval '1 year' + (n + random()) * interval '1s',
            'Step failed for order ' || n
        FROM generate_series({first}::bigint, {last}) n
    """


def fill(app, rows, key):
    app.execute(f"""
        DROP TABLE IF EXISTS errors;
        CREATE UNLOGGED TABLE errors (id, created_at, message) AS {rows_of(key, 1, rows)};
        ALTER TABLE errors ADD PRIMARY KEY (id);
        {"CREATE INDEX ON errors (created_at)" * (key == "UUID")}
    """)
    app.execute("VACUUM ANALYZE errors")


def server_seconds(app):
    pids = app.column("SELECT pid FROM pg_stat_activity WHERE usename = 'reader'")
    return sum(map(cpu_seconds, pids))


def sizes(app, *counts):
    for rows in map(int, counts or (1_000_000, 10_000_000)):
        for key in KEYS:
            fill(app, rows, key)
            with mailer(app) as (site, smtp, pid):
                smtp.await_events(rows, timeout=1800)
                memory, seconds = peak_mib(pid), one_pass(site)
                state = sum(file.stat().st_size for file in site.state.iterdir()) / 2**20
            yield (
                f"{rows:,} rows, {key} key",
                f"a pass of {seconds:.1f} s without its rests, {state:.0f} MiB of state, "
                f"{memory:.0f} MiB of memory",
            )


def one_pass(site):
    """Over the mailer's own account, under a clock that skips the rests."""
    config = site.config()
    with closing(sqlite3.connect(site.state / "state.db")) as state:
        [(stored,)] = state.execute("SELECT position FROM source WHERE name = 'watch.errors'")
        rows = state.execute("SELECT low, present, total, expires, marks FROM account").fetchall()
    account = Account(
        (Summary(int(low), Digest(present, total), day) for low, present, total, day, _ in rows),
        {int(row[0]): row[-1] for row in rows}.get,
    )
    follower = Follower(config.watch["errors"], config.database["app"])
    position, now = replace(parse_position(stored), audited=STRAYS), time.time()
    with closing(connect(config.database["app"])) as session:
        began = time.monotonic()
        while position.audited is not None:
            now += 60
            position = session.perform(partial(follower.read, position, account, now)).position
        return time.monotonic() - began


def finding(app):
    for key in KEYS:
        fill(app, 100_000, key)
        with mailer(app) as (_, smtp, _):
            smtp.await_events(100_000)
            time.sleep(5)
            began, spent, waits = time.time(), server_seconds(app), []
            for number in range(1, 4):
                app.execute(f"INSERT INTO errors {rows_of(key, -number, -number)}")
                written = time.time()
                smtp.await_events(100_000 + number, timeout=300)
                waits.append(smtp.mails[-1].arrived - written)
            while time.time() < began + 30:
                app.execute("DELETE FROM errors WHERE ctid = (SELECT ctid FROM errors LIMIT 1)")
                time.sleep(1)
            busy = (server_seconds(app) - spent) / (time.time() - began)
        yield (
            f"A missed row among 100,000, {key} key",
            f"mailed within {max(waits):.0f} s; {busy:.1%} of a core on the server",
        )


def sqlite(_):
    with tempfile.TemporaryDirectory() as folder, closing(SqliteApp(Path(folder, "db"))) as app:
        app.execute("CREATE TABLE errors (id TEXT PRIMARY KEY, created_at TEXT, message TEXT)")
        app.execute("CREATE INDEX by_time ON errors (created_at)")

        def row(at):
            return str(uuid.uuid4()), time.strftime("%F %T", time.gmtime(at)), "failed"

        rows = [row(time.time() - n) for n in range(200_000)]
        app.insert("errors", "id, created_at, message", rows)
        with mailer(app) as (_, smtp, pid):
            smtp.await_events(len(rows))
            commits, end = [], time.time() + 20
            while (began := time.time()) < end:
                app.insert("errors", "id, created_at, message", [row(began)])
                commits.append(time.time() - began)
                time.sleep(0.02)
            time.sleep(90)  # for the pass that has begun, and one more
            spent = cpu_seconds(pid)
            time.sleep(10)
            idle = (cpu_seconds(pid) - spent) / 10
    yield (
        "SQLite without WAL, 200,000 rows, UUID key",
        f"longest of {len(commits)} commits {max(commits) * 1000:.0f} ms; "
        f"idle {idle:.1%} of a core",
    )


PARTS = {part.__name__: part for part in (sizes, finding, sqlite)}

if __name__ == "__main__":
    with Postgres() as server, closing(PostgresApp(server)) as app:
        chosen = sys.argv[1:2] or PARTS
        table(*(row for name in chosen for row in PARTS[name](app, *sys.argv[2:])))
