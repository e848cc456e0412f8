"""An application's database, as its owner sees it. alertd gets `url`, which may only read."""

import re
import sqlite3
import uuid
from datetime import datetime

import psycopg


class App:
    text = "text"
    reference = "bigint"

    def begin(self):
        connection = self.connect()
        connection.execute("BEGIN")
        return connection

    def create_errors(self, columns="level text, message text", name="errors"):
        columns = re.sub(r"\btext\b", self.text, columns)
        self.execute(f"CREATE TABLE {name} (id {self.serial}, created_at {self.now}, {columns})")

    def log(self, *messages, table="errors"):
        self.insert(table, "message", [(message,) for message in messages])

    def stamp(self, iso):
        """A time with its zone, as a column of type `self.time` takes it."""
        return iso

    def text_in_json(self, column):
        """SQL for a JSON object's "text", which fails on what is not JSON."""
        unless_json = f"(SELECT 1 UNION SELECT if(json_valid({column}), 1, 2))"
        return {
            "postgresql": f"{column}::json ->> 'text'",
            "mysql": f"if({unless_json}, json_value({column}, '$.text'), '')",
            "sqlite": f"{column} ->> 'text'",
        }[self.backend]

    def column(self, sql):
        return [row[0] for row in self.execute(sql)]

    def close(self):
        self.connection.close()


class PostgresApp(App):
    backend = "postgresql"
    serial = "bigserial PRIMARY KEY"
    now = "timestamptz DEFAULT clock_timestamp()"
    blob = "bytea"
    time = "timestamptz"

    def __init__(self, server, options=""):
        self.server = server
        self.name = f"app_{uuid.uuid4().hex[:12]}"
        server.execute(f"CREATE DATABASE {self.name} {options}")
        self.url = server.url(self.name, "reader")
        self.owner_url = server.url(self.name)
        self.cleaner_url = server.url(self.name, "deleter")
        self.connection = self.connect()
        self.execute("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader")
        self.execute("ALTER DEFAULT PRIVILEGES GRANT SELECT, DELETE ON TABLES TO deleter")

    def connect(self):
        return psycopg.connect(self.owner_url, autocommit=True)

    def execute(self, sql):
        if self.connection.closed:
            self.connection = self.connect()
        cursor = self.connection.execute(sql)
        return cursor.fetchall() if cursor.description else None

    def insert(self, table, columns, rows):
        with self.connection.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def empty(self, table="errors"):
        self.execute(f"TRUNCATE {table} RESTART IDENTITY")

    def create_trigger(self, name, event, statement):
        self.execute(f"""
            CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN {statement}; RETURN NULL; END';
            CREATE TRIGGER {name} {event} FOR EACH ROW EXECUTE FUNCTION {name}()
        """)


class MariadbConnection:
    """As psycopg's: it executes, and commits when its block ends."""

    def __init__(self, connection):
        self.raw = connection

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.raw.commit()
        self.close()

    def execute(self, sql):
        cursor = self.raw.cursor()
        cursor.execute(sql)
        return cursor

    def close(self):
        if self.raw.open:
            self.raw.close()


class MariadbApp(App):
    backend = "mysql"
    serial = "bigint unsigned AUTO_INCREMENT PRIMARY KEY"
    reference = "bigint unsigned"
    now = "timestamp(6) NULL DEFAULT now(6)"
    blob = "longblob"
    text = "longtext"
    time = "timestamp NULL"

    def __init__(self, server, options=""):
        self.server = server
        self.name = f"app_{uuid.uuid4().hex[:12]}"
        server.execute(f"CREATE DATABASE {self.name} {options}")
        server.execute(f"GRANT SELECT ON {self.name}.* TO reader@localhost")
        server.execute(f"GRANT SELECT, DELETE ON {self.name}.* TO deleter@localhost")
        self.url, self.cleaner_url = (server.url(self.name, user) for user in ("reader", "deleter"))
        self.owner_url = server.url(self.name)
        self.connection = self.connect()

    def connect(self):
        return MariadbConnection(self.server.connect(self.name))

    def execute(self, sql):
        if not self.connection.raw.open:
            self.connection = self.connect()
        return list(self.connection.execute(sql).fetchall())

    def insert(self, table, columns, rows):
        marks = ", ".join(["%s"] * len(columns.split(",")))
        self.execute("BEGIN")
        self.connection.raw.cursor().executemany(
            f"INSERT INTO {table} ({columns}) VALUES ({marks})", rows
        )
        self.execute("COMMIT")

    def await_next_second(self):
        """MariaDB knows only to the second when a table was created."""
        self.execute("DO sleep(1.02 - microsecond(now(6)) / 1e6)")

    def stamp(self, iso):
        return datetime.fromisoformat(iso).astimezone().replace(tzinfo=None)

    def empty(self, table="errors"):
        self.execute(f"TRUNCATE {table}")

    def create_trigger(self, name, event, statement):
        self.execute(f"CREATE TRIGGER {name} {event} FOR EACH ROW {statement}")


class SqliteApp(App):
    backend = "sqlite"
    serial = "INTEGER PRIMARY KEY"
    now = "TEXT DEFAULT (strftime('%Y-%m-%d %H:%M:%f', 'now'))"
    blob = "BLOB"
    time = "DATETIME"

    def __init__(self, path):
        self.path = path
        self.url = self.owner_url = self.cleaner_url = f"sqlite:///{path}"
        self.connection = self.connect()
        self.execute("PRAGMA synchronous = OFF")

    def connect(self):
        return sqlite3.connect(self.path, isolation_level=None, timeout=20, check_same_thread=False)

    def execute(self, sql):
        return self.connection.execute(sql).fetchall()

    def insert(self, table, columns, rows):
        marks = ", ".join("?" * len(columns.split(",")))
        self.execute("BEGIN")
        self.connection.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks})", rows)
        self.execute("COMMIT")

    def empty(self, table="errors"):
        self.execute(f"DELETE FROM {table}")

    def create_trigger(self, name, event, statement):
        self.execute(f"CREATE TRIGGER {name} {event} BEGIN {statement}; END")
