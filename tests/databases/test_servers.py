"""Encodings, sockets, TLS, poolers and replicas, and what an idle poll costs."""

import getpass
import os
import subprocess
from contextlib import closing

import pymysql
import pytest
import trustme

from alertd.databases.errors import DatabaseError, Unreachable
from tests.support.apps import MariadbApp, PostgresApp
from tests.support.cleaning import archived, clean, create_logs, left
from tests.support.network import Proxy
from tests.support.servers import Mariadb, Replica
from tests.support.waiting import free_port


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_postgres_in_another_encoding(postgres_server, follow, site, encoding):
    options = f"TEMPLATE template0 ENCODING {encoding} LOCALE 'C'"
    with closing(PostgresApp(postgres_server, options)) as app:
        app.execute("SET client_encoding = UTF8")
        app.execute(
            "CREATE TABLE \"Größe\" (id serial, at date DEFAULT '2020-01-01', message text)"
        )
        app.log("Grüße", "x" * 9000, table='"Größe"')
        app.execute(
            r"""INSERT INTO "Größe" (message) VALUES (convert_from('\x41e9', 'SQL_ASCII'))"""
        )
        site.watch(app, table="Größe")
        assert [kind["title"][:5] for kind in site.json("preview", "errors")] == [
            "Grüße",
            "xxxxx",
            "Aé" if encoding == "LATIN1" else "A\ufffd",
        ]
        site.remove("watch.errors")
        site.clean(app, table="Größe", archive="archive")
        assert clean(site).deleted == len(archived(site.directory / "archive")) == 3


@pytest.mark.parametrize(("charset", "text"), [("latin1", "Grüße €"), ("utf8mb4", "支付 🔥")])
@pytest.mark.parametrize("engine", ["InnoDB", "MyISAM"])
def test_mariadb_charsets_engines_and_names(mariadb, follow, charset, text, engine):
    mariadb.execute(
        'CREATE TABLE "Fehler `ü`" ("Id" serial, "Time" datetime, "Message" text)'
        f" ENGINE = {engine} CHARSET = {charset}"
    )
    mariadb.insert('"Fehler `ü`"', "Time, Message", [("0000-00-00 00:00:00", text)])
    assert follow(mariadb, table="Fehler `ü`", where=f"Message = '{text}'").poll() == [text]


def test_mariadb_through_its_socket_and_with_a_password(mariadb, site):
    mariadb.create_errors()
    user = mariadb.name
    site.watch(mariadb)
    site.set(
        "database.app", url=f"mariadb://{user}@localhost/{user}?unix_socket={mariadb.server.socket}"
    )
    report = site.run("check", expect=1).stdout
    assert f"CREATE USER '{user}'@'localhost' IDENTIFIED VIA unix_socket;" in report
    daemon = site.start()
    error = daemon.until(lambda: site.json("status", expect=None)["sources"][0]["error"])
    assert error.partition(". As root")[2] in report
    assert "GRANT SELECT" in error
    daemon.stop()
    mariadb.execute(f"CREATE USER {user}@localhost IDENTIFIED BY 'pä§§ 🔑'")
    mariadb.execute(report.partition("VIA unix_socket; ")[2].partition("\n")[0])
    (site.directory / "password").write_text("pä§§ 🔑\n")
    site.set("database.app", password_file="password")
    site.run("check")


def test_mariadb_tls_is_verified(tmp_path, mariadb, follow):
    authority, stranger = trustme.CA(), trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "server"
    )
    authority.cert_pem.write_to_path(tmp_path / "ca")
    stranger.cert_pem.write_to_path(tmp_path / "other")
    options = (f"--ssl-cert={tmp_path}/server", f"--ssl-key={tmp_path}/server")
    with Mariadb(*options) as server, closing(MariadbApp(server)) as app:
        app.create_errors()
        app.log("in private")
        app.execute("ALTER USER reader@localhost REQUIRE SSL")
        url = app.url
        app.url = f"{url}?ssl-ca={tmp_path}/ca"
        assert follow(app).poll() == ["in private"]
        for app.url in (
            f"{url}?ssl-ca={tmp_path}/other",
            f"{url.replace('127.0.0.1', 'localhost')}?ssl-ca={tmp_path}/ca",
            f"{mariadb.url}?ssl-ca={tmp_path}/ca",  # which offers none
        ):
            with pytest.raises(Unreachable, match="ssl-ca"):
                follow(app)


def test_mariadb_is_not_cleaned_by_a_login_that_cannot_see_foreign_keys(mariadb, site):
    create_logs(mariadb, [90])
    mariadb.execute(f"CREATE USER {mariadb.name}@localhost")
    site.clean(mariadb)
    site.set("database.app", url=mariadb.server.url(mariadb.name, mariadb.name))
    mariadb.execute(f"GRANT SELECT ON logs TO {mariadb.name}@localhost")
    for right in ("SELECT, DELETE", "REFERENCES"):
        grant = clean(site).error.partition("un: ")[2]
        assert grant.startswith(f"GRANT {right} ON")
        mariadb.execute(grant)
    assert clean(site).deleted == 1


def test_mariadb_skips_locked_and_referenced_rows(mariadb, site):
    create_logs(mariadb, [90] * 2000)
    mariadb.execute(
        "CREATE TABLE tickets (log bigint unsigned, FOREIGN KEY (log) REFERENCES logs (id))"
    )
    mariadb.execute("INSERT INTO tickets VALUES (7)")
    site.clean(mariadb, archive="archive")
    with mariadb.begin() as other:
        other.execute("SELECT 1 FROM logs WHERE id = 1500 FOR UPDATE")
        other.execute("INSERT INTO logs (at) VALUES (now())")
        assert sum(clean(site).kept.values()) == 2
    assert left(mariadb) == [7, 1500, 2001]
    assert len(archived(site.directory / "archive")) == 1998


@pytest.fixture
def pooler(postgres):
    """PgBouncer in transaction mode, with a single connection to the server."""
    port, directory = free_port(), postgres.server.directory
    (directory / "users").write_text('"deleter" ""\n')
    (directory / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.server.port}\n[pgbouncer]\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = trust\n"
        f"auth_file = {directory}/users\npool_mode = transaction\ndefault_pool_size = 1\n"
    )
    user = "postgres" if os.geteuid() == 0 else getpass.getuser()
    command = ["/usr/sbin/pgbouncer", directory / "pgbouncer.ini"]
    with subprocess.Popen(command, user=user, stderr=subprocess.PIPE, text=True) as process:
        assert any("process up" in line for line in process.stderr)
        yield postgres.server.url(postgres.name, "deleter", port)
        process.kill()


def test_through_pgbouncer(postgres, pooler, site, smtp):
    create_logs(postgres, [90, 1])
    site.clean(postgres, archive="archive")
    site.set("database.app", url=pooler)
    postgres.execute("CREATE SCHEMA alertd AUTHORIZATION deleter")
    site.set("state", url=pooler)
    for number in range(6):
        site.set(f"watch.w{number}", table="logs")
    site.once()
    assert (smtp.events(), clean(site).deleted) == (12, 1)
    shown = ["psql", "-Atc", "SHOW statement_timeout", pooler]
    assert subprocess.check_output(shown, text=True) == "0\n"


def test_on_a_replica(own_postgres, site, smtp):
    app = own_postgres
    app.create_errors()
    with Replica(app.server) as replica:
        site.watch(app)
        site.set("database.app", url=replica.url(app.name, "reader"))
        site.start()
        app.log("replicated")
        smtp.await_events(1)
        app.execute("INSERT INTO errors (id, message) VALUES (-5, 'behind the cursor')")
        smtp.await_events(2)


@pytest.mark.parametrize("key", ["id bigserial PRIMARY KEY,", ""])
def test_a_poll_of_a_million_rows_reads_a_handful_of_pages(postgres, follow, key):
    postgres.execute(f"""
        CREATE UNLOGGED TABLE errors ({key} at timestamptz, message text);
        INSERT INTO errors (at, message)
        SELECT now() - (1e6 - n) * interval '1s', 'failed' FROM generate_series(1, 1000000) n;
        CREATE INDEX ON errors (at); ANALYZE errors
    """)
    reader = follow(postgres, start="now")
    reader.poll()

    def pages():
        reader.session.rows("SELECT pg_stat_force_next_flush()")
        return reader.session.one(
            "SELECT heap_blks_read + heap_blks_hit + idx_blks_read + idx_blks_hit"
            " FROM pg_statio_user_tables"
        )

    before = pages()
    assert reader.step(begins_pass=False).events == []
    assert 0 < pages() - before < 100  # of some 10,000


@pytest.mark.parametrize("key", ["id serial,", ""])
def test_and_in_mariadb_a_handful_of_rows(mariadb, follow, key):
    mariadb.execute(f"CREATE TABLE errors ({key} at datetime, message text, KEY (at))")
    mariadb.execute(
        "INSERT INTO errors (at, message)"
        " SELECT now() - INTERVAL 200000 - seq SECOND, 'failed' FROM seq_1_to_200000"
    )
    mariadb.execute("ANALYZE TABLE errors")
    reader = follow(mariadb, start="now")
    reader.poll()

    def rows():
        return int(reader.session.rows("SHOW SESSION STATUS LIKE 'Rows_read'")[0][1])

    before = rows()
    assert reader.step(begins_pass=False).events == []
    assert 0 < rows() - before < 3000  # of which 2,000 are just behind the cursor


async def test_without_an_index_polls_are_rarer(postgres, site, bench):
    postgres.execute("CREATE TABLE errors AS SELECT now() AS at, 'failed' AS message")
    site.watch(postgres, where="pg_sleep(0.1) IS NULL")  # as slow as a scan of a large table
    await bench.restart()
    assert await bench.jobs["watch.errors"].step() >= 3
    assert "CREATE INDEX CONCURRENTLY ON public.errors (at);" in site.run("check").stdout


def test_the_first_of_several_hosts_that_answers(postgres, site, follow):
    postgres.create_errors()
    postgres.log("found")
    with Proxy(postgres.server.port) as silent:
        silent.silent = True
        hosts = f"127.0.0.1:{silent.port},127.0.0.1:{postgres.server.port}"
        postgres.url = f"postgresql://reader@{hosts}/{postgres.name}?connect_timeout=2"
        assert follow(postgres).poll() == ["found"]
    assert site.config().database["app"].url.without_password() == postgres.url


def test_pymysql_can_log_in_as_mysql_asks_without_tls():
    assert pymysql._auth._have_cryptography


def test_a_wrong_name_is_shown_in_quotes(app, follow):
    app.create_errors()
    with pytest.raises(DatabaseError, match=r'view "errors\.".* Did you mean "errors"\?'):
        follow(app, table="errors.").poll()
    with pytest.raises(DatabaseError, match='"my<no-break space>errors"'):
        follow(app, table="my\xa0errors").poll()
