"""The cleaner beside one DELETE, on a table of which two thirds have expired."""

import json
import multiprocessing
import re
import statistics
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import psycopg

from benchmarks.measuring import run_measured, table
from tests.support.apps import PostgresApp
from tests.support.servers import Postgres
from tests.support.site import Site

ROWS = 3_000_000
ROUNDS = 3


def fill(app, rows):
    app.execute(f"""
        DROP TABLE IF EXISTS logs;
        CREATE TABLE logs (id bigserial PRIMARY KEY, at timestamptz, message text)
            WITH (autovacuum_enabled = false);
        INSERT INTO logs (at, message)
        SELECT now() - CASE WHEN n <= {rows * 2 // 3} THEN interval '60 days' ELSE '1 day' END
            + n * interval '1ms', 'GET /orders/' || n || ' took a while: ' || md5(n::text)
        FROM generate_series(1, {rows}) n
    """)
    app.execute("VACUUM ANALYZE logs")
    app.execute("CHECKPOINT")


def one_delete(app, rows):
    fill(app, rows)
    began = time.monotonic()
    app.execute("DELETE FROM logs WHERE at < now() - interval '30 days'")
    return time.monotonic() - began


def cleaner(app, site, rows):
    """Seconds from the first question to the last commit, the longest transaction, and MiB."""
    fill(app, rows)
    log = app.server.directory / "log"
    start = log.stat().st_size
    output, memory = run_measured(site.command("clean", "--json"))
    assert json.loads(output)[0]["deleted"] == rows * 2 // 3
    lines = re.findall(
        r"(?m)^([\d.]+) .*duration: ([\d.]+) ms  statement: (BEGIN|COMMIT|ROLLBACK)",
        log.read_text()[start:],
    )
    times = [(float(end), float(took) / 1000, verb) for end, took, verb in lines]
    spans = [b[0] - a[0] + a[1] for a, b in pairwise(times) if a[2] == "BEGIN"]
    return times[-1][0] - times[0][0], max(spans), memory


def write(url, stop, results):
    latencies = []
    with psycopg.connect(url, autocommit=True) as connection:
        while not stop.wait(0.002):
            began = time.monotonic()
            connection.execute("INSERT INTO logs (at, message) VALUES (now(), 'new')")
            latencies.append(time.monotonic() - began)
    results.put(statistics.quantiles(latencies, n=100)[98])


def writers_p99(app, meanwhile):
    fill(app, ROWS)
    stop, results = multiprocessing.Event(), multiprocessing.Queue()
    writer = multiprocessing.Process(target=write, args=(app.owner_url, stop, results))
    writer.start()
    meanwhile()
    stop.set()
    writer.join()
    return results.get() * 1000


def main():
    with (
        Postgres("-c fsync=on -c log_line_prefix='%n '") as server,
        closing(PostgresApp(server)) as app,
        tempfile.TemporaryDirectory() as directory,
    ):
        app.execute("ALTER ROLE deleter SET log_min_duration_statement = 0")
        site = Site(Path(directory), 25)
        site.clean(app)
        rounds = [(one_delete(app, ROWS), *cleaner(app, site, ROWS)) for _ in range(ROUNDS)]
        single, took = (statistics.median(each[n] for each in rounds) for n in (0, 1))
        small = statistics.median(cleaner(app, site, ROWS // 10)[0] for _ in range(ROUNDS))
        site.set("cleaner", load=None)
        alone = writers_p99(app, lambda: time.sleep(4))
        beside = writers_p99(app, lambda: site.run("clean"))
    expired = ROWS * 2 // 3
    table(
        (
            "One DELETE",
            f"{expired / single:,.0f} rows/s, in a transaction of {single * 1000:,.0f} ms",
        ),
        (
            "`alertd clean` at `load = 1`",
            f"{expired / took:,.0f} rows/s: {single / took:.2f} of that",
        ),
        ("Its longest transaction", f"{max(each[2] for each in rounds) * 1000:.0f} ms"),
        ("Its memory", f"{max(each[3] for each in rounds):.0f} MiB"),
        ("Its time per row, against a tenth of the size", f"{took / small / 10:.2f}"),
        ("A writer's p99 insert", f"{alone:.1f} ms alone, {beside:.1f} ms at the default load"),
    )


if __name__ == "__main__":
    main()
