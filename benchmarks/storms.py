"""Storms of what applications really write, beside a bare read of the same table.

scripts/bench storms [NAME...]
"""

import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.mailing import ALIKE, LETTERS, TWENTY_KINDS, bare_read, fill
from benchmarks.measuring import run_measured, table
from tests.support.apps import PostgresApp
from tests.support.mail import MailServer
from tests.support.servers import Postgres
from tests.support.site import Site

ROUNDS = 3
WORD = LETTERS.format("n * 7919 % 1000003")
CALLS = "\n".join(
    f"#{number} /srv/shop/vendor/laravel/framework/src/Illuminate/Step{number}.php({number * 7}): "
    + ("Pipeline->handle(Object(Request), Array)" if number % 4 else "Route->run(''%2$s'', %1$s)")
    for number in range(2, 37)
)
TRACE = f"""App\\Exceptions\\PaymentFailed: Card declined for order %1$s in /srv/shop/app/Pay.php:88
Stack trace:
#0 /srv/shop/app/Checkout.php(31): App\\Pay->charge(%1$s, ''%2$s@example.com'')
#1 /srv/shop/app/Routes.php(12): App\\Checkout->step%3$s(''%2$s'')
{CALLS}
#37 {{main}}"""
# SQL for a message, and how many rows.
STORMS = {
    "numbers": ("Differ in numbers and UUIDs", TWENTY_KINDS, 1_000_000),
    "traces": (
        "A 4 kB PHP trace with varying arguments",
        f"format('{TRACE}', n, {WORD}, {ALIKE})",
        200_000,
    ),
    "names": (
        "Differ in an e-mail address and a file name",
        f"format('Step %3$s could not send %2$s_%1$s.pdf to %2$s.%3$s@example.com: the mailbox is "
        f"full', n % 97, {WORD}, {ALIKE})",
        1_000_000,
    ),
    "json": (
        "A JSON object",
        f"json_build_object('level', 'error', 'message', 'Step ' || {ALIKE} || ' failed for order '"
        f" || n, 'request_id', md5(n::text)::uuid, 'user', {WORD}, 'took_ms', n % 977)::text",
        1_000_000,
    ),
}


def storm(app, rows):
    """Seconds from the start to the last mail, and MiB. With --once, no count waits as a repeat."""
    (smtp := MailServer()).start()
    with tempfile.TemporaryDirectory() as path, closing(Site(Path(path), smtp.port)) as site:
        site.watch(app)
        began = time.time()
        _, memory = run_measured(site.command("run", "mailer", "--once"))
    smtp.stop()
    assert smtp.events() == rows
    return smtp.mails[-1].arrived - began, memory


def measure(app, title, message, rows):
    fill(app, rows, message)
    rounds = [(bare_read(app), *storm(app, rows)) for _ in range(ROUNDS)]
    bare, seconds, memory = map(statistics.median, zip(*rounds, strict=True))
    rate = rows / seconds
    return title, f"{rate:,.0f} rows/s, {rate / bare:.2f} of a bare read; {memory:.0f} MiB"


if __name__ == "__main__":
    with Postgres() as server, closing(PostgresApp(server)) as app:
        table(*(measure(app, *STORMS[name]) for name in sys.argv[1:] or STORMS))
