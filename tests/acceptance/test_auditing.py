"""The audit, as the daemons and their users see it."""

import asyncio
import subprocess
import time
import uuid

import pytest

from alertd.tables import batch_size
from tests.support.cleaning import clean
from tests.support.waiting import until


def test_the_daemon_finds_a_row_far_behind_the_cursor_and_says_when_it_looked(app, site, smtp):
    app.create_errors()
    app.insert("errors", "id, message", [(n, "old") for n in range(2, 5000)])
    site.watch(app, start="now")
    site.start().await_status("Watching")
    until(lambda: site.json("status")["sources"][0]["last_audit"])
    app.insert("errors", "id, message", [(1, "missed")])
    smtp.await_events(1)
    assert "Audited" in site.run("status").stdout


def test_once_does_what_is_due(app, site, smtp):
    app.create_errors("message text, status text")
    app.insert("errors", "message, status", [("job", "queued")] * 5000)
    site.watch(app, where="status = 'failed'")
    site.once()
    app.execute("UPDATE errors SET status = 'failed' WHERE id = 9")
    site.once()
    assert smtp.events() == 1


@pytest.mark.parametrize("key", ["bigint", "char(36)"])
def test_the_cleaner_spares_a_row_that_the_cursor_has_passed_by(app, site, smtp, key):
    app.execute(f"CREATE TABLE logs (id {key} PRIMARY KEY, created_at {app.time}, message text)")
    app.execute("CREATE INDEX by_time ON logs (created_at)")

    def write(number, year, text):
        row = (number if key == "bigint" else str(uuid.uuid4()), f"{year}-01-01 00:00:00", text)
        app.insert("logs", "id, created_at, message", [row])

    site.watch(app, table="logs")
    site.clean(app)
    write(50, 2012, "read")
    site.once()
    write(7, 2011, "passed by")
    write(60, 2037, "young")
    assert clean(site).deleted == 1
    site.once()
    assert (clean(site).deleted, smtp.events()) == (1, 3)


@pytest.mark.parametrize("key", ["int PRIMARY KEY", "char(9) PRIMARY KEY", "char(9)"])
def test_a_time_changes_its_type_between_a_mailer_and_a_cleaner(served, site, smtp, key):
    was, alter = {
        "postgresql": ("timestamp", "ALTER at TYPE timestamptz USING at AT TIME ZONE 'Asia/Tokyo'"),
        "mysql": ("datetime", "MODIFY at datetime(6)"),
    }[served.backend]
    served.execute(f"CREATE TABLE logs (id {key}, at {was}, message text)")
    site.watch(served, table="logs")
    site.clean(served, time="at")
    served.insert("logs", "id, at, message", [(n, f"2012-01-0{n}", "read") for n in (2, 3, 4)])
    site.once()
    unread = [(1, "2012-01-01", "unread"), (5, "2012-01-05", "unread")]
    served.insert("logs", "id, at, message", unread)
    served.execute(f"ALTER TABLE logs {alter}")
    clean(site)
    assert served.column("SELECT count(*) FROM logs WHERE message = 'unread'") == [2]
    site.once()
    clean(site)
    assert (smtp.events(), served.column("SELECT count(*) FROM logs")) == (5, [0])


@pytest.mark.parametrize(
    "columns", ["id serial PRIMARY KEY,", "id text PRIMARY KEY DEFAULT random(),", ""]
)
def test_the_daemon_goes_on_through_a_migration_and_a_restore(
    postgres, site, smtp, tmp_path, columns
):
    def run(program, *arguments):
        subprocess.run([postgres.server.bin / program, *arguments], check=True)

    def log_and_await(message):
        postgres.log(message)
        until(lambda: any(message in mail.text for mail in smtp.mails))

    postgres.execute(f"CREATE TABLE errors ({columns} at timestamp DEFAULT now(), message text)")
    postgres.log(*["old"] * 200)
    site.watch(postgres)
    site.start()
    smtp.await_events(200)
    postgres.execute("ALTER TABLE errors ALTER at TYPE timestamptz")
    log_and_await("migrated")
    dump = tmp_path / "dump"
    run("pg_dump", "--format=custom", f"--file={dump}", postgres.owner_url)
    postgres.execute("DROP TABLE errors")
    for section in ("pre-data", "data", "post-data"):
        run("pg_restore", f"--section={section}", f"--dbname={postgres.owner_url}", dump)
        time.sleep(1.5)  # for polls, which leave no sign
    log_and_await("restored")
    assert not any("old" in mail.subject for mail in smtp.mails[1:])
    assert smtp.events() == 202


async def test_an_idle_table_is_left_alone(postgres, site, bench):
    async def last_audit(after):
        for seconds in (after, *[10] * 8):  # with time for the rests of a pass
            await bench.turn(seconds)
        return bench.jobs["watch.errors"].details().last_audit

    postgres.create_errors()
    site.watch(postgres, late_window="1h")
    last = await last_audit(0)
    assert await last_audit(3000) == last
    assert await last_audit(1000) > last


@pytest.mark.parametrize("columns", ["id integer PRIMARY KEY, message text", "message text"])
async def test_a_watch_that_falls_ever_further_behind_says_so(sqlite, site, smtp, bench, columns):
    sqlite.execute(f"CREATE TABLE errors ({columns})")
    site.watch(sqlite)
    await bench.restart()
    watch = bench.jobs["watch.errors"]
    for _ in range(4):
        sqlite.insert("errors", "message", [(f"storm {n}",) for n in range(12_000)])
        bench.clock.now += 50
        await watch.step()
    step = asyncio.create_task(watch.step())  # and it is nearly always in the middle of one
    await asyncio.sleep(0)
    assert "faster than they can be read" in watch.details().error
    await step
    for _ in range(2):
        await bench.turn(3600)
    assert watch.details().error is None
    assert any("has caught up" in mail.text for mail in smtp.mails)
    assert smtp.events() == 48_000


async def test_a_pass_that_is_resumed_is_followed_by_a_whole_one(
    sqlite, site, smtp, bench, monkeypatch
):
    sqlite.create_errors("message text, status text")
    sqlite.insert("errors", "message, status", [("job", "queued")] * 5000)
    site.watch(sqlite, where="status = 'failed'")
    await bench.turn()
    await bench.restart()
    with monkeypatch.context() as patched:
        patched.setattr("alertd.tables.poll._SHARE", 1e-6)  # so that it has to rest at once
        await bench.turn(60)
    await bench.restart()
    sqlite.execute("UPDATE errors SET status = 'failed' WHERE id = 9")
    await bench.turn(86400)
    assert smtp.events() == 1


@pytest.mark.parametrize("columns", ["id integer PRIMARY KEY, message text", "message text"])
async def test_huge_rows_that_hold_up_commits_are_fetched_a_few_at_a_time(
    sqlite, site, smtp, bench, monkeypatch, columns
):
    monkeypatch.setattr("alertd.tables.batch_size._LONGEST_HOLD", -1)  # so every fetch is too long
    sqlite.execute(f"CREATE TABLE errors ({columns})")
    sqlite.insert("errors", "message", [(f"dump {n} {'word ' * 8000}",) for n in range(40)])
    fetched, fetch = [], batch_size.fetch

    def recording(*arguments, **options):
        rows, used = fetch(*arguments, **options)
        fetched.append(len(rows))
        return rows, used

    monkeypatch.setattr(batch_size, "fetch", recording)
    site.watch(sqlite)
    for _ in range(2):
        await bench.turn(3600)
    assert smtp.events() == 40
    assert max(fetched) <= 8
