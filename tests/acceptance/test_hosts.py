"""Two hosts on one state."""

import asyncio
import signal
from contextlib import closing

import pytest

from alertd.state import leases, sources, stores
from alertd.state.store import LeaseLost, StateError
from tests.support.apps import SqliteApp
from tests.support.cleaning import archived, create_logs
from tests.support.site import Site


@pytest.fixture
def hosts(site, smtp, postgres, state_server):
    (site.directory / "two").mkdir()
    postgres.create_errors()
    with closing(Site(site.directory / "two", smtp.port)) as other:
        for name, each in (("one", site), ("two", other)):
            each.set("state", url=state_server.owner_url, host=name)
            each.watch(postgres)
        yield site, other


def owners(site):
    status = site.json("status")
    return [item["owner"] for item in status["sources"] + status["recipients"]]


def test_a_standby_takes_over_from_a_frozen_owner_which_then_adds_nothing(
    hosts, postgres, state_server, smtp
):
    one, two = hosts
    first = one.start()
    postgres.log("before")
    smtp.await_events(1)
    second = two.start()
    assert owners(two) == ["one", "one"]
    first.process.send_signal(signal.SIGSTOP)
    [left] = state_server.column(
        "SELECT max(expires) - date_part('epoch', now()) FROM alertd.lease"
    )
    assert left <= leases.TERM  # which is all that a standby waits for
    postgres.log("meanwhile")
    smtp.await_events(2)
    first.process.send_signal(signal.SIGCONT)
    first.await_pings(15)
    assert owners(one) == ["two", "two"]
    second.stop()
    postgres.log("after")
    smtp.await_events(3)
    assert [mail.events for mail in smtp.mails] == [1, 1, 1]


async def test_a_write_under_a_lease_that_has_passed_on_is_refused(hosts, state_server):
    for host in hosts:
        host.state.mkdir()
    with closing(stores.of(hosts[0].config())) as one, closing(stores.of(hosts[1].config())) as two:
        assert await one.claim("job")
        state_server.execute("UPDATE alertd.lease SET expires = 0")
        assert await two.claim("job")
        with pytest.raises(LeaseLost):
            await one.write("job", lambda tx: sources.advance(tx, "job", "stale"))
        assert await two.read(lambda tx: sources.position(tx, "job")) is None


async def test_a_lease_is_taken_after_an_outage_in_which_none_was_wanted(monkeypatch):
    async def write(operation):
        if is_down:
            raise StateError("it is down")
        return {"job": 1}

    monkeypatch.setattr(leases, "_RENEW_EVERY", 0)
    with closing(leases.Leases(write, "one", None)) as ours:
        is_down = True
        await ours.claim("job")
        await ours.release("job")
        is_down = False
        for pause in (0, 0, 0, 3600, 3600):  # the task that renews has a turn, and then sleeps
            monkeypatch.setattr(leases, "_RENEW_EVERY", pause)
            await asyncio.sleep(0)
        assert await ours.claim("job") == 1


def test_each_host_reads_its_own_files_within_one_budget(hosts, smtp):
    for host, message in zip(hosts, ("first", "second"), strict=True):
        with closing(SqliteApp(host.directory / "app.db")) as app:
            app.create_errors()
            app.log(message)
        host.set("database.app", url="sqlite:///app.db")
        host.set("recipient.ops", limit="2/4s")
        host.once()
    assert len(smtp.mails) == 1
    hosts[0].start()
    smtp.await_events(2)
    assert "in database app on two" in smtp.mails[1].text


def test_a_stopped_mailer_is_warned_of_unless_another_host_does_all_its_work(hosts, postgres, smtp):
    one, two = hosts
    daemon = one.start()
    postgres.log("before")
    smtp.await_events(1)
    assert two.run("alerts").stderr == ""
    two.set("file.app", path="app.log")  # which no other host can read
    assert "mailer: Not running" in two.run("alerts").stderr
    two.remove("file.app")
    daemon.stop()
    assert "mailer: Not running" in two.run("outbox").stderr


def test_one_host_at_a_time_cleans_a_table(hosts, postgres):
    create_logs(postgres, [90] * 60_000)
    for host in hosts:
        host.clean(postgres, archive="archive")
        host.set("cleaner", load=0.3)
    daemons = [host.start("cleaner") for host in hosts]
    daemons[0].until(lambda: postgres.column("SELECT count(*) FROM logs") == [0])
    for daemon in daemons:
        daemon.stop()
    assert sorted(len(archived(host.directory / "archive")) for host in hosts) == [0, 60_000]


def test_while_the_store_is_down_one_notice_goes_and_nothing_is_lost(
    site, own_postgres, sqlite, smtp
):
    sqlite.create_errors()
    site.watch(sqlite)
    site.set("state", url=own_postgres.owner_url)
    daemon = site.start()
    sqlite.log("before")
    daemon.until(lambda: daemon.log[-1]["message"] == "sent a mail")
    own_postgres.server.stop("immediate")
    sqlite.log("meanwhile")
    daemon.until(lambda: smtp.mails[1:])
    own_postgres.server.start()
    daemon.until(lambda: len(smtp.mails) == 4, timeout=90)
    assert smtp.subjects()[1] == "[alertd] alertd cannot write its state"
    assert smtp.events() == 2


def test_moving_the_state_keeps_positions_counts_and_budget(site, sqlite, state_server, smtp):
    sqlite.create_errors()
    site.watch(sqlite)
    for _ in range(2):
        sqlite.log("again")
        site.once()
    site.set("state", url=state_server.url)
    assert "alertd move-state" in site.once(expect=78).stderr
    refusal = site.run("move-state", expect=1).stderr
    state_server.execute(refusal.partition("run: ")[2])
    site.run("move-state")
    site.run("check")
    site.once()
    [mailbox] = site.json("status", expect=1)["recipients"]
    assert (len(smtp.mails), mailbox["waiting_events"], mailbox["budget"]) == (1, 1, 4)


def test_looking_creates_nothing(hosts, state_server):
    hosts[0].run("check")
    hosts[0].run("status", expect=1)
    assert state_server.column("SELECT to_regnamespace('alertd')") == [None]


def test_a_standby_is_unhealthy_while_the_owner_fails(hosts, postgres):
    _, standby = (host.start() for host in hosts)
    postgres.execute("ALTER TABLE errors RENAME TO away")
    standby.await_status("watch.errors: on one: there is no table")
    postgres.execute("ALTER TABLE away RENAME TO errors")
    standby.await_status("Watching")


def test_hosts_that_have_moved_keep_their_kinds_ids_and_stay_apart(site, state_server, smtp):
    (site.directory / "two").mkdir()
    with closing(Site(site.directory / "two", smtp.port)) as other:
        for name, host in (("one", site), ("two", other)):
            with closing(SqliteApp(host.directory / "app.db")) as app:
                app.create_errors()
                host.watch(app)
                app.log("known", f"only on {name}")
                host.once()
                ids = {kind["id"] for kind in host.json("alerts")}
                host.set("state", url=state_server.owner_url, host=name)
                host.run("move-state")
                app.log("known", "only on one")
                host.once()
                assert ids <= {kind["id"] for kind in host.json("alerts")}
    assert sorted(smtp.subjects()[:4]) == [
        f"[errors] {m}" for m in ("known", "known", "only on one", "only on two")
    ]
    assert site.json("status", expect=1)["recipients"][0]["waiting_events"] + len(smtp.mails) == 8
    assert [k["count"] for k in site.json("alerts") if k["title"] == "only on one"] == [1, 2]


def test_hosts_whose_loopback_servers_differ_are_both_watched(hosts, postgres, own_postgres, smtp):
    one, two = hosts
    own_postgres.create_errors()
    two.watch(own_postgres)
    first, second = one.start(), two.start()
    first.await_pings()
    for app, message in ((postgres, "on the first"), (own_postgres, "on the second")):
        app.log(message)
    smtp.await_events(2)
    second.stop()
    own_postgres.server.stop()
    second = two.start()  # and remembers which it is
    own_postgres.server.start()
    own_postgres.connection = own_postgres.connect()
    own_postgres.log("once more")
    smtp.await_events(3)
    assert (owners(one)[0], owners(two)[0]) == ("one", "two")
