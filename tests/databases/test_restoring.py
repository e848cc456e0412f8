"""Tables that are restored from a dump while the watch goes on polling."""

import subprocess

import pytest

from alertd.databases.errors import DatabaseError

SHAPES = {
    "serial and time": "id {serial}, at {now}, message text",
    "serial": "id {serial}, message text",
    "given key and time": "id int PRIMARY KEY, at {now}, message text",
    "uuid and time": "id char(9) PRIMARY KEY, at {now}, message text",
    "uuid": "id char(9) PRIMARY KEY, message text",
    "two keys": "id int, shop int DEFAULT 1, at {now}, message text, PRIMARY KEY (shop, id)",
    "count": "id {serial}, at {now}, hits int DEFAULT 1, message text",
    "time": "id char(9), at {time}, message text",
    "date": "id char(9), at date DEFAULT '2026-06-01', message text",
    "nothing": "id char(9), message text",
}
DATED = [name for name in SHAPES if "time" in name or name in ("two keys", "count")]
ROWS = 600


def write(app, keys, message=None):
    app.insert("errors", "id, message", [(key, message or f"old {key % 7}") for key in keys])


@pytest.fixture
def watched(follow):
    def watched(app, shape):
        time = f"{app.time} DEFAULT '2026-06-01 12:00:00'"  # so that there are identical rows
        columns = SHAPES[shape].format(serial=app.serial, now=app.now, time=time)
        app.execute(f"CREATE TABLE errors ({columns})")
        if "at " in columns:
            app.execute("CREATE INDEX by_time ON errors (at)")
        write(app, range(1, ROWS + 1))
        reader = follow(app)
        assert len(reader.poll()) == ROWS
        return reader

    return watched


def recreate(app):
    """Leaves the table empty, with its rows in `backup`."""
    if app.backend == "mysql":
        app.await_next_second()
        statements = ["RENAME TABLE errors TO backup", "CREATE TABLE errors LIKE backup"]
    else:
        statements = ["ALTER TABLE errors RENAME TO backup"]
        statements += ["CREATE TABLE errors (LIKE backup INCLUDING ALL)"]
    for statement in statements:
        app.execute(statement)


def bring_back(app, low, high):
    key = "CAST(id AS decimal)"
    app.execute(f"INSERT INTO errors SELECT * FROM backup WHERE {key} BETWEEN {low} AND {high}")


@pytest.mark.parametrize("shape", SHAPES)
def test_pg_restore_with_a_pause_after_each_section(postgres, watched, tmp_path, shape):
    def run(program, *arguments):
        subprocess.run([postgres.server.bin / program, *arguments], check=True)

    reader, dump = watched(postgres, shape), tmp_path / "dump"
    write(postgres, [ROWS + 1], "unread")
    run("pg_dump", "--format=custom", "--table=errors", f"--file={dump}", postgres.owner_url)
    postgres.execute("DROP TABLE errors")
    mailed = []
    for section in ("pre-data", "data", "post-data"):
        run("pg_restore", f"--section={section}", f"--dbname={postgres.owner_url}", dump)
        mailed += reader.poll() + reader.poll(3600)
        reader.configure()
        mailed += reader.poll()
    write(postgres, [ROWS + 2], "old 1")
    assert mailed + reader.poll() == ["unread", "old 1"]


def restore_by_statement(mariadb, reader):
    """Polls after each statement of a real dump. Returns what is mailed, and the outages."""
    server = ["--no-defaults", "--user=root", f"--socket={mariadb.server.socket}"]
    options = ["--skip-add-locks", "--skip-comments", "--net-buffer-length=4096", mariadb.name]
    dump = subprocess.run(["mysqldump", *server, *options], check=True, capture_output=True)
    mariadb.await_next_second()
    mailed, outages = [], []
    for statement in filter(str.strip, dump.stdout.decode().split(";\n")):
        mariadb.execute(statement)
        try:
            if not statement.startswith(("SET", "/*!40")):
                mailed += [event.message for event in reader.step().events]
        except DatabaseError as error:
            outages.append(error.cause)
    return mailed + reader.poll(), outages


@pytest.mark.parametrize("shape", SHAPES)
def test_a_mysqldump(mariadb, watched, shape):
    reader = watched(mariadb, shape)
    assert restore_by_statement(mariadb, reader)[0] == []
    write(mariadb, [ROWS + 1], "old 1")
    assert reader.poll() == ["old 1"]


@pytest.mark.parametrize("shape", ["serial and time", "serial", "time"])
def test_a_mysqldump_with_a_view(mariadb, watched, shape):
    reader = watched(mariadb, shape)
    mariadb.execute("CREATE VIEW all_errors AS SELECT * FROM errors")
    reader.configure(table="all_errors", message="message")
    assert len(reader.poll()) == ROWS
    mailed, outages = restore_by_statement(mariadb, reader)
    assert mailed == []
    assert any("stand-in" in cause for cause in outages)


@pytest.mark.parametrize("shape", DATED)
def test_rows_with_a_time_may_come_back_whenever_and_however(app, watched, shape):
    reader = watched(app, shape)
    app.execute("CREATE TABLE backup AS SELECT * FROM errors")
    app.execute("DELETE FROM errors")
    assert reader.poll() == []
    for low, high in (300, 310), (1, 299), (311, ROWS):
        bring_back(app, low, high)
        assert reader.poll(86400) == []


@pytest.mark.parametrize("shape", ["serial", "date", "nothing"])
@pytest.mark.parametrize("rows", [1, 40])
def test_a_table_that_starts_over_with_the_same_errors_is_no_restore(
    postgres, watched, shape, rows
):
    reader = watched(postgres, shape)
    recreate(postgres)
    assert reader.poll() == []
    write(postgres, range(1, rows + 1))
    assert len(reader.poll()) == rows


@pytest.mark.parametrize("shape", ["serial", "nothing"])
def test_a_new_row_does_not_wait_for_the_rest_of_a_restore(postgres, watched, shape):
    reader = watched(postgres, shape)
    recreate(postgres)
    bring_back(postgres, 1, 400)
    assert reader.step().position.restored == 400
    write(postgres, range(1000, 1150), "new")
    assert [event.message for event in reader.step().events] == ["new"] * 150


@pytest.mark.parametrize("shape", ["serial", "nothing"])
def test_after_an_older_backup_an_error_like_a_lost_one_is_new(served, watched, shape):
    reader = watched(served, shape)
    recreate(served)
    bring_back(served, 1, 400)
    assert reader.poll() == []
    write(served, [401])
    assert reader.poll() == ["old 2"]


def test_a_restore_into_a_table_with_another_type_of_time(postgres, watched):
    reader = watched(postgres, "uuid and time")
    recreate(postgres)
    postgres.execute("ALTER TABLE errors ALTER at TYPE timestamp(0)")
    assert reader.poll() == []
    bring_back(postgres, 1, ROWS)
    write(postgres, [ROWS + 1], "new")
    assert reader.poll() == ["new"]


@pytest.mark.parametrize("shape", ["serial and time", "serial", "time", "nothing"])
def test_a_table_that_starts_over_with_other_columns_loses_no_row(postgres, watched, shape):
    reader = watched(postgres, shape)
    postgres.execute("DROP TABLE errors")
    columns = SHAPES[shape].format(serial=postgres.serial, now="timestamp", time="timestamp")
    postgres.execute(f"CREATE TABLE errors ({columns}, level text)")
    assert reader.poll() == []
    write(postgres, range(1, 401), "new")
    assert reader.poll() == ["new"] * 400
