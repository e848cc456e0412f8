"""Writers, mailers and cleaners on one table, under faults chosen at random.

For a long run: python -m tests.soak.soak FAULTS own|shared [SEED]
"""

import os
import random
import resource
import signal
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psycopg

from tests.soak import bursts, log_files, other_tables
from tests.soak.oracle import Evidence, verdicts
from tests.support.apps import PostgresApp
from tests.support.cleaning import archived
from tests.support.mail import MailServer
from tests.support.network import Proxy
from tests.support.servers import Postgres
from tests.support.site import Site
from tests.support.waiting import until

LIMIT, WINDOW = 6, 3
AGES = {"young": "now()", "old": "now() - interval '9 days'", "undated": "NULL"}


def word(number):
    return "".join(chr(ord("g") + int(digit)) for digit in str(number))


class Daemon:
    """Restarted when it ends, as systemd would."""

    def __init__(self, site, name, environment):
        self.site = site
        self._command = [sys.executable, Path(__file__).with_name("launch.py")]
        self._command += site.command("run", name)[3:]
        self._environment = environment
        self.log = []
        self._start()

    def _start(self):
        self.process = subprocess.Popen(
            self._command, env=self._environment, stderr=subprocess.PIPE, text=True
        )
        threading.Thread(target=self.log.extend, args=[self.process.stderr], daemon=True).start()

    def supervise(self):
        if self.process.poll() is not None:
            self._start()

    def signal(self, number):
        self.process.send_signal(number)


class Soak:
    def __init__(self, stack, directory, *, shared, seed, sabotage):
        self.chance = random.Random(seed)
        self.server = stack.enter_context(Postgres())
        self.app = stack.enter_context(closing(PostgresApp(self.server)))
        self.proxy = stack.enter_context(Proxy(self.server.port))
        self.smtp = MailServer()
        self.smtp.start()
        stack.callback(self.smtp.stop)
        self.evidence = Evidence(LIMIT, WINDOW, allowance=2 * shared)
        self.stopping = threading.Event()
        self.app.execute("""
            CREATE TABLE errors (id bigserial PRIMARY KEY, at timestamptz, message text);
            CREATE TABLE ledger (id bigint, age text);
            CREATE SCHEMA alertd AUTHORIZATION deleter
        """)
        self.app.execute(other_tables.SCHEMA)
        self.clocks, self.daemons, self.sites = [], [], []
        for host in ("one", "two")[: 1 + shared]:
            (directory / host).mkdir()
            self.sites.append(site := Site(directory / host, self.smtp.port))
            url = self.server.url(self.app.name, "deleter", self.proxy.port)
            site.set("state", **({"url": url, "host": host} if shared else {}))
            site.set("database.app", url=url)
            site.set("watch.errors", table="errors")
            for name, keys in other_tables.WATCHES.items():
                site.set(f"watch.{name}", **keys)
            site.set("file.log", path="app.log")
            site.set("recipient.ops", limit=f"{LIMIT}/{WINDOW}s", repeat_after="1s")
            site.set("cleaner", interval="1s")
            site.set("clean.errors", table="errors", keep="7 days", archive="archive")
            self.clocks.append(clock := directory / host / "clock")
            clock.write_bytes(struct.pack("d", 0))
            environment = os.environ | {"SOAK_CLOCK": str(clock), "SOAK_SABOTAGE": sabotage}
            self.daemons += [Daemon(site, name, environment) for name in ("mailer", "cleaner")]
        stack.callback(self.end)

    def end(self):
        self.stopping.set()
        for daemon in self.daemons:
            daemon.process.kill()
            daemon.process.wait()

    def write(self, seed):
        """The ledger has what has committed, in the same transaction and out of alertd's way."""
        chance = random.Random(seed)
        while not self.stopping.wait(0.05):
            try:
                with self.app.connect() as connection:
                    connection.execute("SET lock_timeout = '1s'")
                    while not self.stopping.wait(0.03):
                        age = chance.choice(["young", "old", "old", "undated"])
                        connection.execute("BEGIN")
                        [key] = connection.execute("SELECT nextval('errors_id_seq')").fetchone()
                        time.sleep(chance.choice([0, 0, 0.01, 0.4]))
                        message = f"{word(chance.randrange(200))} failed {key}"
                        connection.execute(
                            f"INSERT INTO errors VALUES ({key}, {AGES[age]}, '{message}')"
                        )
                        connection.execute(f"INSERT INTO ledger VALUES ({key}, '{age}')")
                        if chance.random() < 0.015:
                            bursts.insert(connection, bursts.at_random(chance, message))
                        for statement in other_tables.statements(chance):
                            connection.execute(statement)
                        time.sleep(chance.choice([0, 0, 0.01, 0.4]))
                        connection.execute("ROLLBACK" if chance.random() < 0.15 else "COMMIT")
            except psycopg.errors.LockNotAvailable as error:
                self.evidence.writer_errors.append(str(error))
            except psycopg.OperationalError:
                pass  # the server is being restarted

    def pause(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(0.05)
            for daemon in self.daemons:
                daemon.supervise()

    def victim(self):
        return self.chance.choice(self.daemons + self.daemons[::2])  # mailers twice as often

    @contextmanager
    def sigkill(self):
        self.victim().signal(signal.SIGKILL)
        yield

    @contextmanager
    def sigstop(self):
        (victim := self.victim()).signal(signal.SIGSTOP)
        self.pause(13 if self.chance.random() < 0.04 else 0)  # past a lease
        yield
        victim.signal(signal.SIGCONT)

    @contextmanager
    def reload(self):
        self.victim().signal(signal.SIGHUP)
        yield

    @contextmanager
    def database_restart(self):
        self.server.stop(self.chance.choice(["fast", "immediate"]))
        yield
        self.server.start()

    @contextmanager
    def silent_database(self):
        self.proxy.silent = True
        yield
        self.proxy.silent = False

    @contextmanager
    def smtp_outage(self):
        self.smtp.stop()
        yield
        self.smtp.start()

    @contextmanager
    def smtp_misbehaves(self):
        verdict = self.chance.choice(["451 later", "554 no", "drop"])
        self.smtp.judge = lambda mail: verdict
        yield
        self.smtp.judge = lambda mail: None

    @contextmanager
    def full_disk(self):
        pid = self.victim().process.pid
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        yield
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

    @contextmanager
    def clock_step(self):
        with self.chance.choice(self.clocks).open("r+b") as clock:
            clock.write(
                struct.pack("d", self.chance.choice([-86400, -3600, -5, 0, 5, 3600, 86400]))
            )
        yield

    def run(self, faults):
        sorts = [self.sigkill, self.sigstop, self.reload, self.database_restart, self.clock_step]
        sorts += [self.silent_database, self.smtp_outage, self.smtp_misbehaves, self.full_disk]
        writers = [
            threading.Thread(target=self.write, args=[self.chance.random()]) for _ in range(6)
        ]
        for writer in writers:
            writer.start()
        pool, log = ThreadPoolExecutor(), self.sites[0].directory / "app.log"
        until(lambda: self.smtp.mails)  # by when a first run, which skips the rotated past, is over
        logged = pool.submit(log_files.write, log, self.chance.random(), self.stopping)
        done = Counter()
        while done.total() < faults:
            with ExitStack() as several:
                for fault in self.chance.sample(
                    sorts, min(self.chance.choice([1, 2, 3]), faults - done.total())
                ):
                    several.enter_context(fault())
                    done[fault.__name__] += 1
                self.pause(self.chance.random() * 0.4)
            self.pause(self.chance.random() * 0.5)
            if self.chance.random() < 0.15:  # or back-offs would keep the daemons out of the way
                self.wake()
        self.calm_flood()
        self.stopping.set()
        for writer in writers:
            writer.join()
        self.evidence.logged = logged.result()
        return self.judge(), done

    def wake(self):
        for daemon in self.daemons:
            daemon.signal(signal.SIGHUP)

    def arrival(self, text):
        def found():
            self.pause(0.05)
            return [mail.arrived for mail in self.smtp.mails if text in mail.subject + mail.text]

        return until(found, 60, lambda: "".join(self.daemons[0].log[-9:]))[0]

    def calm_flood(self):
        self.pause(1)
        self.wake()
        self.app.connection = self.app.connect()
        texts = [f"rare {word(number)}" for number in range(4)]
        texts.append(f"RareError: {bursts.POSTGRES}")  # which joins the incident
        for number, text in enumerate(texts):
            bursts.insert(self.app.connection, bursts.of_outage(self.chance, bursts.POSTGRES))
            if number == 1:  # its first mail has a wait of its own, for more signs
                self.arrival("PostgreSQL (db.example:5432) is unreachable")
            if number == 2:
                bursts.insert(self.app.connection, bursts.of_surge(texts[0]))
            began = time.time()
            self.app.execute(
                f"WITH new AS (INSERT INTO errors (at, message) VALUES (now(), '{text}')"
                " RETURNING id) INSERT INTO ledger SELECT id, 'young' FROM new"
            )
            arrived = self.arrival(text.partition(":")[0])
            if number > 1:  # once all is back
                self.evidence.waits.append(arrived - began)
            [age] = self.app.column(
                "SELECT coalesce(max(date_part('epoch', now() - xact_start)), 0)"
                " FROM pg_stat_activity WHERE application_name = 'alertd'"
            )
            self.evidence.longest_transaction = max(
                self.evidence.longest_transaction, age * (number > 1)
            )

    def judge(self):
        evidence = self.evidence
        evidence.committed = dict(self.app.execute("SELECT id, age FROM ledger"))
        evidence.mails = self.smtp.mails
        with suppress(AssertionError):
            for statement, text in (
                ("ADD later date", "has failed"),
                ("DROP later", "works again"),
            ):
                before = len(evidence.mails)
                self.app.execute(f"ALTER TABLE errors {statement}")
                self.wake()
                until(
                    lambda n=before, text=text: any(text in m.text for m in evidence.mails[n:]), 30
                )
            evidence.failure_was_told = True

        def is_settled():
            outbox = self.sites[0].json("outbox")
            evidence.refused = {
                m["message_id"]: m["events"] for m in outbox if m["state"] == "refused"
            }
            [evidence.other_events] = self.app.column("SELECT count(*) FROM noted")
            return 1 not in verdicts(evidence)

        with suppress(AssertionError):
            until(is_settled, 15)
            self.app.execute("; ".join(other_tables.afterwards()))
            until(is_settled, 15)
        self.pause(2)  # for any row that would be counted twice
        self.end()
        is_settled()
        evidence.surviving = set(self.app.column("SELECT id FROM errors"))
        evidence.archived = {
            row["id"] for s in self.sites for row in archived(s.directory / "archive")
        }
        evidence.bugs = [line for d in self.daemons for line in d.log if "Traceback" in line]
        return evidence


def soak(faults, *, shared, seed=0, sabotage=""):
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        return Soak(stack, Path(directory), shared=shared, seed=seed, sabotage=sabotage).run(faults)


if __name__ == "__main__":
    found, injected = soak(
        int(sys.argv[1]), shared=sys.argv[2] == "shared", seed=int((*sys.argv, 0)[3])
    )
    cleaned = len(found.committed.keys() - found.surviving)
    print(dict(injected))
    print(f"{len(found.committed)} rows, {cleaned} cleaned, {len(found.mails)} mails")
    print(verdicts(found) or "Every promise held.")
    sys.exit(bool(verdicts(found)))
