"""The cleaner on MariaDB, beside one DELETE and Percona's pt-archiver."""

import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.measuring import table
from tests.support.apps import MariadbApp
from tests.support.servers import Mariadb
from tests.support.site import Site

ROWS, EXPIRED = 1_500_000, 1_000_000
OLD = "at < now() - INTERVAL 30 DAY"


def rate(app, delete):
    app.execute("DROP TABLE IF EXISTS logs")
    app.execute(
        "CREATE TABLE logs (id bigint AUTO_INCREMENT PRIMARY KEY, at datetime, message text)"
    )
    app.execute(f"""
        INSERT INTO logs SELECT seq, now() - INTERVAL if(seq <= {EXPIRED}, 60, 1) DAY,
            concat('GET /orders/', seq, ' took a while: ', md5(seq)) FROM seq_1_to_{ROWS}
    """)
    app.execute("SET GLOBAL innodb_max_purge_lag_wait = 0")  # until the last round is purged
    began = time.monotonic()
    delete()
    took = time.monotonic() - began
    assert app.column("SELECT count(*) FROM logs") == [ROWS - EXPIRED]
    return EXPIRED / took


def main():
    options = (
        "--innodb-buffer-pool-size=1G",
        "--innodb-log-file-size=1G",
        "--innodb-flush-log-at-trx-commit=1",
    )
    with (
        Mariadb(*options) as server,
        closing(MariadbApp(server)) as app,
        tempfile.TemporaryDirectory() as directory,
    ):
        site = Site(Path(directory), 25)
        site.clean(app)
        archiver = ["pt-archiver", f"--source=S={server.socket},u=root,D={app.name},t=logs"]
        archiver += ["--purge", f"--where={OLD}", "--no-check-charset", "--no-version-check"]
        archiver += ["--limit=10000", "--commit-each", "--bulk-delete", "--primary-key-only"]
        single = rate(app, lambda: app.execute(f"DELETE FROM logs WHERE {OLD}"))
        ours = rate(app, lambda: site.run("clean"))
        theirs = rate(app, lambda: subprocess.run(archiver, check=True))
    table(
        ("One DELETE", f"{single:,.0f} rows/s"),
        ("`alertd clean` at `load = 1`", f"{ours:,.0f} rows/s: {ours / single:.2f} of that"),
        ("pt-archiver, in bulks of 10,000", f"{theirs:,.0f} rows/s: {theirs / single:.2f} of that"),
    )


if __name__ == "__main__":
    main()
