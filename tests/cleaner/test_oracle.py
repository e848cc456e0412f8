"""Random tables, against a plain reading of the promise."""

import random
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from alertd.cleaner import slice_size
from alertd.cleaner.plan import UNDATED
from tests.support.cleaning import archived, clean

KEEP = timedelta(days=30)
MARGIN = timedelta(minutes=10)  # around the cut-off, which moves while the test runs
ZONES = [None, "UTC", "Asia/Tokyo", "America/Los_Angeles", "Pacific/Kiritimati"]
WESTMOST = timezone(timedelta(hours=-12))

TYPES = {
    "postgresql": {
        "timestamptz": (["zoned"], [None, "-infinity", "0001-01-01 00:00Z", "1970-01-01 00:00Z"]),
        "timestamp": (["naive"], [None, "1970-01-01 01:00"]),
        "date": (["date"], [None, "1970-01-01"]),
        "text": (
            ["zoned", "naive", "date", "1"],
            [None, "", "now", "2020-02-30", "0000-00-00", "0"],
        ),
        "integer": (["1"], [None, 0, -1, 20200131]),
        "bigint": (["1", "1000", "1000000"], [None, 0, 202001311200]),
        "float8": (["1"], [None, 0, "NaN"]),
    },
    "mysql": {
        "timestamp NULL": (["session"], [None, "0000-00-00 00:00:00"]),
        "datetime(6)": (["naive"], [None, "0000-00-00 00:00:00", "2020-00-00 00:00:00"]),
        "date": (["date"], [None, "0000-00-00"]),
        "varchar(70)": (["zoned", "naive", "date", "1"], [None, "", "now", "2020-02-30", "0"]),
        "int unsigned": (["1"], [None, 0, 20200131]),
        "bigint": (["1", "1000", "1000000"], [None, 0, 202001311200]),
    },
    "sqlite": {
        "TEXT": (["zoned", "naive", "date", "1"], [None, "", "now", "12:00", "2020-02-30"]),
        "DATETIME": (["zoned", "naive", "1000"], [None, 0, "0000-00-00 00:00:00", b"\xff"]),
        "INTEGER": (["1", "1000", "1000000"], [None, 0, 20200131, "soon"]),
    },
}


def written(moment, forms, zone, chance):
    """The value in the row, and the latest moment that it can stand for."""
    form = chance.choice(forms)
    reading = ZoneInfo(zone) if zone else WESTMOST
    if form == "zoned":
        comma = "." if len(forms) == 1 else chance.choice(".,")  # which only text can have
        offset = timezone(timedelta(minutes=chance.choice([0, 330, -480])))
        if len(forms) > 1 and chance.random() < 0.3:  # as Go prints a time
            name = chance.choice(["UTC", "CEST", "-03", "+0530 m=+0.004"])
            return f"{moment.astimezone(offset):%Y-%m-%d %H:%M:%S.%f %z} {name}", moment
        return moment.astimezone(offset).isoformat(chance.choice("T ")).replace(".", comma), moment
    if form == "session":
        return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}", moment
    if form == "naive":
        return f"{moment.astimezone(reading):%Y-%m-%d %H:%M:%S}", moment
    if form == "date":
        day = moment.astimezone(reading).replace(hour=23, minute=59, second=59)
        return f"{day:%Y-%m-%d}", day
    return int(moment.timestamp()) * int(form), moment


def create(app, type_, chance):
    columns = f"n int, at {type_}, topic varchar(9)"
    shapes = (
        ["plain", "partitioned", "inherited"] if app.backend == "postgresql" else ["plain", "keyed"]
    )
    match chance.choice(shapes):
        case "partitioned":
            app.execute(f"CREATE TABLE logs ({columns}) PARTITION BY HASH (n)")
            for part in range(3):
                bounds = f"FOR VALUES WITH (MODULUS 3, REMAINDER {part})"
                app.execute(f"CREATE TABLE part{part} PARTITION OF logs {bounds}")
            return ["logs"]
        case "inherited":
            app.execute(f"CREATE TABLE logs ({columns}); CREATE TABLE child () INHERITS (logs)")
            return ["logs", "child"]
        case "keyed" if app.backend == "mysql":
            engine = chance.choice(["InnoDB", "MyISAM"])
            app.execute(f"CREATE TABLE logs ({columns}, PRIMARY KEY (topic, n)) ENGINE = {engine}")
        case "keyed":
            app.execute(f"CREATE TABLE logs ({columns}, PRIMARY KEY (topic, n)) WITHOUT ROWID")
        case _:
            app.execute(f"CREATE TABLE logs ({columns})")
    return ["logs"]


@pytest.mark.parametrize("seed", range(42))
def test_exactly_the_expired_rows_go(app, site, seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(slice_size, "_FIRST", 7)  # many slices, even of a small table
    monkeypatch.setattr(slice_size, "_MOST", 60)
    types = TYPES[app.backend]
    type_ = list(types)[seed % len(types)]
    (forms, junk), zone = types[type_], chance.choice(ZONES)
    narrowed, archiving = chance.random() < 0.3, chance.random() < 0.3
    tables = create(app, type_, chance)
    if chance.random() < 0.5:
        app.execute("CREATE INDEX by_time ON logs (at)")

    cutoff, rows, doomed, undated = datetime.now(UTC) - KEEP, [], set(), 0
    for number in range(900):
        topic = chance.choice(["audit", "web"])
        concerned = topic == "web" or not narrowed
        if chance.random() < 0.1:
            rows.append((number, chance.choice(junk), topic))
            undated += concerned
            continue
        moment = cutoff + chance.uniform(-1, 1) * timedelta(days=chance.choice([0.1, 2, 40]))
        value, latest = written(moment, forms, zone, chance)
        if abs(latest - cutoff) > MARGIN:
            rows.append((number, value, topic))
            doomed |= {number} if latest < cutoff and concerned else set()
    for index, table in enumerate(tables):
        app.insert(table, "n, at, topic", rows[index :: len(tables)])

    where = "topic = 'web' OR n < 0" if narrowed else None
    site.clean(app, timezone=zone, where=where, archive="archive" if archiving else None)
    record = clean(site)
    assert record.error == ""
    assert set(app.column("SELECT n FROM logs")) == {row[0] for row in rows} - doomed
    assert (record.deleted, record.kept) == (len(doomed), {UNDATED: undated})
    if archiving:
        assert sorted(row["n"] for row in archived(site.directory / "archive")) == sorted(doomed)
