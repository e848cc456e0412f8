"""The story that scripts/demo tells."""

import email
import email.policy
import queue
import socket
import sqlite3
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

from aiosmtpd.controller import Controller

CONFIG = """\
[file.shop]
path = "logs/*.log"

[database.shop]
url = "sqlite:///shop.db"

[watch.errors]
table = "errors"

[recipient.ops]
to = "ops@example.com"
limit = "10/min"  # so that the demo is over soon; the default is 10/hour
repeat_after = "2s"

[smtp]
port = {port}

[state]
directory = "state"
"""

LOG = """\
[{time}] production.INFO: Order 1040 was paid
[{time}] production.ERROR: No reply for order 1041 {{"exception":"[object] (App\\\\PaymentTimeout\
(code: 0): No reply for order 1041 at /srv/shop/app/Checkout.php:88)
[stacktrace]
#0 /srv/shop/app/Http/OrderController.php(31): App\\\\Checkout->charge()
#1 {{main}}
"}}
"""
ERRORS = [
    ("critical", "Cannot connect to redis://app:hunter2@cache:6379/0", None),
    ("warning", "Invoice 77 has no VAT number", None),
]
FLOOD = (
    "Deadlock while updating cart {}",
    "Search returned status 503 in {} ms",
    "No image for {}",
)
ROWS = 100_000


class Inbox(queue.Queue):
    async def handle_DATA(self, server, session, envelope):
        self.put(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def write(database, inbox, rows):
    with database:
        database.executemany(
            "INSERT INTO errors (level, message, trace, customer) VALUES (?, ?, ?, 'private')", rows
        )
    return show(inbox, len(rows))


def show(inbox, events):
    """Prints mails until they account for so many events, and returns how many they were."""
    began, counted, mails = time.monotonic(), 0, 0
    while counted < events:
        mail = inbox.get(timeout=60)
        counted, mails = counted + int(mail["X-Alertd-Events"]), mails + 1
        text = f"Subject: {mail['Subject']}\n\n{mail.get_body(['plain']).get_content()}"
        print(f"\n┌ after {time.monotonic() - began:.1f} s")
        print(textwrap.indent(text.replace("\r", "").strip(), "│ ", lambda _: True) + "\n└")
    return mails


def main(directory):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    inbox = Inbox()
    server = Controller(inbox, hostname="127.0.0.1", port=port)
    server.start()
    database = sqlite3.connect(directory / "shop.db")
    database.execute(
        "CREATE TABLE errors (id INTEGER PRIMARY KEY, created_at DEFAULT CURRENT_TIMESTAMP,"
        " level TEXT, message TEXT, trace TEXT, customer TEXT)"
    )
    config = directory / "alertd.conf"
    config.write_text(CONFIG.format(port=port))
    print(f"Running `alertd run mailer` with this config:\n\n{config.read_text()}")
    with (directory / "log").open("w+") as log:
        command = [sys.executable, "-m", "alertd", "run", "mailer", "--config", config]
        mailer = subprocess.Popen(command, stderr=log)
        try:
            print("=== The application writes an error to its log file.")
            (directory / "logs").mkdir()
            (directory / "logs/laravel.log").write_text(LOG.format(time=time.strftime("%F %T")))
            mails = show(inbox, 1)
            print("\n=== It writes two others to a table.")
            mails += sum(write(database, inbox, [error]) for error in ERRORS)
            print(f"\n=== Now it writes {ROWS:,} rows, with one rare error among them.")
            flood = [("error", FLOOD[n % 3].format(n), None) for n in range(ROWS)]
            flood[61_234] = ("critical", "Ledger does not balance", None)
            mails += write(database, inbox, flood)
        except queue.Empty:
            sys.exit(f"No mail came. The mailer's log:\n{Path(log.name).read_text()}")
        finally:
            mailer.terminate()
            mailer.wait()
            server.stop()
    print(f"\n=== {1 + len(ERRORS) + ROWS:,} errors, each counted once, in {mails} mails.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
