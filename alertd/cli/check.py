"""`alertd check` and `alertd test-mail`"""

import asyncio
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import click

from alertd.cli.options import common, json_option, load_config
from alertd.cli.output import print_findings
from alertd.config import Config
from alertd.config.secrets import read_password
from alertd.databases.pool import Database
from alertd.errors import AlertdError, ConfigError
from alertd.findings import Finding
from alertd.mailer import checking
from alertd.state.directory import StateDirectory
from alertd.state.sqlite import SqliteStore

_ORDER = ("config", "state", "database", "watch", "smtp")  # the way of an error


@click.command()
@click.option("--offline", is_flag=True, help="Check the config alone, and connect to nothing.")
@json_option
@common
def check(offline: bool, as_json: bool) -> None:
    """Try everything in the config, and give the fix for each failure.

    That is the config itself, the state, databases, tables, rights and the mail server.
    """
    config = _load(as_json)
    findings = [*_config(config), *checking.check_routes(config)]
    if not offline:
        findings += [_state(config), *asyncio.run(_connections(config))]
    findings.sort(
        key=lambda finding: (_ORDER.index(finding.subject.partition(".")[0]), finding.subject)
    )
    sys.exit(0 if print_findings(findings, as_json=as_json) else 1)


@click.command("test-mail")
@json_option
@common
def test_mail(as_json: bool) -> None:
    """Send each address a test mail. It goes the mailer's way, but costs no budget."""
    config = _load(as_json)
    if not config.recipient:
        raise AlertdError("there is no one to mail", f"Add a [recipient.NAME] to {config.path}.")
    findings = asyncio.run(checking.check_smtp(config, send=True))
    sys.exit(0 if print_findings(findings, as_json=as_json) else 1)


def _load(as_json: bool) -> Config:
    try:
        return load_config()
    except ConfigError as error:
        if as_json:
            print_findings((Finding("config", "failed", p) for p in error.problems), as_json=True)
        raise


def _config(config: Config) -> Iterator[Finding]:
    yield Finding("config", "ok", ", ".join(map(str, config.files)))
    files: dict[str, Path | None] = {
        "smtp": config.smtp.password_file,
        **{f"database.{name}": each.password_file for name, each in config.database.items()},
    }
    for subject, file in files.items():
        try:
            if file:
                read_password(file)
        except AlertdError as error:
            yield Finding.failure(subject, error)
    if config.smtp.username and config.smtp.chosen_tls == "none" and not config.smtp.is_loopback:
        yield Finding("smtp", "warning", "the password is sent in clear", "Remove [smtp] tls.")


def _state(config: Config) -> Finding:
    try:
        StateDirectory(config.state.directory).inspect()
        SqliteStore(config.state.directory).inspect()
    except AlertdError as error:
        return Finding.failure("state", error)
    return Finding("state", "ok", str(config.state.directory))


async def _connections(config: Config) -> list[Finding]:
    databases = {name: Database(name, each) for name, each in config.database.items()}
    watches = [
        checking.check_watch(name, watch, databases[watch.database_name])
        for name, watch in config.watch.items()
    ]
    try:
        return [*chain(*await asyncio.gather(*watches, checking.check_smtp(config, send=False)))]
    finally:
        for database in databases.values():
            database.close()
