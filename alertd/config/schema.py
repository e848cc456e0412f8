"""Every section and key. The descriptions are the reference that users read."""

import socket
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from alertd.config import values as v
from alertd.levels import Scale


def key(description: str, default: Any = ..., *, example: Any = None, **rules: Any) -> Any:
    """A key whose default is written as it would be in the file. None means "not set"."""
    return Field(
        default,
        description=description,
        examples=None if example is None else [example],
        validate_default=default is not None,
        **rules,
    )


Output = Literal["errors", "all", "never"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


class Named(Section):
    enabled: bool = key("With false, the section is as good as absent.", True)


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
        return self.host or socket.gethostname()


class Database(Named):
    """A database of yours. Watching a table takes SELECT, and cleaning it DELETE as well."""

    url: v.Url = key(
        "postgresql://user@host/name, mysql://user@host/name, sqlite:///relative or "
        "sqlite:////absolute. Without a host, the server is reached through its local socket.",
        example="postgresql:///shop",
    )
    password_file: v.FilePath | None = key(
        "A file that holds the password.", None, example="/etc/alertd.conf.d/shop.password"
    )


class Smtp(Section):
    """The mail server. The defaults suit a Postfix or Exim on this host."""

    host: v.Host = key("Its name or address.", "localhost")
    port: int | None = key(
        'By default 25 on loopback and 587 elsewhere, or 465 with tls = "tls".',
        None,
        example=587,
        ge=1,
        le=65535,
    )
    tls: Literal["none", "starttls", "tls"] | None = key(
        'By default "tls" on port 465, "none" on loopback, and "starttls" elsewhere. '
        "The server's certificate is always verified.",
        None,
        example="starttls",
    )
    ca_file: v.FilePath | None = key(
        "Certificates to trust instead of the system's.", None, example="/etc/ssl/relay-ca.pem"
    )
    username: v.Text | None = key("The login, if one is needed.", None, example="ops@example.com")
    password: v.Secret | None = key("Its password.", None, example="correct horse")
    password_file: v.FilePath | None = key(
        "Or a file that holds it.", None, example="/etc/alertd.conf.d/smtp.password"
    )
    sender: v.From | None = key(
        "The sender, by default alertd@ this host. Required with a username.",
        None,
        example="Shop alerts <ops@example.com>",
        alias="from",
    )

    @property
    def is_loopback(self) -> bool:
        return v.is_loopback(self.host)

    @property
    def chosen_tls(self) -> str:
        if self.tls:
            return self.tls
        return "tls" if self.port == 465 else "none" if self.is_loopback else "starttls"

    @property
    def chosen_port(self) -> int:
        return self.port or (465 if self.tls == "tls" else 25 if self.is_loopback else 587)


class Mailer(Section):
    """The daemon that reads sources and sends mail."""

    interval: v.Seconds = key("How often it looks for new rows and journal entries.", "1s")
    mail_output: Output = key("The default for each process's mail_output.", "errors")
    heartbeat_url: v.WebUrl | None = key(
        "Fetched only while reading and delivering both work, for Healthchecks and the like.",
        None,
        example="https://hc.example.com/ping/KEY",
    )
    heartbeat_interval: v.Seconds = key("How often it is.", "1min")
    metrics_file: v.FilePath | None = key(
        "Prometheus metrics are written here.",
        None,
        example="/var/lib/prometheus/node-exporter/alertd.prom",
    )


class UsesDatabase(Named):
    database: v.Text | None = key("Needless when there is only one.", None, example="app")

    @property
    def database_name(self) -> str:
        assert self.database, "filled in by loading"
        return self.database


class Watch(UsesDatabase):
    """A table whose new rows are mailed. Changing its database, table or key starts it anew."""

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
        "The zone of times that have none. Without it they are shown as written.",
        None,
        example="UTC",
    )
    columns: Annotated[tuple[v.Text, ...], v.OneOrMore] = key(
        'More columns to show in a sample row, or "*" for all.', [], example=["url", "user_id"]
    )
    redact: Annotated[tuple[v.Pattern, ...], v.OneOrMore] = key(
        "Regular expressions for text to mask, beside the credentials that always are.",
        [],
        example=["IBAN [A-Z0-9]+"],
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
        "How long, at least, a row that commits after later ones is looked for.", "10min"
    )
    interval: v.Seconds | None = key("By default, the mailer's.", None, example="10s")


class Query(UsesDatabase):
    """An alarm in SQL. It is mailed when the query returns a row, and when it no longer does."""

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


class Recipient(Named):
    """Who gets mail. Each address has its own counts and its own budget."""

    to: Annotated[tuple[v.Address, ...], v.OneOrMore, v.NotEmpty] | None = key(
        "An address, or a list of them.", None, example=["ops@example.com"]
    )
    url: v.ChatUrl | None = key(
        "Instead, a chat or a webhook, as Apprise writes it.",
        None,
        example="ntfys://ntfy.example.com/ops",
    )
    limit: v.Rate = key(
        'The most mails in any sliding window, such as "3/10min". The rest is merged.', "10/hour"
    )
    repeat_after: v.Seconds = key(
        "A kind that was mailed is counted on, and mailed again after this long, or when it "
        "has grown a hundredfold.",
        "1h",
    )
    sources: Annotated[tuple[v.Text, ...], v.OneOrMore, v.NotEmpty] | None = key(
        "The sources to hear from, as globs. By default all, except that a process's output, "
        "unlike its crashes, has to be asked for here.",
        None,
        example=["watch.*", "process.*"],
    )
    min_level: v.LevelName | None = key(
        "Events below this level are not mailed here.", None, example="warning"
    )

    subject: v.Text | None = key(
        "A Jinja2 template for the subject.", None, example="[shop] {{ kind.title }}"
    )
    template: v.FilePath | None = key(
        "A file with one for the body: HTML if its name ends in .html, and else text.",
        None,
        example="/etc/alertd.conf.d/body.txt",
    )

    def wants(self, source: str) -> bool:
        return self.sources is None or any(fnmatchcase(source, glob) for glob in self.sources)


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


class Clean(UsesDatabase):
    """A table whose old rows are deleted. Try it first with: alertd clean --dry-run"""

    table: v.Text = key("The table, with its schema if needed.", example="logs")
    keep: v.Age = key("Rows older than this go. A month is a calendar month.", example="1 month")
    time: v.Sql | None = key(
        "The column or SQL expression that has a row's time. Needless when only one column could.",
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
        "Waits while a replica of a PostgreSQL server is further behind.", None, example="30s"
    )


class Journal(Named):
    """Units whose failures are mailed."""

    redact: Annotated[tuple[v.Pattern, ...], v.OneOrMore] = key("As for a watch.", [])
    units: Annotated[tuple[v.Text, ...], v.OneOrMore, v.NotEmpty] = key(
        "Their names, as globs. The config's own processes are never among them.", ["*"]
    )
    priority: v.LevelName | None = key(
        "Their log lines of this level and worse are mailed too.", None, example="error"
    )


class Process(Named):
    """A job of your own, which systemd keeps running. After a change, run: alertd apply"""

    user: v.User = key("The user to run as.", example="www-data")
    command: v.Command | None = key(
        "A list of words, or text that is split as a shell would. No shell runs.",
        None,
        example="php artisan queue:work",
    )
    call: v.Call | None = key(
        "Instead of a command, a Python function to call.", None, example="jobs.py:tick"
    )
    interval: v.Seconds | None = key("How often to call it.", None, example="10min")
    directory: v.UnitPath | None = key(
        "Where it runs. By default, the user's home.", None, example="/srv/shop"
    )
    count: int = key(
        "How many instances run. Each has its number in ALERTD_INSTANCE.", 1, ge=1, le=256
    )
    environment: v.Environment = key(
        "Variables, which other users cannot read.",
        {},
        example={"APP_ENV": "production"},
        repr=False,
    )
    environment_file: v.UnitPath | None = key(
        "A file of NAME=value lines, read at each start.", None, example="/etc/default/shop"
    )
    cpu_limit: v.Seconds | None = key(
        "An instance is restarted once it and its children have used this much CPU time.",
        None,
        example="1h",
    )
    memory_limit: v.Size | None = key("Likewise for memory.", None, example="512M")
    stop_command: v.Command | None = key(
        "Runs instead of SIGTERM, with the process's id in $MAINPID.",
        None,
        example="php artisan queue:restart",
    )
    stop_timeout: v.Seconds = key("How long it has to stop.", "90s")
    schedule: v.Calendar | None = key(
        "Runs the command at these times instead of all the time. See systemd.time(7).",
        None,
        example="*:0/5",
    )
    timeout: v.Seconds | None = key("How long a scheduled run may take.", None, example="4min")
    watchdog: v.Seconds | None = key(
        "For a call (by default 10min) or a program that pings systemd: it is restarted when it "
        "hangs for longer.",
        None,
        example="1min",
    )
    redact: Annotated[tuple[v.Pattern, ...], v.OneOrMore] = key(
        "As for a watch. The values of secret-looking names in environment are masked anyway.", []
    )
    mail_output: Output | None = key(
        '"errors" mails crashes and stderr, "all" adds stdout, and "never" mails nothing.',
        None,
        example="all",
    )


SINGLE: dict[str, type[Section]] = {
    "smtp": Smtp,
    "mailer": Mailer,
    "cleaner": Cleaner,
    "state": State,
}
NAMED: dict[str, type[Named]] = {
    "database": Database,
    "watch": Watch,
    "query": Query,
    "recipient": Recipient,
    "clean": Clean,
    "journal": Journal,
    "process": Process,
}
SOURCES = ("watch", "query", "journal", "process", "clean")


class Config(Section):
    """The enabled sections of all files. Each one that uses a database names it."""

    path: Path
    files: tuple[Path, ...]
    origins: dict[tuple[str, ...], Path]
    state: State
    smtp: Smtp
    mailer: Mailer
    cleaner: Cleaner
    clean: dict[str, Clean]
    query: dict[str, Query]
    journal: dict[str, Journal]
    process: dict[str, Process]
    database: dict[str, Database]
    watch: dict[str, Watch]
    recipient: dict[str, Recipient]

    @property
    def sources(self) -> list[str]:
        """All that a recipient can hear from."""
        silent = [f"process.{name}" for name in self.process if self.mail_output(name) == "never"]
        named = (f"{kind}.{name}" for kind in SOURCES for name in getattr(self, kind))
        return [source for source in named if source not in silent]

    @property
    def journal_sources(self) -> list[str]:
        return [source for source in self.sources if source.startswith(("journal.", "process."))]

    def key_of(self, name: str) -> str:
        """What the state calls a job. One that is local to this host carries the host's name."""
        kind, _, own = name.partition(".")
        section = getattr(self, kind).get(own) if kind in ("watch", "query", "clean") else None
        is_local = (
            self.database[section.database].url.is_local
            if section
            else kind in ("journal", "process")
        )
        return f"{name}@{self.state.host_name}" if self.state.url and is_local else name

    def sources_in(self, database: str) -> list[str]:
        read = [("watch", self.watch.items()), ("query", self.query.items())]
        return [
            f"{kind}.{name}"
            for kind, items in read
            for name, each in items
            if each.database == database
        ]

    def mail_output(self, process: str) -> Output:
        return self.process[process].mail_output or self.mailer.mail_output

    def origin(self, *place: str) -> Path:
        """The file that a key, or else its section, was last set in."""
        return self.origins.get(place) or self.origins.get(place[:-1], self.path)
