"""The tables that people really have: `init`, a mail, and then cleaning."""

import re
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

RECENT = (datetime.now(UTC) - timedelta(hours=1)).replace(microsecond=0)
OLD = RECENT - timedelta(days=90)
TRACE = (
    "RuntimeException: Card declined in /app/Pay.php:12\nStack trace:\n#0 /app/Job.php(3): pay()"
)


def naive(time):
    return f"{time:%Y-%m-%d %H:%M:%S}"


def unix(time):
    return int(time.timestamp())


@dataclass
class Shape:
    table: str
    columns: str
    written: str
    row: object  # from its time, and whether it is an error, to its values
    title: str
    level: str = ""
    on: tuple = ("postgres", "mariadb", "sqlite")
    shown: str = ""
    has_zone: bool = False


SHAPES = {
    "drupal": Shape(
        "watchdog",
        "wid {serial}, uid int, type varchar(64), message text, variables {blob},"
        ' severity smallint, location text, hostname varchar(128), "timestamp" int',
        'type, message, variables, severity, location, "timestamp"',
        lambda t, bad: (
            "php",
            "%type: @message",
            b'a:2:{s:5:"%type";s:5:"Error";s:8:"@message";s:13:"Card declined";}',
            3 if bad else 5,
            "/private",
            unix(t),
        ),
        "Error: Card declined",
        "error",
        has_zone=True,
    ),
    "laravel": Shape(
        "failed_jobs",
        'id {serial}, uuid varchar(255) UNIQUE, "connection" text, queue text, payload text,'
        " exception text, failed_at {naive}",
        "queue, payload, exception, failed_at",
        lambda t, bad: ("billing", "private", TRACE, naive(t)),
        "RuntimeException: Card declined in pay (Pay.php:12)",
        shown="#0 /app/Job.php(3)",
    ),
    "monolog": Shape(
        "monolog",
        'channel varchar(255), level int, message text, "time" int',
        'channel, level, message, "time"',
        lambda t, bad: ("app", 500 if bad else 300, "Card declined", unix(t)),
        "Card declined",
        "critical",
        has_zone=True,
    ),
    **{
        f"serilog-{type_}": Shape(
            "logs",
            f'message text, message_template text, level {type_}, "timestamp" timestamp,'
            " exception text, log_event jsonb",
            'message, message_template, level, "timestamp", exception, log_event',
            lambda t, bad, levels=levels: (
                "Card 7 declined",
                "Card {Id} declined",
                levels[bad],
                naive(t),
                "System.Exception: no\n   at Shop.Pay()",
                '{"Properties": {"User": "private"}}',
            ),
            "Exception: no in Shop.Pay",
            "error",
            on=("postgres",),
            shown="at Shop.Pay()",
        )
        for type_, levels in (("int", (2, 4)), ("text", ("Information", "Error")))
    },
    "django": Shape(
        "django_db_logger_statuslog",
        "id {serial}, logger_name varchar(100), level smallint, msg text, trace text,"
        " create_datetime {naive}",
        "logger_name, level, msg, trace, create_datetime",
        lambda t, bad: ("shop", 40 if bad else 20, "Card declined", "KeyError: 1", naive(t)),
        "Card declined: KeyError: 1",
        "error",
        shown="KeyError: 1",
    ),
    "osticket": Shape(
        "ost_syslog",
        "log_id {serial}, log_type enum('Debug', 'Warning', 'Error'), title varchar(255), log text,"
        " logger varchar(64), ip_address varchar(64), created datetime, updated datetime",
        "log_type, title, log, ip_address, created, updated",
        lambda t, bad: (
            "Error" if bad else "Debug",
            "Mailer Error",
            "Card declined",
            "private",
            naive(t),
            naive(RECENT + timedelta(minutes=9)),
        ),
        "Mailer Error",
        "error",
        on=("mariadb",),
        shown="Card declined",
    ),
    "action-scheduler": Shape(
        "wp_actionscheduler_logs",
        "log_id {serial}, action_id bigint, message text, log_date_gmt datetime,"
        " log_date_local datetime",
        "action_id, message, log_date_gmt, log_date_local",
        lambda t, bad: (7, "action failed: Card declined", naive(t), "0000-00-00 00:00:00"),
        "action failed: Card declined",
        on=("mariadb",),
        has_zone=True,
    ),
    "oban": Shape(
        "oban_jobs",
        "id {serial}, state text, worker text, args jsonb, errors jsonb[], priority int DEFAULT 0,"
        " inserted_at timestamp DEFAULT '2020-01-01', discarded_at timestamp",
        "state, worker, args, errors, discarded_at",
        lambda t, bad: (
            "discarded" if bad else "retryable",
            "Shop.Pay",
            '{"card": "private"}',
            ['{"error": "earlier"}', '{"attempt": 2, "error": "** (RuntimeError) Card declined"}'],
            naive(t) if bad else None,
        ),
        "** (RuntimeError) Card declined",
        on=("postgres",),
        shown="worker: Shop.Pay",
    ),
}


@pytest.mark.parametrize(("name", "database"), [(n, on) for n in SHAPES for on in SHAPES[n].on])
def test_from_init_to_mail_and_cleaning(name, database, request, site, smtp):
    shape, app = SHAPES[name], request.getfixturevalue(database)
    types = {"serial": app.serial, "blob": app.blob}
    types["naive"] = "timestamp" if database == "postgres" else "datetime"
    app.execute(f"CREATE TABLE {shape.table} ({shape.columns.format(**types)})")
    for other in ("users", "blog", "catalog", "django_admin_log"):
        app.execute(f"CREATE TABLE {other} (id {app.serial}, created_at {app.now}, message text)")
    rows = [shape.row(OLD, True), shape.row(RECENT, True)]
    rows += [shape.row(RECENT, False)] if shape.level or name == "oban" else []
    app.insert(shape.table, shape.written, rows)
    site.remove("recipient.ops")

    said = site.run(
        "init", app.cleaner_url, "--to", "ops@example.com", stdin=subprocess.DEVNULL
    ).stdout
    assert shape.title in said
    assert list(site.config().watch) == [shape.table]
    assert site.config().clean == {}
    site.once()
    [mail] = smtp.mails
    assert mail.subject == f"[{shape.table}] {shape.title}"
    assert " · ".join(filter(None, ["New", shape.level, "2 times"])) in mail.text
    assert f"Last: {naive(RECENT.astimezone() if shape.has_zone else RECENT)}" in mail.text
    assert shape.shown in mail.text
    assert "private" not in mail.text

    [drop_in] = site.directory.glob("alertd.conf.d/*.conf")
    drop_in.write_text(re.sub(r"(?m)^#(?=\S)", "", drop_in.read_text()))
    if name == "oban":
        site.set("clean.jobs", table=shape.table, time="discarded_at", keep="1 month")
    assert site.json("clean")[0]["deleted"] == 1
    assert app.column(f"SELECT count(*) FROM {shape.table}") == [len(rows) - 1]
