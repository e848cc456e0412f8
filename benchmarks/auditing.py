"""What the audit costs, and how soon it finds a row that the cursor has passed by."""

import sqlite3
import sys
import tempfile
import time
import uuid
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from alertd.databases.pool import connect
from alertd.stored import from_json
from alertd.tables.account import Account, ChunkSummary
from alertd.tables.follower import Follower
from alertd.tables.marks import START, Digest
from alertd.tables.position import Position
from benchmarks.mailing import cpu_seconds, mailer, peak_mib
from benchmarks.measuring import table
from tests.support.apps import PostgresApp, SqliteApp
from tests.support.servers import Postgres
from tests.support.site import Site

KEYS = {"integer": "n", "UUID": "gen_random_uuid()"}


def rows_of(key, first, last):
    return f"""
        SELECT {KEYS[key]}, now() - interval '1 year' + (n + random()) * interval '1s',
            'Step failed for order ' || n
        FROM generate_series({first}::bigint, {last}) n
    """


def fill(app, rows, key):
    app.execute(f"""
        DROP TABLE IF EXISTS errors CASCADE;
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
        (
            ChunkSummary(int(low), Digest(present, total), day)
            for low, present, total, day, _ in rows
        ),
        {int(row[0]): row[-1] for row in rows}.get,
    )
    follower = Follower(config.watch["errors"], config.database["app"])
    position, now = replace(from_json(Position, stored), audited=START), time.time()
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


class Polls:
    """A follower that is polled as the mailer would, under a clock that skips the rests."""

    def __init__(self, app, site, **keys):
        site.set("database.app", url=app.url)
        site.set("watch.errors", **keys)
        config = site.config()
        self.session = connect(config.database["app"])
        self.position, self.now, self.events = None, time.time(), 0
        self._follower = Follower(config.watch["errors"], config.database["app"])
        self._chunks = {}

    def step(self):
        began, chunks = time.monotonic(), self._chunks
        account = Account((each for each, _ in chunks.values()), lambda low: chunks[low][1])
        read = partial(self._follower.read, self.position, account, self.now, idle=1)
        reading = self.session.perform(read)
        self._chunks = {k: v for k, v in (chunks | dict(reading.account.changes())).items() if v}
        self.position, self.events = reading.position, self.events + len(reading.events)
        self.now += time.monotonic() - began
        if not (reading.more or reading.is_audit_due):
            self.now = max(self.now + 1, self.position.rested_at)
        return reading

    def finish_pass(self, longest=600):
        """Returns whether it ended within so many real seconds."""
        give_up = time.monotonic() + longest
        while self.step().more or self.position.audited is not None:
            if time.monotonic() > give_up:
                return False
        return True


@contextmanager
def polls(app, **keys):
    with tempfile.TemporaryDirectory() as folder, closing(Site(Path(folder), 1)) as site:
        made = Polls(app, site, **keys)
        with closing(made.session):
            yield made


def starting(app, *counts):
    """What `start = "now"` costs the server where the time has no index."""
    for rows in map(int, counts or (100_000, 300_000, 1_000_000)):
        fill(app, rows, "UUID")
        app.execute("DROP INDEX errors_created_at_idx; CREATE VIEW shown AS SELECT * FROM errors")
        for name, what in ("errors", "table"), ("shown", "view"):
            with polls(app, table=name, start="now") as watch:
                spent = server_seconds(app)
                is_done = watch.finish_pass(longest=60)
                spent = server_seconds(app) - spent
                sort = "SELECT created_at, hashtext(message) FROM errors ORDER BY 1, 2"
                one = server_seconds(app)
                watch.session.rows(sort)
                one = server_seconds(app) - one
            yield (
                f"Starting now, {rows:,} rows, {what} with no index",
                f"{'' if is_done else 'given up after '}{spent:.1f} s of the server's CPU, "
                f"{spent / one:.1f} times one ordered SELECT",
            )


def view(app):
    """The server's load from the daemon, on a view whose time has no index."""
    fill(app, 300_000, "UUID")
    app.execute("DROP INDEX errors_created_at_idx; CREATE VIEW shown AS SELECT * FROM errors")
    with mailer(app, shown={"table": "shown", "start": "now"}):
        spent = [0.0]
        for _ in range(2):
            time.sleep(60)
            spent.append(server_seconds(app))
    first, second = ((b - a) / 60 for a, b in pairwise(spent))
    yield (
        "The daemon on that view of 300,000 rows",
        f"{first:.1%} of a core on the server in its first minute, {second:.1%} in its second",
    )


def retyping(app, rows=1_000_000):
    """How long a watch takes to follow its time from one type to another."""
    for what in ("UUID key", "no key"):
        fill(app, int(rows), "UUID")
        if what == "no key":
            app.execute("ALTER TABLE errors DROP id")
        with polls(app, table="errors", start="now") as watch:
            watch.finish_pass()
            app.execute("ALTER TABLE errors ALTER created_at TYPE timestamp")
            began = time.process_time()
            watch.finish_pass()
            took = time.process_time() - began
        yield (
            f"A followed time changes its type, {int(rows):,} rows, {what}",
            f"{took:.0f} s of alertd's CPU; {watch.events} rows mailed again",
        )


PURGES = {"the older half": "id <= {half}", "every other row": "id % 2 = 0"}


def purging(app, rows=1_000_000):
    """How long a row waits that is written far behind the cursor, just as a pass begins."""
    rows = int(rows)

    def wait(watch, key):
        app.execute(f"INSERT INTO errors {rows_of('integer', key, key)}")
        began, events = watch.now, watch.events
        while watch.events == events:
            found_at = watch.now
            watch.step()
        watch.finish_pass()
        return found_at - began

    for what, condition in PURGES.items():
        fill(app, rows, "integer")
        late = [rows * 9 // 10 + 1, rows * 9 // 10 + 3, rows * 9 // 10 + 5]
        app.execute(f"DELETE FROM errors WHERE id IN {tuple(late)}")
        with polls(app, table="errors", start="now") as watch:
            watch.finish_pass()
            before = wait(watch, late[0])
            app.execute(f"DELETE FROM errors WHERE {condition.format(half=rows // 2)}")
            after, later = wait(watch, late[1]), wait(watch, late[2])
        yield (
            f"A late row among {rows:,}, when {what} is purged",
            f"found in {before:.0f} s before, {after:.0f} s just after, and {later:.0f} s later on",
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


PARTS = {
    part.__name__: part for part in (sizes, finding, starting, view, retyping, purging, sqlite)
}

if __name__ == "__main__":
    # Without workers, all that a statement costs is in its own process.
    with (
        Postgres("-c max_parallel_workers_per_gather=0") as server,
        closing(PostgresApp(server)) as app,
    ):
        chosen = sys.argv[1:2] or PARTS
        table(*(row for name in chosen for row in PARTS[name](app, *sys.argv[2:])))
