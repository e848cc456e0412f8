"""Storms of what applications really write, beside a bare read of the same table.

The daemon is running, and has seen no error yet, when all the rows are committed at once.

scripts/bench storms [NAME...]
"""

import statistics
import sys
import time
from contextlib import closing

from benchmarks.mailing import (
    ALIKE,
    LETTERS,
    TWENTY_KINDS,
    bare_read,
    cpu_seconds,
    fill,
    mailer,
    peak_mib,
)
from benchmarks.measuring import table
from tests.support.apps import PostgresApp
from tests.support.servers import Postgres

ROUNDS = 3
START_UP = 2  # seconds, after which the daemon is idle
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
FRAMES = "\n".join(
    f'  File "/srv/venv/lib/python3.11/site-packages/django/step{number}.py", line {number * 7}, '
    f"in handle\n    response = get_response(request, *args, **kwargs)"
    for number in range(28)
)
TRACEBACK = f"""Internal Server Error: /orders/%1$s/pay?coupon=%2$s
Traceback (most recent call last):
{FRAMES}
  File "/srv/shop/views.py", line 88, in step%3$s
    charge(order)
shop.errors.PaymentFailed: Card declined for order %1$s: {{"holder": "%2$s", "status": 402}}"""
# SQL for a message, and how many rows.
STORMS = {
    "numbers": ("Differ in numbers and UUIDs", TWENTY_KINDS, 1_000_000),
    "traces": (
        "A 4 kB PHP trace with varying arguments",
        f"format('{TRACE}', n, {WORD}, {ALIKE})",
        100_000,
    ),
    "tracebacks": (
        "A 4 kB Python trace with a varying URL and message",
        f"format('{TRACEBACK}', n, {WORD}, {ALIKE})",
        100_000,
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
    """Seconds from the commit to the last mail, the daemon's CPU seconds meanwhile, and its MiB."""
    app.execute("TRUNCATE errors")
    with mailer(app) as (_, smtp, pid):
        time.sleep(START_UP)
        app.execute("INSERT INTO errors SELECT * FROM prepared")
        began, cpu = time.time(), cpu_seconds(pid)
        smtp.await_events(rows, timeout=300)
        return smtp.mails[-1].arrived - began, cpu_seconds(pid) - cpu, peak_mib(pid)


def measure(app, title, message, rows):
    fill(app, rows, message)
    app.execute("DROP TABLE IF EXISTS prepared; CREATE UNLOGGED TABLE prepared AS TABLE errors")
    rounds = [(bare_read(app), *storm(app, rows)) for _ in range(ROUNDS)]
    bare, seconds, cpu, memory = map(statistics.median, zip(*rounds, strict=True))
    rate = rows / seconds
    return title, (
        f"{rate:,.0f} rows/s, {rate / bare:.2f} of a bare read; "
        f"{cpu:.1f} s of CPU in {seconds:.1f} s; {memory:.0f} MiB"
    )


if __name__ == "__main__":
    with Postgres() as server, closing(PostgresApp(server)) as app:
        table(*(measure(app, *STORMS[name]) for name in sys.argv[1:] or STORMS))
