"""`alertd init`"""

import asyncio
import multiprocessing
import shlex
import sys
import textwrap
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from alertd import config as configs
from alertd.cli import installation
from alertd.cli.options import common, config_path
from alertd.config import Config, schema
from alertd.config.urls import DatabaseUrl
from alertd.config.values import parse_address
from alertd.databases.errors import NoSuchLogin, Unreachable, WrongPassword
from alertd.databases.pool import Database
from alertd.errors import AlertdError
from alertd.mailer import preview
from alertd.mailer.delivery.checking import check_delivery
from alertd.mailer.delivery.render import mime
from alertd.mailer.kinds import counting
from alertd.mailer.sources.watch.source import origin
from alertd.setup import drop_in as drop_ins
from alertd.setup.discovery import BIG, Candidate, discover
from alertd.setup.dotenv import DotEnv
from alertd.setup.drop_in import DropIn, is_watched, section_of
from alertd.systemd import systemctl
from alertd.text import one_line, plural, printable

# For a config that is not there yet, and is not the system's.
_OWN_CONFIG = '# More is in the directory beside this file.\n\n[state]\ndirectory = "state"\n'


@click.command()
@click.argument("url", required=False)
@click.option("--to", "addresses", multiple=True, metavar="ADDRESS", help="Who gets the mail.")
@click.option(
    "--env-file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="An application's .env, for the passwords and, if none is given, the URL.",
)
@click.option(
    "--table", "tables", multiple=True, metavar="NAME", help="Watch this, and search for no others."
)
@click.option("--smtp-host", metavar="HOST", help="A relay, instead of this host's mail server.")
@click.option("--smtp-port", type=int, metavar="PORT", help="Its port.")
@click.option("--smtp-user", metavar="NAME", help="Its login.")
@click.option("--from", "sender", metavar="ADDRESS", help="The sender. By default, that login.")
@click.option("--yes", "-y", is_flag=True, help="Write without asking.")
@click.option("--dry-run", "-n", is_flag=True, help="Print the drop-in, and write nothing.")
@common
def init(
    url: str | None,
    addresses: Sequence[str],
    env_file: Path | None,
    tables: Sequence[str],
    smtp_host: str | None,
    smtp_port: int | None,
    smtp_user: str | None,
    sender: str | None,
    yes: bool,
    dry_run: bool,
) -> None:
    """Find the error, log and job tables in a database, and write a drop-in that mails them.

    It overwrites nothing, and asks only when it runs in a terminal.
    """
    env = DotEnv.read(env_file) if env_file else DotEnv({}, Path.cwd())
    if not (url or env.url):
        raise click.UsageError("give the database's URL, or an --env-file that has it")
    if not addresses and not sys.stdin.isatty():
        raise click.UsageError("say who gets the mail, with --to ADDRESS")
    try:
        addresses = [parse_address(each.strip()) for each in addresses or [click.prompt("Mail to")]]
        database = DatabaseUrl.parse(url or env.url, Path.cwd() if url else env.directory)
        if not database.password and database.backend != "sqlite":
            in_env = DatabaseUrl.parse(env.url, env.directory).password if url and env.url else ""
            database = replace(database, password=env.database_password or in_env)
    except ValueError as error:
        raise click.UsageError(one_line(str(error))) from None

    path = config_path()
    main = {} if path.exists() else {path: _OWN_CONFIG * (path != configs.DEFAULT_PATH)}
    config = configs.load(path, main)
    database, found = _search(config, database, tables)
    usable = _report(config, database, found)

    smtp: dict[str, object] = {"host": smtp_host, "port": smtp_port, "username": smtp_user}
    smtp["from"] = sender or (smtp_user if smtp_user and "@" in smtp_user else None)
    smtp["password"] = smtp_user and (env.smtp_password or _ask_password(f"of {smtp_user}"))
    smtp = {key: value for key, value in smtp.items() if value}
    drop_in, result = drop_ins.compose(config, main, database, usable, addresses, smtp)
    _show_sample(drop_in, result)
    if dry_run:
        click.echo(printable(f"It would write {drop_in.path}:\n\n{drop_in.text}"))
        return
    if sys.stdin.isatty() and not yes:
        click.confirm(f"Write {drop_in.path}?", default=True, abort=True)
    try:
        drop_in.write(main, installation.service_group(config))
    except OSError as error:
        raise AlertdError(f"cannot write {error.filename}: {error.strerror}", "Use sudo.") from None
    click.echo(f"Wrote {drop_in.path}.")
    asyncio.run(_try_mail(result))
    click.echo(f"Next, run: {click.style(_next_command(config), bold=True)}")


def _search(
    config: Config, url: DatabaseUrl, tables: Sequence[str]
) -> tuple[DatabaseUrl, list[Candidate]]:
    """Also gives the URL with the password that it took."""
    known = config.database.get(section_of(config, url) or "")
    # In another process, which can give up root while this one still has the config to write.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        while True:
            database = known or schema.Database.model_construct(url=url)
            outcome = child.submit(_discover, config, database, tables).result()
            if isinstance(outcome, list):
                return url, outcome
            cause, fix, wants_password = outcome
            if known or url.password or not wants_password:
                raise AlertdError(cause, fix)
            url = replace(url, password=_ask_password(f"for {url.without_password()}"))


def _discover(
    config: Config, database: schema.Database, tables: Sequence[str]
) -> list[Candidate] | tuple[str, str, bool]:
    installation.become_service(config)
    try:
        return asyncio.run(Database("init", database).run(partial(discover, database, tables)))
    except NoSuchLogin as error:
        everything = "ALL TABLES IN SCHEMA public" if database.url.backend == "postgresql" else "*"
        grant = error.grant.format(rights="SELECT", table=", ".join(tables) or everything)
        return error.cause, f"{error.fix} {grant}", False
    except Unreachable as error:
        return error.cause, error.fix, isinstance(error, WrongPassword)


def _ask_password(whose: str) -> str:
    if not sys.stdin.isatty():
        raise AlertdError(f"the password {whose} is needed", "Give an --env-file that has it.")
    return str(click.prompt(f"The password {whose}", hide_input=True))


def _report(config: Config, url: DatabaseUrl, found: list[Candidate]) -> list[Candidate]:
    usable = []
    for each in found:
        if is_watched(config, url, each.table):
            lines = ["It is watched already."]
        elif each.layout is None:
            lines = [each.problem, *drop_ins.by_hand(config, url, each)]
        else:
            usable.append(each)
            size = f"Over {BIG:,} rows" if each.count > BIG else plural(each.count, "row")
            reasons = (reason for _, reason in each.keys.values())
            lines = [f"{size}: {each.roles}", *reasons, *each.warnings]
        click.echo(click.style(one_line(each.table), bold=True))
        click.echo("".join(f"  {one_line(line)}\n" for line in lines))
    if not usable:
        raise AlertdError(
            "found no table to add" if found else "found no table that looks like errors or a log",
            "Name one with --table.",
        )
    return usable


def _show_sample(drop_in: DropIn, config: Config) -> None:
    now = time.time()
    for name, each in drop_in.watches.items():
        assert each.layout
        if kinds := counting.count(origin(config, name, each.layout), each.events, now):
            mail = mime.render(preview.mail(kinds[-1:], config, now), room=1000)
            text = printable(f"Subject: {mail.subject}\n\n{mail.text}")
            click.echo(f"A mail would look like this:\n\n{textwrap.indent(text, '  │ ', bool)}\n")
            return


async def _try_mail(config: Config) -> None:
    for finding in dict.fromkeys(await check_delivery(config, send=False)):
        if finding.verdict == "failed":
            click.echo(f"Mail will have to wait: {one_line(finding.text)}. {finding.fix}", err=True)


def _next_command(config: Config) -> str:
    if not installation.is_supervised(config.path):
        return f"alertd --config {shlex.quote(str(config.path))} run mailer"
    [mailer] = systemctl.show([systemctl.daemon_unit("mailer")], "ActiveState")
    verb = "reload" if mailer["ActiveState"] == "active" else "enable --now"
    return f"sudo systemctl {verb} alertd@mailer"
