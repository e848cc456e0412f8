"""Throwaway database servers, on loopback and in directories of their own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
import pymysql

from tests.support.waiting import free_port, until


class Postgres:
    def __init__(self, options=""):
        self._options = options
        self.bin = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
        self.directory = Path(tempfile.mkdtemp(prefix="alertd-postgres-"))
        self.data = self.directory / "data"
        self.port = free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self.directory, self._user)

    def __enter__(self):
        options = ("--no-sync", "--auth=trust", "--username=postgres", "--locale=C.UTF-8")
        self.run("initdb", *options, self.data)
        self.start()
        self.execute("CREATE ROLE reader LOGIN; CREATE ROLE deleter LOGIN")
        return self

    def __exit__(self, *_):
        if (self.data / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.directory)

    def run(self, program, *arguments):
        subprocess.run(
            [self.bin / program, *arguments],
            user=self._user,
            cwd=self.directory,
            check=True,
            stdout=subprocess.DEVNULL,
        )

    def start(self):
        options = (
            f"-p {self.port} -k {self.directory} -h 127.0.0.1"
            f" -c fsync=off -c max_prepared_transactions=4 {self._options}"
        )
        self.run("pg_ctl", "start", "-D", self.data, "-l", self.directory / "log", "-o", options)

    def stop(self, mode="fast"):
        self.run("pg_ctl", "stop", "-D", self.data, "-m", mode)

    def url(self, database, user="postgres", port=None):
        return f"postgresql://{user}@127.0.0.1:{port or self.port}/{database}"

    def execute(self, sql):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(sql)


class Replica(Postgres):
    def __init__(self, primary):
        super().__init__("-c wal_receiver_status_interval=1")
        self._primary = primary

    def __enter__(self):
        source = self._primary.url("postgres")
        self.run("pg_basebackup", "-RNc", "fast", "-d", source, "-D", self.data)
        self.start()
        return self


class Mariadb:
    def __init__(self, *options):
        self.directory = Path(tempfile.mkdtemp(prefix="alertd-mariadb-"))
        self.socket = self.directory / "socket"
        self.port = free_port()
        self._common = [
            "--no-defaults",
            f"--datadir={self.directory}/data",
            f"--tmpdir={self.directory}",
        ]
        self._common += ["--innodb-log-file-size=32M", "--max-allowed-packet=128M"] + [
            "--user=root"
        ] * (os.geteuid() == 0)
        self._options = options

    def __enter__(self):
        install = ["mariadb-install-db", *self._common, "--skip-test-db"]
        subprocess.run(
            [*install, "--auth-root-authentication-method=normal"], check=True, capture_output=True
        )
        self.start()
        self.execute("CREATE USER reader@localhost, deleter@localhost")
        self.execute("GRANT REFERENCES ON *.* TO deleter@localhost")
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.directory)

    def start(self):
        options = [f"--socket={self.socket}", f"--port={self.port}", "--bind-address=127.0.0.1"]
        options += ["--innodb-flush-log-at-trx-commit=2", "--character-set-server=utf8mb4"]
        with (self.directory / "log").open("a") as log:
            self._process = subprocess.Popen(
                ["/usr/sbin/mariadbd", *self._common, *options, *self._options], stderr=log
            )
        until(self._answers, explain=(self.directory / "log").read_text)

    def stop(self, mode="fast"):
        self._process.kill() if mode == "immediate" else self._process.terminate()
        self._process.wait()

    def url(self, database, user="root", port=None):
        return f"mysql://{user}@127.0.0.1:{port or self.port}/{database}"

    def connect(self, database=None):
        return pymysql.connect(
            unix_socket=str(self.socket),
            user="root",
            database=database,
            autocommit=True,
            sql_mode="ANSI_QUOTES",
            ssl_disabled=True,
        )

    def execute(self, sql):
        with self.connect() as connection:
            connection.query(sql)

    def _answers(self):
        with suppress(pymysql.Error):
            self.execute("DO 1")
            return True
        return False


class MariadbReplica(Mariadb):
    """Of a server that has a binary log. It is given what that has done from now on."""

    def __init__(self, primary):
        super().__init__("--server-id=2", "--report-host=127.0.0.1")
        self._primary = primary

    def __enter__(self):
        super().__enter__()
        with self._primary.connect() as connection, connection.cursor() as cursor:
            cursor.execute("SHOW MASTER STATUS")
            file, position, *_ = cursor.fetchone()
        self.execute(f"""
            CHANGE MASTER TO master_host = '127.0.0.1', master_port = {self._primary.port},
                master_user = 'root', master_log_file = '{file}', master_log_pos = {position}
        """)
        self.execute("START REPLICA")
        return self
