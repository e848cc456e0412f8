"""What is particular to MySQL and MariaDB.

Debian has no MySQL. Where its source differs, MariaDB is made to answer in its way.
"""

import re
from contextlib import closing

import pymysql
import pytest

from alertd.databases.errors import TooSlow
from alertd.databases.pool import connect
from tests.support.apps import MariadbApp
from tests.support.cleaning import ago, clean, create_logs, left
from tests.support.servers import Mariadb, MariadbReplica
from tests.support.waiting import until


@pytest.fixture
def mysql(mariadb, monkeypatch):
    execute = pymysql.cursors.Cursor.execute

    def as_mysql(cursor, sql, *rest):
        if cursor.connection.user != b"root":
            if re.search(r"DELETE FROM (\S+) .*FROM \1", sql):
                raise pymysql.OperationalError(1093, "You can't specify target table")
            if "innodb_lock_wait_timeout = 0" in sql or "max_statement_time" in sql:
                raise pymysql.OperationalError(1231, "Variable can't be set")
            sql = sql.replace("version()", "'8.4.0'").replace("max_execution_time", "@unused")
        return execute(cursor, sql, *rest)

    monkeypatch.setattr(pymysql.cursors.Cursor, "execute", as_mysql)
    return mariadb


def test_a_key_from_another_database(own_mariadb, site):
    app = own_mariadb
    create_logs(app, [90])
    app.execute("CREATE DATABASE other")
    app.execute(f"""CREATE TABLE other.notes (log bigint unsigned,
        FOREIGN KEY (log) REFERENCES {app.name}.logs (id) ON DELETE CASCADE)""")
    app.execute("INSERT INTO other.notes VALUES (1)")
    app.execute("REVOKE REFERENCES ON *.* FROM deleter@localhost")
    app.execute("GRANT REFERENCES ON `%`.* TO deleter@localhost")
    site.clean(app)
    refusal = clean(site).error
    assert "set cascade = true" in refusal
    app.execute(refusal.partition("run: ")[2])
    assert "would delete or change rows of `other`.`notes`" in clean(site).error
    assert app.column("SELECT log FROM other.notes") == [1]


def test_mysql_hides_triggers_without_the_right_to_them(mysql, site):
    create_logs(mysql, [90])
    site.clean(mysql)
    refusal = clean(site).error
    assert "cannot see triggers" in refusal
    mysql.execute(refusal.partition("run: ")[2])
    assert clean(site).deleted == 1


@pytest.mark.parametrize("archive", [None, "archive"])
def test_mysql_and_a_key_to_the_same_table(mysql, site, archive):
    create_logs(mysql, [], ", parent bigint unsigned, FOREIGN KEY (parent) REFERENCES logs (id)")
    ages = [(90, None), (90, 1), (90, None), (1, 3)]
    mysql.insert("logs", "at, parent", [(mysql.stamp(ago(age)), parent) for age, parent in ages])
    site.clean(mysql, cascade=True, archive=archive)
    assert (clean(site).error, left(mysql)) == ("", [3, 4])


def test_mysql_has_a_slow_delete_stopped(mysql, site):
    create_logs(mysql, [90])
    site.clean(mysql)
    with closing(connect(site.config().database["app"])) as session:
        with pytest.raises(TooSlow), session.transaction("READ WRITE", 0.1):
            session.change("DELETE FROM logs WHERE NOT benchmark(1e9, md5(id))")
        assert session.one("SELECT count(*) FROM logs") == 1


def test_a_read_only_server_fails_the_check(own_mariadb, site):
    create_logs(own_mariadb, [90])
    own_mariadb.execute("SET GLOBAL read_only = 1")
    site.clean(own_mariadb)
    assert "this server is read-only" in site.run("check", expect=1).stdout


@pytest.fixture
def replicated():
    with (
        Mariadb("--log-bin=log", "--server-id=1") as primary,
        MariadbReplica(primary) as replica,
        closing(MariadbApp(primary)) as app,
    ):
        app.execute("CREATE TABLE logs (id int, at timestamp NULL)")
        app.insert("logs", "id, at", [(n, app.stamp(ago(90 * (n % 2)))) for n in range(3000)])
        until(lambda: app.column("SHOW REPLICA HOSTS"))
        settle(app, replica)
        yield app, replica


def ask(server, sql):
    with server.connect() as connection, connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchone()[0]


def settle(app, replica):
    [position] = app.column("SELECT @@gtid_binlog_pos")
    assert ask(replica, f"SELECT master_gtid_wait('{position}', 30)") == 0


def test_a_keyless_table_goes_only_when_asked_and_at_the_replicas_size(replicated, site):
    app, replica = replicated
    site.clean(app)
    assert "Give it a primary key, or set max_replica_lag" in clean(site).error
    site.clean(app, max_replica_lag="5s")
    for right in ("REPLICATION MASTER ADMIN", "SLAVE MONITOR"):
        grant = clean(site).error.partition("un: ")[2]
        assert right in grant
        app.execute(grant)
        settle(app, replica)

    with replica.connect(app.name) as holder:  # the replica can apply nothing meanwhile
        holder.query("LOCK TABLES logs READ")
        daemon = site.start("cleaner")
        daemon.until(lambda: any("a replica that is" in line["message"] for line in daemon.log))
        assert 3000 - len(left(app)) in range(1, 10)
    daemon.until(lambda: len(left(app)) == 1500)


def test_replicas_that_are_named(replicated, site):
    app, replica = replicated
    app.execute("GRANT SLAVE MONITOR ON *.* TO deleter@localhost")
    settle(app, replica)
    site.clean(app, max_replica_lag="5s")
    site.set("database.app", replicas=[replica.url("", "deleter")])
    replica.execute("STOP REPLICA")
    assert "it is not replicating" in clean(site).error
    replica.execute("START REPLICA")
    until(lambda: clean(site).deleted)
    assert len(left(app)) == 1500
