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
    """Those that are to be watched in one database."""

    url: DatabaseUrl
    candidates: Sequence[Candidate]


@dataclass
class InitDropIn(DropIn):
    """With what is in its sections, by their names."""

    watches: dict[str, Candidate] = field(default_factory=dict)
    files: dict[str, Log] = field(default_factory=dict)


def section_of(config: Config, url: DatabaseUrl) -> str | None:
    """The section that already has this database under this login."""
    same = (
        n
        for n, each in config.database.items()
        if replace(each.url, password="") == replace(url, password="")
    )
    return next(same, None)


def is_watched(config: Config, url: DatabaseUrl, table: str) -> bool:
    def place(each: DatabaseUrl) -> tuple[str, str]:
        return each.backend, each.name

    return any(
        place(config.database[watch.database_name].url) == place(url)
        and split_name(watch.table)[1].lower() == split_name(table)[1].lower()
        for watch in config.watch.values()
    )


def manual_watch_lines(config: Config, url: DatabaseUrl, candidate: Candidate) -> list[str]:
    """The lines to write for a table that `init` is unsure of."""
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
    """`main` is the main file, if it has yet to be written. Also gives the resulting config."""
    written = files.read(config.path, main).data  # with the sections that are switched off

    def taken(kind: str) -> list[str]:
        return list(written.get(kind, ()))

    names = [*(_stem(each.url) for each in databases), *(log.name for log in logs)]
    drop_in = InitDropIn.beside(config, "host" if names[1:] else names[0])
    drop_in.comment("Written by `alertd init`. It is yours to edit; see alertd.conf(5).")

    for log in logs:
        _file(drop_in, unique(log.name, [*taken("file"), *drop_in.files]), log)
    added: list[str] = []
    for url, candidates in databases:
        if (database := section_of(config, url)) is None:
            added.append(database := unique(_stem(url), [*taken("database"), *added]))
            drop_in.section("database", database)
            drop_in.set("url", url.without_password())
            if url.password:
                drop_in.set_password(database if databases[1:] else "database", url.password)
        for candidate in candidates:
            name = unique(split_name(candidate.table)[1], [*taken("watch"), *drop_in.watches])
            _watch(drop_in, name, database, candidate)
            if candidate.cleanable_by:
                _suggest_cleaning(drop_in, unique(name, taken("clean")), database, candidate)
    if added:
        _pin(drop_in, config, written)

    sources = [
        *(f"watch.{name}" for name in drop_in.watches),
        *(f"file.{n}" for n in drop_in.files),
    ]
    served = {
        a.lower()
        for r in config.recipient.values()
        if all(map(r.wants, sources))
        for a in r.to or ()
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


def _pin(
    drop_in: InitDropIn, config: Config, written: dict[str, dict[str, dict[str, object]]]
) -> None:
    """With a second database, the sections that took the only one for granted have to name it."""
    if len(config.database) == 1:
        for kind in USE_DATABASES:
            for name, table in written.get(kind, {}).items():
                if "database" not in table and table.get("enabled") is not False:
                    drop_in.section(kind, name, "As before, now that there are two databases.")
                    drop_in.set("database", next(iter(config.database)))


def _stem(url: DatabaseUrl) -> str:
    return Path(url.name).stem if url.backend == "sqlite" else url.name


def _file(drop_in: InitDropIn, name: str, log: Log) -> None:
    drop_in.files[name] = log
    drop_in.section("file", name)
    drop_in.set("path", list(map(str, log.paths)) if log.paths[1:] else str(log.paths[0]))
    for key, (value, reason) in log.keys.items():
        drop_in.set(key, value, reason)


def _watch(drop_in: InitDropIn, name: str, database: str, candidate: Candidate) -> None:
    drop_in.watches[name] = candidate
    drop_in.section("watch", name, f"Recognised: {candidate.roles}")
    drop_in.set("database", database)
    drop_in.set("table", candidate.table)
    for key, (value, reason) in candidate.keys.items():
        drop_in.set(key, value, reason)
    for warning in candidate.warnings:
        drop_in.comment(warning)


def _suggest_cleaning(drop_in: InitDropIn, name: str, database: str, candidate: Candidate) -> None:
    assert candidate.layout
    how = "To delete its old rows, remove the # below, and run: alertd clean --dry-run"
    drop_in.section("clean", name, how, live=False)
    keys = {"database": database, "table": candidate.table, "time": candidate.cleanable_by}
    keys |= {"timezone": "UTC"} if candidate.layout.zone else {}
    for key, value in {**keys, "keep": "1 month"}.items():
        drop_in.set(key, value, live=False)
