"""`alertd check` and `alertd test-mail`"""

import asyncio
import json
import os
import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NoReturn

import click

from alertd import access
from alertd.cli import installation
from alertd.cli.daemons import DAEMONS
from alertd.cli.options import common, json_option, load_config
from alertd.cli.output import print_findings
from alertd.config import Config
from alertd.config.secrets import read_password
from alertd.databases.pool import opened
from alertd.errors import AlertdError, ConfigError
from alertd.findings import Finding
from alertd.mailer import checking
from alertd.processes import vetting
from alertd.state import stores
from alertd.state.directory import StateDirectory
from alertd.systemd import sandbox, systemctl
from alertd.text import one_line

_ORDER = (
    "config",
    "state",
    "database",
    "watch",
    "query",
    "journal",
    "process",
    "clean",
    "recipient",
    "smtp",
    "systemd",
)  # the way of an error


@click.command()
@click.option("--offline", is_flag=True, help="Check the config alone, and connect to nothing.")
@click.option("--only", type=click.Choice(list(DAEMONS)), hidden=True)  # for each one's sandbox
@json_option
@common
def check(offline: bool, only: str | None, as_json: bool) -> None:
    """Try everything in the config, and give the fix for each failure.

    That is the config itself, the state, databases, tables, rights and the mail server. Under
    sudo it runs as the daemon's user and in its sandbox, so its verdict is the daemon's.
    """
    config = _load(as_json, vet_processes=not only)
    if _needs_sandbox(config):
        _report(list(_as_daemons(config, offline)), as_json)
    installation.become_service(config, reads_journal=True)
    findings = [*_config(config), *checking.check_routes(config), *checking.check_templates(config)]
    if only == "cleaner":
        findings = []  # its sandbox says nothing about the mailer's files
    if not offline:
        findings.append(_state(config))
        for name, try_out in (("mailer", _mailer), ("cleaner", _cleaner)):
            findings += asyncio.run(try_out(config)) if only in (None, name) else []
    _report(findings, as_json)


@click.command("test-mail")
@json_option
@common
def test_mail(as_json: bool) -> None:
    """Send each address a test mail. It goes the mailer's way, but costs no budget."""
    config = _load(as_json)
    if not config.recipient:
        raise AlertdError("there is no one to mail", f"Add a [recipient.NAME] to {config.path}.")
    if _needs_sandbox(config):
        _report(_in_sandbox(systemctl.daemon_unit("mailer"), "test-mail"), as_json)
    installation.become_service(config)
    _report(asyncio.run(checking.check_delivery(config, send=True)), as_json)


def _load(as_json: bool, *, vet_processes: bool = False) -> Config:
    try:
        config = load_config()
        if vet_processes and (problems := vetting.problems(config)):
            raise ConfigError(problems)
        return config
    except ConfigError as error:
        if as_json:
            print_findings((Finding("config", "failed", p) for p in error.problems), as_json=True)
        raise


def _report(findings: list[Finding], as_json: bool) -> NoReturn:
    findings.sort(key=lambda f: (_ORDER.index(f.subject.partition(".")[0]), f.subject))
    sys.exit(0 if print_findings(findings, as_json=as_json) else 1)


def _needs_sandbox(config: Config) -> bool:
    return os.geteuid() == 0 and installation.is_supervised(config.path) and not access.in_sandbox()


def _in_sandbox(unit: str, *arguments: str) -> list[Finding]:
    done = sandbox.run_like(unit, [installation.PROGRAM, *arguments, "--json"])
    try:
        findings = [Finding(**finding) for finding in json.loads(done.stdout)]
    except ValueError:
        raise AlertdError(
            f"the daemon's sandbox does not start: {one_line(done.stderr) or done.returncode}",
            f"See `systemctl cat {unit}` for a setting at fault, and `journalctl -e`.",
        ) from None
    if problems := [f.text for f in findings if (f.subject, f.verdict) == ("config", "failed")]:
        raise ConfigError(problems)  # root could read it, and the daemon cannot
    return findings


def _as_daemons(config: Config, offline: bool) -> Iterator[Finding]:
    [target] = systemctl.show(["alertd.target"], "UnitFileState")
    for name, kind in DAEMONS.items():
        if name != "mailer" and not kind.has_work(config):
            continue
        units = [systemctl.daemon_unit(name), *filter(None, [kind.timer])]
        facts = dict(zip(units, systemctl.show(units, "UnitFileState", "ActiveState"), strict=True))
        if target["UnitFileState"] == "enabled" and facts[units[0]]["UnitFileState"] != "masked":
            facts[units[0]]["UnitFileState"] = "enabled"
        enabled = [unit for unit in units if facts[unit]["UnitFileState"] == "enabled"]
        in_use = [u for u in units if u in enabled or facts[u]["ActiveState"] != "inactive"]
        for unit in in_use or units[-1:]:
            options = [f"--only={name}", *["--offline"] * offline]
            yield from _in_sandbox(unit.replace(".timer", ".service"), "check", *options)
        if enabled:
            yield Finding("systemd", "ok", f"the {name} starts at boot")
        else:
            fix = f"Run: sudo systemctl enable --now {units[-1].removesuffix('.service')}"
            yield Finding("systemd", "warning", f"the {name} would not start at boot", fix)


def _config(config: Config) -> Iterator[Finding]:
    yield Finding("config", "ok", ", ".join(map(str, config.files)))
    files: dict[str, Path | None] = {
        "smtp": config.smtp.password_file or config.smtp.oauth_client_secret_file,
        **{f"database.{name}": each.password_file for name, each in config.database.items()},
    }
    for subject, file in files.items():
        try:
            if file:
                read_password(file)
        except AlertdError as error:
            yield Finding.failure(subject, error)
    if (metrics := config.mailer.metrics_file) and (
        fix := access.advice(metrics.parent, write=True)
    ):
        yield Finding("state", "failed", f"cannot write {metrics}", fix)
    if config.smtp.username and config.smtp.chosen_tls == "none" and not config.smtp.is_loopback:
        yield Finding("smtp", "warning", "the password is sent in clear", "Remove [smtp] tls.")


def _state(config: Config) -> Finding:
    try:
        StateDirectory(config.state.directory).inspect()
        stores.refuse_unmoved(config)
        stores.of(config).inspect()
    except AlertdError as error:
        return Finding.failure("state", error)
    return Finding(
        "state",
        "ok",
        config.state.url.without_password() if config.state.url else str(config.state.directory),
    )


async def _mailer(config: Config) -> list[Finding]:
    with opened(config) as databases:
        watches = [
            checking.check_watch(name, watch, databases[watch.database_name])
            for name, watch in config.watch.items()
        ]
        watches += (
            checking.check_query(name, config, databases[query.database_name])
            for name, query in config.query.items()
        )
        found = await asyncio.gather(*watches, checking.check_delivery(config, send=False))
    return [*chain(*found), *checking.check_journal(config)]


async def _cleaner(config: Config) -> list[Finding]:
    from alertd.cleaner.checking import check_clean
    from alertd.cleaner.crew import Crew

    store = stores.of(config, create=False)
    with opened(config) as databases, closing(store):
        crew = Crew(config, databases, store)
        return [*chain(*await asyncio.gather(*(check_clean(n, crew) for n in config.clean)))]
