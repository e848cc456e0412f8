"""Reading must never get in the way of the application that owns the file."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from alertd.databases.errors import Unreachable
from alertd.databases.sqlite import read_only

# Like PHP: a connection for each request, so the side files come and go.
WRITER = """
import sqlite3, sys, time
for number in range(300):
    connection = sqlite3.connect(sys.argv[1], isolation_level=None)
    connection.execute("PRAGMA synchronous = OFF")
    connection.execute("INSERT INTO errors (message) VALUES (?)", [str(number)])
    connection.close()
    time.sleep(0.002)
"""


@pytest.fixture
def wal(sqlite):
    sqlite.execute("PRAGMA journal_mode = WAL")
    sqlite.create_errors()
    sqlite.log("first")
    return sqlite


def test_rows_still_in_the_wal_are_read(wal, follow):
    assert wal.path.with_name("app.db-wal").stat().st_size
    assert follow(wal).poll() == ["first"]


def test_a_closed_wal_file_is_read_without_leaving_side_files(wal, follow):
    wal.close()
    assert follow(wal).poll() == ["first"]
    assert list(wal.path.parent.iterdir()) == [wal.path]


def test_an_application_that_opens_and_closes_is_followed(wal, follow):
    wal.close()
    reader, read = follow(wal), []
    with subprocess.Popen([sys.executable, "-c", WRITER, wal.path]) as writer:
        while writer.poll() is None:
            read += reader.poll()
    assert writer.returncode == 0
    assert read + reader.poll() == ["first", *map(str, range(300))]


def test_a_missing_file_is_reported_and_not_created(sqlite, follow):
    sqlite.path.unlink()
    with pytest.raises(Unreachable, match="four slashes"):
        follow(sqlite).poll()
    assert not sqlite.path.exists()


def locks_held(path):
    """This process's POSIX locks on the file, as the kernel lists them."""
    ours = f"POSIX .* {os.getpid()} \\w+:\\w+:{path.stat().st_ino} "
    return re.findall(ours, Path("/proc/locks").read_text())


def test_a_read_that_ends_leaves_the_locks_of_other_threads(wal):
    wal.close()
    with closing(wal.connect()) as other:
        other.execute("BEGIN IMMEDIATE")
        assert (before := locks_held(wal.path))
        with read_only.transaction(wal.path):
            pass
        assert locks_held(wal.path) == before


def test_the_descriptor_of_a_replaced_file_is_given_up(sqlite, follow):
    sqlite.create_errors()
    reader, counts = follow(sqlite), []
    for _ in range(5):
        shutil.copy(sqlite.path, copy := sqlite.path.with_name("copy"))
        copy.replace(sqlite.path)
        reader.poll()
        links = (str(each.resolve()) for each in Path("/proc/self/fd").iterdir())
        counts.append(sum(str(sqlite.path) in link for link in links))
    assert len(set(counts)) == 1
