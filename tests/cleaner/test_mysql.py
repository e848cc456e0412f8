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
from tests.support.cleaning import ago, archived, clean, create_logs, left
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


# A column's type, a value in SQL, and that value in the archive.
VALUES = [
    ("bit(9)", "b'110000001'", "\\x0181"),
    ("point", "point(0, 0)", "\\x" + "00000000" + "0101000000" + "00" * 16),
    ("decimal(65, 30)", f"{'9' * 35}.5", f"{'9' * 35}.5{'0' * 29}"),
    ("double", "-1.5e308", -1.5e308),
    ("bigint unsigned", "18446744073709551615", 2**64 - 1),
    ("time(1)", "'-838:59:58.5'", "-838:59:58.5"),
    ("year", "2155", "2155"),
    ("set('é', 'b') CHARSET utf8mb4", "'é,b'", "é,b"),
    ("text CHARSET latin1", "x'e9'", "é"),
    # Half of a UTF-16 pair, which the server takes though it is no UTF-8.
    ("text CHARSET utf8mb4", "x'61eda0bd'", "a\udced\udca0\udcbd"),
]


@pytest.mark.parametrize(("type_", "sql", "expected"), VALUES)
def test_any_value_is_archived(mariadb, site, type_, sql, expected):
    create_logs(mariadb, [90], f", odd {type_}")
    mariadb.execute(f"UPDATE logs SET odd = {sql}, at = at")
    site.clean(mariadb, archive="archive")
    assert (clean(site).error, left(mariadb)) == ("", [])
    assert [row["odd"] for row in archived(site.directory / "archive")] == [expected]


def test_a_type_that_the_driver_does_not_know_is_archived_as_bytes(mariadb, site, monkeypatch):
    """MySQL 9 sends a VECTOR as its bytes, with the type 242 and the binary character set."""
    parse = pymysql.protocol.FieldDescriptorPacket.__init__

    def as_vector(field, *arguments):
        parse(field, *arguments)
        if field.name == "embedding":
            field.type_code = 242

    monkeypatch.setattr(pymysql.protocol.FieldDescriptorPacket, "__init__", as_vector)
    create_logs(mariadb, [90], ", embedding varbinary(8) DEFAULT x'0000803f00000040'")
    site.clean(mariadb, archive="archive")
    assert clean(site).deleted == 1
    assert archived(site.directory / "archive")[0]["embedding"] == "\\x0000803f00000040"


def test_any_value_can_be_read(mariadb, site):
    mariadb.execute("CREATE TABLE odd (number decimal(65, 30), text text CHARSET utf8mb4)")
    mariadb.execute(f"INSERT INTO odd VALUES ({'9' * 35}.5, x'61eda0bd')")
    site.clean(mariadb)
    with closing(connect(site.config().database["app"])) as session:
        assert session.rows("SELECT * FROM odd") == [(1e35, "a\ufffd\ufffd\ufffd")]


def test_a_foreign_key_may_rest_on_an_ignored_index(own_mariadb, site):
    own_mariadb.execute("CREATE TABLE logs (id int, at datetime, INDEX (id) IGNORED)")
    own_mariadb.execute("REVOKE REFERENCES ON *.* FROM deleter@localhost")
    site.clean(own_mariadb)
    assert "cannot see foreign keys" in clean(site).error


def test_an_ignored_index_finds_no_rows_but_keeps_them_unique(mariadb, site):
    mariadb.execute("""CREATE TABLE logs (
        id int PRIMARY KEY, code int NOT NULL, at datetime,
        UNIQUE (code) IGNORED, INDEX (at) IGNORED
    )""")
    site.clean(mariadb)
    with closing(connect(site.config().database["app"])) as session:
        columns = session.describe("logs").columns
    assert [(each.indexed, each.unique) for each in columns] == [
        (True, True),
        (False, True),
        (False, False),
    ]
