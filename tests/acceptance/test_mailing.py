"""The mailer as a real process, on real servers."""

import asyncio
import itertools
import random
import threading
import time

from tests.support.waiting import until

WORDS = (
    "alpha bravo charlie delta echo foxtrot golf hotel india juliett kilo lima mike november "
    "oscar papa quebec romeo sierra tango"
).split()


def test_three_different_errors_give_three_mails(site, app, smtp):
    app.create_errors()
    site.watch(app)
    daemon = site.start()
    for count, word in enumerate(WORDS[:3], 1):
        app.log(word)
        smtp.await_events(count)
    daemon.stop()
    assert smtp.subjects() == ["[errors] alpha", "[errors] bravo", "[errors] charlie"]
    headers = smtp.mails[0].message
    assert headers["X-Alertd-Sources"] == "watch.errors"
    assert headers["Auto-Submitted"] == "auto-generated"
    assert abs(headers["Date"].datetime.timestamp() - smtp.mails[0].arrived) < 60


def test_a_flood_gives_a_few_small_mails_that_show_the_rare_error(site, app, smtp):
    app.create_errors()
    site.watch(app)
    site.set("recipient.ops", repeat_after="5s")
    site.start()
    flood = [f"{WORDS[n % 20]} failed for order {n} from 10.0.{n % 256}.1" for n in range(100_000)]
    flood[77_777] = "the ledger does not balance"
    app.log(*flood)
    smtp.await_events(100_000, timeout=90)
    assert len(smtp.mails) <= 5
    assert max(len(mail.raw) for mail in smtp.mails) < 40_000
    assert any("the ledger does not balance" in mail.subject for mail in smtp.mails)


def write_awkwardly(app, seed, stop):
    chance = random.Random(seed)
    with app.connect() as connection:
        while not stop.is_set():
            connection.execute("BEGIN")
            key = "DEFAULT"
            if chance.random() < 0.3 and app.backend == "postgresql":
                [key] = connection.execute("SELECT nextval('errors_id_seq')").fetchone()
                time.sleep(chance.random() * 0.2)
            message = f"{chance.choice(WORDS)} {chance.randrange(1000)}"
            connection.execute(f"INSERT INTO errors (id, message) VALUES ({key}, '{message}')")
            time.sleep(chance.choice([0, 0, 0, 0.002, 0.02, 0.3]))
            connection.execute("ROLLBACK" if chance.random() < 0.2 else "COMMIT")


def test_eight_awkward_writers_and_repeated_sigkill(site, served, smtp):
    served.create_errors()
    # So short a window leaves it to the fence to catch late commits. MySQL's does not cover
    # the moment between taking a key and writing the row.
    site.watch(
        served, late_window="1ms" if served.backend == "postgresql" else "1s", interval="20ms"
    )
    site.set("recipient.ops", limit="1000/s", repeat_after="50ms")
    stop, chance = threading.Event(), random.Random(0)
    writers = [threading.Thread(target=write_awkwardly, args=(served, n, stop)) for n in range(8)]
    for writer in writers:
        writer.start()
    try:
        for _ in range(15):
            daemon = site.start()
            if chance.random() < 0.3:  # while the server has a mail and has not yet said so
                smtp.judge = lambda mail, daemon=daemon: daemon.process.kill()
                daemon.process.wait(60)
                smtp.judge = lambda mail: None
            else:
                time.sleep(chance.random())
            daemon.kill()
    finally:
        stop.set()
        for writer in writers:
            writer.join()
    [committed] = served.column("SELECT count(*) FROM errors")
    daemon = site.start()
    smtp.await_events(committed)
    daemon.stop()
    site.once()
    assert smtp.events() == committed > 300
    assert len({mail.id for mail in smtp.mails}) < len(smtp.mails)
    assert len({mail.id for mail in smtp.mails}) == len({mail.raw for mail in smtp.mails})


def test_no_window_holds_too_many_mails_across_restarts_and_an_outage(site, sqlite, smtp):
    sqlite.create_errors()
    site.watch(sqlite)
    site.set("recipient.ops", limit="4/3s")
    kinds = (" ".join(words) for words in itertools.product(WORDS, repeat=3))

    def flood(seconds):
        for _ in range(seconds * 20):
            sqlite.log(next(kinds))
            time.sleep(0.05)

    for _ in range(4):
        daemon = site.start()
        flood(1)
        daemon.kill()
    site.start()
    smtp.stop()
    flood(6)
    smtp.start()
    flood(6)
    smtp.await_events(320)
    times = [mail.arrived for mail in smtp.mails]
    assert len(times) > 4
    assert min(later - earlier for earlier, later in zip(times, times[4:], strict=False)) > 3


def test_no_row_stops_a_watch_or_adds_a_header(site, app, smtp):
    app.create_errors(f"level text, message text, trace {app.blob}")
    site.watch(app, columns="*")
    site.set("recipient.ops", limit="100/min")
    rows = [
        (None, None, None, None),
        ("infinity", "error", "x" * 10_000_000, b"\xff\x00" * 5_000_000),
        ("-infinity", "a\r\nBcc: x@y", "one\r\nBcc: x@y\r\n\r\n.\r\nQUIT", b""),
        ("10000-01-01", "9" * 5000, "=?utf-8?q?a=0D=0ABcc:_x@y?=", "ü".encode()),
        ("0001-01-01 00:00:00+14", "", "<script>alert(1)</script> \x1b[2J\u2028", None),
        ("9999-12-31 23:59:59-12", "错误", "支付失败 🔥 خطأ", None),
    ]
    app.insert("errors", "created_at, level, message, trace", rows)
    if app.backend == "sqlite":
        app.execute("INSERT INTO errors VALUES (7, 1e999, 1.5, CAST(x'ff00fe' AS TEXT), 42)")
    app.log("the last")
    site.once()
    assert smtp.events() == len(smtp.mails) == len(app.column("SELECT id FROM errors"))
    assert len({tuple(mail.message.keys()) for mail in smtp.mails}) == 1
    assert "Bcc" not in smtp.mails[0].message
    assert max(len(mail.raw) for mail in smtp.mails) < 100_000
    assert {"[errors] 支付失败 🔥 خطأ", "[errors] (no message)"} < set(smtp.subjects())


async def test_idle_watches_are_glanced_at_together_and_miss_nothing(site, served, bench, smtp):
    served.create_errors()
    served.create_errors(name="others")
    site.watch(served)
    site.set("watch.others", table="others")
    site.set("recipient.ops", limit="100/min")

    async def after_some_polls():
        for _ in range(3):
            await asyncio.gather(*(job.run_once() for job in bench.jobs.values()))
        return smtp.events()

    await bench.turn()
    with served.begin() as slow:
        slow.execute("INSERT INTO errors (message) VALUES ('slow')")
        assert await after_some_polls() == 0
        served.log("quick")
        assert await after_some_polls() == 1
    assert await after_some_polls() == 2
    served.execute("DROP TABLE others")
    served.log("despite the other")
    assert await after_some_polls() == 3
    assert [name for name, job in bench.jobs.items() if job.outage] == ["watch.others"]


def test_many_watches_share_a_few_connections(site, postgres, smtp):
    postgres.create_errors()
    postgres.log("x")
    site.watch(postgres)
    for number in range(19):
        site.set(f"watch.more{number}", table="errors")
    site.set("recipient.ops", limit="100/min")
    site.start()
    smtp.await_events(20)
    connections = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'alertd'"
    assert until(lambda: postgres.column(f"{connections} AND datname = current_database()")[0]) <= 4
