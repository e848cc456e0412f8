"""Every section and key. The descriptions are the reference that users read."""

from pathlib import Path

from alertd.config.patterns import Pattern
from alertd.config.schema.base import Named, Output, Section
from alertd.config.schema.data import Clean, Cleaner, Database, Query, State, Watch
from alertd.config.schema.mail import Mailer, Recipient, Smtp
from alertd.config.schema.units import Journal, Process

__all__ = [
    "NAMED",
    "SINGLE",
    "SOURCES",
    "Clean",
    "Cleaner",
    "Config",
    "Database",
    "Journal",
    "Mailer",
    "Named",
    "Process",
    "Query",
    "Recipient",
    "Section",
    "Smtp",
    "State",
    "Watch",
]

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

    def redactions(self, source: str) -> tuple[Pattern, ...]:
        kind, _, name = source.partition(".")
        section = getattr(self, kind, {}).get(name) if kind in SOURCES else None
        return (*self.mailer.redact, *getattr(section, "redact", ()))

    def mail_output(self, process: str) -> Output:
        return self.process[process].mail_output or self.mailer.mail_output

    def origin(self, *place: str) -> Path:
        """The file that a key, or else its section, was last set in."""
        return self.origins.get(place) or self.origins.get(place[:-1], self.path)
