from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from alertd.databases.errors import DatabaseError
from alertd.tables.marks import mark_of
from alertd.times import to_time


@pytest.mark.parametrize(
    ("columns", "roles"),
    [
        (
            'wid int PRIMARY KEY, uid int, type text, message text, severity int, "timestamp" int',
            ("wid", "timestamp", "severity", "message"),
        ),
        (
            "id int PRIMARY KEY, queue text, payload text, exception text, failed_at timestamp",
            ("id", "failed_at", None, "exception"),
        ),
        (
            "id int PRIMARY KEY, updated timestamp, create_datetime timestamp, level int, msg text",
            ("id", "create_datetime", "level", "msg"),
        ),
        (
            '"Id" int PRIMARY KEY, "RaisedOn" timestamp, "LogLevel" text, "Fehler ü" text',
            ("Id", "RaisedOn", "LogLevel", "Fehler ü"),
        ),
    ],
)
def test_columns_are_recognised(app, follow, columns, roles):
    app.execute(f"CREATE TABLE errors ({columns})")
    reader = follow(app)
    reader.poll()
    layout = reader.layout
    found = (layout.key, layout.time, layout.level, layout.message)
    assert tuple(term and term.name for term in found) == roles


def test_rows_that_where_leaves_out_are_passed(app, follow):
    app.create_errors()
    app.log("keep 100%?", "drop", "keep this", "drop")
    reader = follow(app, where="message LIKE 'keep%' OR message = '?'")
    assert reader.poll() == ["keep 100%?", "keep this"]
    assert reader.position.cursor == mark_of(5)


def test_a_row_that_an_expression_fails_on_is_reported_and_passed(app, follow):
    app.create_errors()
    app.log(*['{"text": "fine"}'] * 700, "{broken", '{"text": "last"}')
    messages = follow(app, message=app.text_in_json("message")).poll()
    assert messages[:700] == ["fine"] * 700
    assert messages[700].startswith("alertd cannot read this row")
    assert messages[701:] == ["last"]


@pytest.mark.parametrize(
    "where", ["message::int > 0", "(SELECT 1 FROM generate_series(1, length(message))) = 1"]
)
def test_an_unreadable_row_is_not_quoted(postgres, follow, where):
    postgres.create_errors()
    postgres.log("private", "1")
    unreadable, fine = follow(postgres, where=where).poll()
    assert ("private" in unreadable, fine) == (False, "1")


def test_a_long_text_keeps_both_ends(app, follow):
    app.create_errors()
    app.log("first " + "ü" * 100_000 + " last", "ü" * 7000)
    long, short = follow(app).poll()
    assert (long[:6], long[-5:], len(long) < 32_100) == ("first ", " last", True)
    assert short == "ü" * 7000


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"table": "erors"}, 'Did you mean "errors"'),
        ({"message": "mesage"}, 'no column "mesage". Correct `message`; it has id, created_at'),
        ({"columns": ["url"]}, 'no column "url"'),
        ({"where": "nonsense > 1"}, "nonsense"),
    ],
)
def test_a_wrong_name_is_reported_even_on_an_empty_table(app, follow, keys, advice):
    app.create_errors()
    with pytest.raises(DatabaseError, match=advice):
        follow(app, **keys).poll()


def test_the_message_is_not_guessed_among_private_columns(app, follow):
    app.create_errors("email text, address text")
    with pytest.raises(DatabaseError, match="Set `message`"):
        follow(app).poll()


def test_hidden_rows_are_an_error_not_silence(postgres, follow):
    postgres.create_errors()
    postgres.execute("ALTER TABLE errors ENABLE ROW LEVEL SECURITY")
    with pytest.raises(DatabaseError, match="BYPASSRLS"):
        follow(postgres).poll()


def test_rights_on_some_columns_are_enough(postgres, follow):
    postgres.create_errors("message text, trace text")
    postgres.execute(
        "REVOKE ALL ON errors FROM reader; GRANT SELECT (id, message) ON errors TO reader"
    )
    postgres.log("seen")
    assert follow(postgres).poll() == ["seen"]


def test_a_watch_cannot_write_even_as_the_owner(postgres, follow):
    postgres.create_errors()
    postgres.log("x")
    postgres.url = postgres.owner_url
    with pytest.raises(DatabaseError, match="read-only"):
        follow(postgres, where="nextval('errors_id_seq') > 0").poll()


def test_the_servers_date_style_does_not_matter(postgres, follow):
    postgres.create_errors()
    postgres.execute(f"""
        ALTER DATABASE {postgres.name} SET DateStyle = 'German';
        INSERT INTO errors (created_at) VALUES ('2026-02-03 04:05:06+00')
    """)
    [row] = follow(postgres).rows()
    assert to_time(row.time, None) == datetime(2026, 2, 3, 4, 5, 6, tzinfo=UTC)


@pytest.mark.parametrize(
    "written",
    [
        "2026-01-31T12:00:00Z",
        "2026-01-31 13:00:00",
        "2026-01-31 14:00:00 +02:00",
        "2026-01-31 12:00:00 UTC",
        1769860800,
        "1769860800.0",
        1769860800_000,
        1769860800_000_000,
    ],
)
def test_times(written):
    assert to_time(written, ZoneInfo("Europe/Berlin")) == datetime(2026, 1, 31, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    "written",
    [
        None,
        0,
        20260131,
        "infinity",
        "nan",
        "0000-00-00 00:00:00",
        "0001-01-01 BC",
        "10000-01-01",
        b"x",
    ],
)
def test_what_is_no_time(written):
    assert to_time(written, None) is None
