"""The files that `init` writes, chosen so as to fit the config that is there."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import tomlkit

from alertd import config as configs
from alertd.config import Config, files
from alertd.config.schema import USE_DATABASES
from alertd.config.urls import DatabaseUrl
from alertd.databases.tables import split_name
from alertd.errors import AlertdError
from alertd.setup.discovery import Candidate
from alertd.setup.drop_in import DropIn, unique
from alertd.setup.logs import Log


class TablesToWatch(NamedTuple):
    """One database, and those of its tables that `init` is to add watches for."""

    url: DatabaseUrl
    candidates: Sequence[Candidate]


@dataclass
class InitDropIn(DropIn):
    """The drop-in that `init` writes, with the table or log behind each section, by its name."""

    watches: dict[str, Candidate] = field(default_factory=dict)
    files: dict[str, Log] = field(default_factory=dict)


def section_of(config: Config, url: DatabaseUrl) -> str | None:
    """The name of the `[database.NAME]` that has this URL, apart from its password, or None."""
    same = (
        name
        for name, each in config.database.items()
        if replace(each.url, password="") == replace(url, password="")
    )
    return next(same, None)


def is_watched(config: Config, url: DatabaseUrl, table: str) -> bool:
    """Whether the config already watches a table of this name, in a database of the URL's name."""

    def place(each: DatabaseUrl) -> tuple[str, str]:
        return each.backend, each.name

    return any(
        place(config.database[watch.database_name].url) == place(url)
        and split_name(watch.table)[1].lower() == split_name(table)[1].lower()
        for watch in config.watch.values()
    )


def manual_watch_lines(config: Config, url: DatabaseUrl, candidate: Candidate) -> list[str]:
    """The lines that tell the user what watch to write for a table that `init` is unsure of."""
    if not candidate.to_write:
        return []
    name = unique(split_name(candidate.table)[1], config.watch)
    keys = {"table": candidate.table, **candidate.to_write}
    if config.database:  # with one database, it need not be named
        keys = {"database": section_of(config, url) or "NAME", **keys}
    elsewhere = "" if section_of(config, url) else ", beside a [database.NAME] with its url"
    section = tomlkit.dumps({"watch": {name: keys}}).splitlines()
    return [f"To watch it, write this{elsewhere}:", *section]


def compose(
    config: Config,
    main: dict[Path, str],
    databases: Sequence[TablesToWatch],
    logs: Sequence[Log],
    addresses: Sequence[str],
    smtp: dict[str, object],
) -> tuple[InitDropIn, Config]:
    """The drop-in for what `init` has found, and the config that results once it is written.

    It has sections for the databases and their tables, the logs, the mail addresses and `smtp`.
    `main` has the text of the main file, if that has yet to be written.
    """
    written = files.read(config.path, main).data  # with the sections that are switched off

    def taken(kind: str) -> list[str]:
        """The names that sections of this kind, such as "watch", have already."""
        return list(written.get(kind, ()))

    names = [*(_stem(each.url) for each in databases), *(log.name for log in logs)]
    drop_in = InitDropIn.beside(config, "host" if len(names) > 1 else names[0])
    drop_in.comment("Written by `alertd init`. It is yours to edit; see alertd.conf(5).")

    for log in logs:
        _add_file(drop_in, unique(log.name, [*taken("file"), *drop_in.files]), log)
    added: list[str] = []
    for url, candidates in databases:
        if (database := section_of(config, url)) is None:
            database = unique(_stem(url), [*taken("database"), *added])
            added.append(database)
            drop_in.section("database", database)
            drop_in.set("url", url.without_password())
            if url.password:
                drop_in.set_password(database if len(databases) > 1 else "database", url.password)
        for candidate in candidates:
            name = unique(split_name(candidate.table)[1], [*taken("watch"), *drop_in.watches])
            _add_watch(drop_in, name, database, candidate)
            if candidate.cleanable_by:
                _suggest_cleaning(drop_in, unique(name, taken("clean")), database, candidate)
    if added:
        _name_old_database(drop_in, config, written)

    sources = [
        *(f"watch.{name}" for name in drop_in.watches),
        *(f"file.{name}" for name in drop_in.files),
    ]
    served = {
        address.lower()
        for recipient in config.recipient.values()
        if all(map(recipient.wants, sources))
        for address in recipient.to or ()
    }
    if new := [address for address in addresses if address.lower() not in served]:
        drop_in.section("recipient", unique(new[0].partition("@")[0], taken("recipient")))
        drop_in.set("to", new)
        drop_in.set("limit", "10/hour", "What does not fit is merged, never dropped.", live=False)
        for name, other in config.recipient.items():
            if {a.lower() for a in other.to or ()} & {a.lower() for a in new}:
                drop_in.comment(f"The limit of [recipient.{name}] holds too, so raise both.")
    if smtp:
        if written.get("smtp"):
            raise AlertdError(
                f"[smtp] is already set in {config.origin('smtp')}",
                "Edit it there, or leave out the --smtp options.",
            )
        drop_in.section("smtp")
        for key, value in smtp.items():
            if key == "password":
                drop_in.set_password("smtp", str(value))
            else:
                drop_in.set(key, value)
    return drop_in, configs.load(config.path, {**main, drop_in.path: drop_in.text})


def _name_old_database(
    drop_in: InitDropIn, config: Config, written: dict[str, dict[str, dict[str, object]]]
) -> None:
    """Sets `database` in the existing sections that took the only database for granted.

    They have to name it, now that the drop-in adds a second one.
    """
    if len(config.database) == 1:
        for kind in USE_DATABASES:
            for name, table in written.get(kind, {}).items():
                if "database" not in table and table.get("enabled") is not False:
                    drop_in.section(kind, name, "As before, now that there are two databases.")
                    drop_in.set("database", next(iter(config.database)))


def _stem(url: DatabaseUrl) -> str:
    """A short name for a database: its own, or for SQLite its file's without the extension."""
    return Path(url.name).stem if url.backend == "sqlite" else url.name


def _add_file(drop_in: InitDropIn, name: str, log: Log) -> None:
    """Adds a `[file.NAME]` for a log to the drop-in."""
    drop_in.files[name] = log
    drop_in.section("file", name)
    paths = list(map(str, log.paths))
    drop_in.set("path", paths if len(paths) > 1 else paths[0])
    for key, (value, reason) in log.keys.items():
        drop_in.set(key, value, reason)


def _add_watch(drop_in: InitDropIn, name: str, database: str, candidate: Candidate) -> None:
    """Adds a `[watch.NAME]` for a table to the drop-in, with reasons and warnings as comments."""
    drop_in.watches[name] = candidate
    drop_in.section("watch", name, f"Recognised: {candidate.roles}")
    drop_in.set("database", database)
    drop_in.set("table", candidate.table)
    for key, (value, reason) in candidate.keys.items():
        drop_in.set(key, value, reason)
    for warning in candidate.warnings:
        drop_in.comment(warning)


def _suggest_cleaning(drop_in: InitDropIn, name: str, database: str, candidate: Candidate) -> None:
    """Adds a commented-out `[clean.NAME]` for a table to the drop-in."""
    assert candidate.layout
    how = "To delete its old rows, remove the # below, and run: alertd clean --dry-run"
    drop_in.section("clean", name, how, live=False)
    keys = {"database": database, "table": candidate.table, "time": candidate.cleanable_by}
    if candidate.layout.zone:
        keys["timezone"] = "UTC"
    for key, value in {**keys, "keep": "1 month"}.items():
        drop_in.set(key, value, live=False)
