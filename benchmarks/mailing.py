"""The mailer in storms and at rest, beside a bare read and Prometheus's Alertmanager."""

import http.client
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

from aiosmtpd.controller import Controller

from benchmarks.measuring import table
from tests.support.apps import PostgresApp
from tests.support.mail import MailServer
from tests.support.servers import Postgres
from tests.support.site import Site
from tests.support.waiting import free_port, until

LETTERS = "translate(({})::text, '0123456789', 'ghijklmnop')"
ALIKE, DIFFERENT = LETTERS.format("n % 20"), LETTERS.format("n")
# Of about 200 bytes.
NUMBERS = """'Step ' || {kind} || ' failed for order ' || n || ' of customer ' || n * 7 % 9973
    || ' in request ' || md5(n::text)::uuid
    || ': the gateway closed the connection before it had sent a complete reply'"""
TWENTY_KINDS = NUMBERS.format(kind=ALIKE)


def fill(app, rows, message=TWENTY_KINDS):
    app.execute(f"""
        DROP TABLE IF EXISTS errors;
        CREATE UNLOGGED TABLE errors (id bigint, created_at timestamptz, level text, message text);
        INSERT INTO errors SELECT n, now() + n * interval '1ms', 'error', {message}
        FROM generate_series(1::bigint, {rows}) n;
        ALTER TABLE errors ADD PRIMARY KEY (id)
    """)
    app.execute("VACUUM ANALYZE errors")


def bare_read(app):
    began, last = time.monotonic(), 0
    while rows := app.execute(f"SELECT * FROM errors WHERE id > {last} ORDER BY id LIMIT 5000"):
        last = rows[-1][0]
    return last / (time.monotonic() - began)


def peak_mib(pid, field="VmHWM"):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def mailer(app, **watches):
    smtp = MailServer()
    smtp.start()
    with (
        tempfile.TemporaryDirectory() as directory,
        closing(Site(Path(directory), smtp.port)) as site,
    ):
        site.set("mailer", interval=None)
        site.set("database.app", url=app.url)
        site.set("recipient.ops", limit="100/10s", repeat_after="2s")
        for name, keys in (watches or {"errors": {"table": "errors"}}).items():
            site.set(f"watch.{name}", **keys)
        process = subprocess.Popen(site.command("run", "mailer"), stderr=subprocess.DEVNULL)
        try:
            yield site, smtp, process.pid
        finally:
            process.kill()
            process.wait()
            smtp.stop()


def storm(app, rows):
    """Seconds from the start to the last mail, MiB, the state's MiB, and the mails."""
    began = time.time()
    with mailer(app) as (site, smtp, pid):
        smtp.await_events(rows, timeout=900)
        state = sum(file.stat().st_size for file in site.state.iterdir()) / 2**20
        return smtp.mails[-1].arrived - began, peak_mib(pid), state, smtp.mails


def growth(app):
    fill(app, 1_000_000)
    less, memory, _, _ = storm(app, 1_000_000)
    fill(app, 10_000_000)
    seconds, more, _, _ = storm(app, 10_000_000)
    yield (
        "10 million rows of 20 kinds, against 1 million",
        f"{10 * less / seconds:.2f} of the rate, {more / memory:.2f} of the memory",
    )


def different(app):
    fill(app, 1_000_000, NUMBERS.format(kind=DIFFERENT))
    seconds, memory, state, mails = storm(app, 1_000_000)
    largest = max(len(mail.raw) for mail in mails) / 1000
    yield (
        "1 million rows, all different",
        f"counted exactly in {seconds:.0f} s; {memory:.0f} MiB, {state:.0f} MiB of state, "
        f"mails of up to {largest:.0f} kB",
    )


class Sink:
    """Keeps only when each mail came, its size, and how many alerts its subject counts."""

    def __init__(self):
        self.last, self.largest, self.firing = 0, 0, {}

    async def handle_DATA(self, server, session, envelope):
        count, kind = re.search(rb"FIRING:(\d+)\] (\w+)", envelope.content[:2000]).groups()
        self.firing[kind] = int(count)
        self.last, self.largest = time.time(), max(self.largest, len(envelope.content))
        return "250 OK"


def alertmanager(app):
    fill(app, 100_000)
    seconds, memory, _, mails = storm(app, 100_000)
    alerts = [
        {"labels": {"alertname": text.split()[1], "id": str(key)}, "annotations": {"message": text}}
        for key, text in app.execute("SELECT id, message FROM errors")
    ]
    batches = [json.dumps(alerts[n : n + 1000]) for n in range(0, len(alerts), 1000)]
    sink, port = Sink(), free_port()
    smtp = Controller(sink, hostname="127.0.0.1", port=free_port(), data_size_limit=0)
    smtp.start()
    route = {
        "receiver": "ops",
        "group_by": ["alertname"],
        "group_wait": "0s",
        "group_interval": "5s",
    }
    mail = {"to": "ops@example.com", "from": "a@example.com", "require_tls": False}
    receiver = {"name": "ops", "email_configs": [mail | {"smarthost": f"127.0.0.1:{smtp.port}"}]}
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "config").write_text(json.dumps({"route": route, "receivers": [receiver]}))
        options = [f"--config.file={directory}/config", f"--storage.path={directory}"]
        options += [f"--web.listen-address=127.0.0.1:{port}", "--cluster.listen-address="]
        with subprocess.Popen(
            ["prometheus-alertmanager", *options], stderr=subprocess.PIPE
        ) as peer:
            try:
                assert any(b"Listening" in line for line in peer.stderr)
                time.sleep(0.2)
                began, client = time.time(), http.client.HTTPConnection("127.0.0.1", port)
                for batch in batches:
                    client.request(
                        "POST", "/api/v2/alerts", batch, {"Content-Type": "application/json"}
                    )
                    assert client.getresponse().read() == b""
                until(lambda: sum(sink.firing.values()) == len(alerts), 600)
                theirs, their_memory = sink.last - began, peak_mib(peer.pid)
            finally:
                peer.kill()
                smtp.stop()
    yield (
        "100,000 events of 20 kinds",
        f"{seconds:.1f} s, {memory:.0f} MiB, {max(len(m.raw) for m in mails) / 1000:.0f} kB. "
        f"Alertmanager: {theirs:.1f} s, {their_memory:,.0f} MiB, {sink.largest / 1e6:.1f} MB. "
        f"That is {seconds / theirs:.2f} of its time and {memory / their_memory:.3f} of its memory",
    )


def latency(app):
    fill(app, 4_000_000)
    app.execute(
        "DROP TABLE IF EXISTS quiet; CREATE TABLE quiet (id serial PRIMARY KEY, message text)"
    )
    watches = {"errors": {"table": "errors"}, "quiet": {"table": "quiet"}}
    with mailer(app, **watches) as (_, smtp, _):
        until(lambda: smtp.mails)
        written = {}
        while len(written) < 100 and smtp.events() < 3_500_000:
            text = "rare " + "".join(chr(ord("g") + byte % 20) for byte in uuid.uuid4().bytes[:7])
            written[text] = time.time()
            app.log(text, table="quiet")
            time.sleep(0.31)
        waits = [
            until(lambda text=text: [m.arrived for m in smtp.mails if text in m.text])[0] - began
            for text, began in written.items()
        ]
    p99 = statistics.quantiles(waits, n=100, method="inclusive")[98]
    yield "A new error during a storm on another watch", f"p99 of {len(waits)}: {p99:.2f} s"


def idle(app):
    fill(app, 10)
    for count in (1, 100):
        with mailer(app, **{f"w{n}": {"table": "errors"} for n in range(count)}) as (
            _,
            smtp,
            pid,
        ):
            smtp.await_events(10 * count)
            while time.time() < smtp.mails[-1].arrived + 3:  # later ones name what was counted
                time.sleep(0.1)
            io = Path(f"/proc/{pid}/io")
            cpu, wrote = cpu_seconds(pid), re.search(r"write_bytes: \d+", io.read_text())[0]
            time.sleep(30)
            share = (cpu_seconds(pid) - cpu) / 30
            [connections] = app.column(
                "SELECT count(*) FROM pg_stat_activity WHERE usename = 'reader'"
            )
            yield (
                f"Idle after a mail, {count} watch{'es' * (count > 1)}",
                f"{peak_mib(pid, 'VmRSS'):.0f} MiB, {share:.2%} of a core, {connections} of 4 "
                f"connections, {'no' if wrote in io.read_text() else 'some'} disk writes",
            )


PARTS = (growth, alertmanager, different, latency, idle)

if __name__ == "__main__":
    with Postgres() as server, closing(PostgresApp(server)) as app:
        chosen = [part for part in PARTS if part.__name__ in sys.argv or not sys.argv[1:]]
        table(*(row for part in chosen for row in part(app)))
