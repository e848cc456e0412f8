"""The sections for databases, for what is watched and cleaned in them, and for the state."""

import socket
from typing import Annotated, Literal

from alertd.config import values as v
from alertd.config.schema.base import (
    EventSource,
    LogSource,
    Named,
    Section,
    SourceSection,
    UsesDatabase,
    key,
)
from alertd.levels import Scale


class Database(Named):
    """A database of yours. Watching a table takes SELECT, and cleaning it DELETE as well."""

    example_name = "app"

    url: v.Url = key(
        "postgresql://user@host/name, mysql://user@host/name, sqlite:///relative or "
        "sqlite:////absolute. Without a host, the server is reached through its local socket.",
        example="postgresql:///shop",
    )
    password_file: v.FilePath | None = key(
        "A file that holds the password.", None, example="/etc/alertd.conf.d/shop.password"
    )
    replicas: Annotated[tuple[v.Url, ...], v.OneOrMore] = key(
        "For max_replica_lag on MySQL and MariaDB, if the server's own list of its replicas will "
        "not do. Each takes the password above, unless it has its own.",
        [],
        example=["mysql://alertd@replica.example.com"],
    )


class Watch(LogSource, UsesDatabase):
    """A table whose new rows are mailed. Changing its database, table or key starts it anew."""

    example_name = "errors"

    table: v.Text = key("The table or view, with its schema if needed.", example="errors")
    where: v.Sql | None = key(
        "Only rows that meet this SQL condition are mailed.", None, example="channel <> 'test'"
    )
    key_: v.Sql | None = key(
        "What rises with each new row: an integer, or a time such as a job's failed_at. Like "
        "time, message and level, it is a column or an SQL expression, and is found from the table "
        "when left out.",
        None,
        example="id",
        alias="key",
    )
    time: v.Sql | None = key("When the row was written.", None, example="created_at")
    message: v.Sql | None = key("What happened.", None, example="title || ': ' || detail")
    level: v.Sql | None = key("How bad it is, as a name or a number.", None, example="severity")
    level_scale: Scale | None = key(
        'What numeric levels mean: "syslog", "python", "monolog" or "serilog".',
        None,
        example="syslog",
    )
    min_level: v.LevelName | None = key(
        "Rows below this level are passed over. Rows of unknown level never are.",
        None,
        example="error",
    )
    timezone: v.Zone | None = key(
        "The zone of times that have none. Without it, mails show them as written, and `alerts` "
        "guesses it.",
        None,
        example="UTC",
    )
    columns: Annotated[tuple[v.Text, ...], v.OneOrMore] = key(
        'More columns to show in a sample row, or "*" for all.', [], example=["url", "user_id"]
    )
    group_by: Annotated[tuple[v.Sql, ...], v.OneOrMore] = key(
        "Columns or expressions that define a kind, instead of level and message. "
        "Naming the key gives a mail for each row.",
        [],
        example=["error_code"],
    )
    start: Literal["beginning", "now"] = key(
        'With "now", the rows that are there on the first run are not mailed.', "beginning"
    )
    late_window: v.Seconds = key(
        "A table is audited when it changes, and at least this often when it seems not to.", "10min"
    )
    interval: v.Seconds | None = key("By default, the mailer's.", None, example="10s")


class Query(EventSource, UsesDatabase):
    """An alarm in SQL. It is mailed when the query returns a row, and when it no longer does."""

    example_name = "backlog"

    sql: v.Select = key(
        "It runs read-only, for 10 s at most.",
        example="SELECT count(*) AS waiting FROM jobs HAVING count(*) > 100",
    )
    interval: v.Seconds = key("How often.", "1min")
    key_: Annotated[tuple[v.Text, ...], v.OneOrMore] = key(
        "Columns of its result. Each value of them is an alarm of its own.",
        [],
        example=["queue"],
        alias="key",
    )
    for_: v.Seconds | None = key(
        "How long a row has to last first.", None, example="5min", alias="for"
    )
    level: v.LevelName = key("The alarm's level.", "error")


class Cleaner(Section):
    """The daemon that deletes old rows."""

    interval: v.Seconds = key("How often alertd@cleaner cleans each table.", "1 day")
    at: v.TimeOfDay | None = key("The time of day at which it does.", None, example="03:30")
    load: float = key(
        "The share of the time spent deleting, up to 1. The rest is spent resting.",
        0.5,
        ge=0.01,
        le=1,
    )


class Clean(SourceSection, UsesDatabase):
    """A table whose old rows are deleted. Try it first with: alertd clean --dry-run"""

    example_name = "logs"
    is_useful_without_recipient = True

    table: v.Text = key("The table, with its schema if needed.", example="logs")
    keep: v.Age = key("Rows older than this go. A month is a calendar month.", example="1 month")
    time: v.Sql | None = key(
        "The column or SQL expression that has a row's time. Needless when only one column could, "
        "and its name or default says that it is when the row was written.",
        None,
        example="created_at",
    )
    timezone: v.Zone | None = key(
        "The zone of times that have none. Without it, the zone that deletes least: UTC-12.",
        None,
        example="UTC",
    )
    where: v.Sql | None = key(
        "Of the old rows, only those that meet this SQL condition go.",
        None,
        example="level <> 'audit'",
    )
    archive: v.FilePath | None = key(
        "A directory in which rows are saved, as compressed JSON Lines, before they are deleted.",
        None,
        example="/var/lib/alertd/archive",
    )
    cascade: bool = key(
        "Lets deletes change other tables, through foreign keys or triggers.", False
    )
    drop_partitions: bool = key(
        "Drops the partitions of a PostgreSQL table that have wholly expired. Not with where.",
        False,
    )
    max_replica_lag: v.Seconds | None = key(
        "Waits while a replica of the server is further behind.", None, example="30s"
    )


class State(Section):
    """Where alertd remembers what it has read and mailed."""

    directory: v.FilePath = key("Holds a SQLite file. Keep it on a local disk.", "/var/lib/alertd")
    url: v.Url | None = key(
        "A PostgreSQL database for the state instead, which several hosts can share.",
        None,
        example="postgresql://alertd@db.example.com/alertd",
    )
    password_file: v.FilePath | None = key(
        "A file that holds its password.", None, example="/etc/alertd.conf.d/state.password"
    )
    schema_: v.Name = key("The schema in it.", "alertd", alias="schema")
    host: v.Name | None = key("This host's name there. By default, its own.", None, example="web1")

    @property
    def host_name(self) -> str:
        """This host's name in a shared state: the key `host`, or else the system's name for it."""
        return self.host or socket.gethostname()

    @property
    def host_in_state(self) -> str:
        """What the state calls this host: its name where several share the state, or else ""."""
        return self.host_name if self.url else ""

    def key_of(self, job: str, *, is_local: bool) -> str:
        """The name under which the state keeps a job.

        In a shared state, a job that is local to this host gets "@HOST" after its name.
        """
        return f"{job}@{self.host_name}" if self.url and is_local else job
