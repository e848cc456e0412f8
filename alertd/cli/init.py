"""`alertd init`, which writes a drop-in for the logs and tables that it finds."""

import asyncio
import glob
import re
import sys
import textwrap
import time
from collections.abc import Sequence
from pathlib import Path

import click

from alertd import config as configs
from alertd import installation
from alertd.cli import drop_ins
from alertd.cli import init_search as search
from alertd.cli.options import common, config_path
from alertd.config import Config
from alertd.config.commands import command_for
from alertd.config.values import parse_address
from alertd.display import one_line, printable
from alertd.errors import AlertdError
from alertd.mailer import preview
from alertd.mailer.delivery.checking import check_delivery
from alertd.mailer.delivery.render import mime
from alertd.mailer.kinds import counting
from alertd.mailer.kinds.origin import Origin
from alertd.mailer.sources.files.source import events_of
from alertd.mailer.sources.source import Events
from alertd.mailer.sources.watch.source import origin
from alertd.model import Event, SourceName
from alertd.runtime import daemons
from alertd.setup import host
from alertd.setup.composing import InitDropIn, TablesToWatch, compose
from alertd.setup.dotenv import DotEnv
from alertd.setup.logs import Log
from alertd.systemd import systemctl

# Parts of a path that say too little to name a section.
_VAGUE = {"log", "logs", "storage", "var", "current", "error", "app"}
# The main file of a config that is not there yet, and is not the system's.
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
@click.option(
    "--file", "files", multiple=True, metavar="PATH", help="Watch this log file, or this glob."
)
@click.option("--smtp-host", metavar="HOST", help="A relay, instead of this host's mail server.")
@click.option("--smtp-port", type=int, metavar="PORT", help="Its port.")
@click.option("--smtp-user", metavar="NAME", help="Its login.")
@click.option("--from", "sender", metavar="ADDRESS", help="The sender. By default, that login.")
@drop_ins.options
@common
def init(
    url: str | None,
    addresses: Sequence[str],
    env_file: Path | None,
    tables: Sequence[str],
    files: Sequence[str],
    smtp_host: str | None,
    smtp_port: int | None,
    smtp_user: str | None,
    sender: str | None,
    yes: bool,
    dry_run: bool,
) -> None:
    """Find logs and tables of errors, and write a drop-in that mails them.

    Without a database's URL, an --env-file or a --file, it looks over this host: the logs of its
    servers, and the applications in /srv and /var/www. It overwrites nothing, and asks only when it
    runs in a terminal.
    """
    env = DotEnv.read(env_file) if env_file else DotEnv({}, Path.cwd())
    if not (url or env.url) and (tables or (env_file and not (files or smtp_user))):
        raise click.UsageError("give the database's URL, or an --env-file that has it")
    if not addresses and not sys.stdin.isatty():
        raise click.UsageError("say who gets the mail, with --to ADDRESS")
    try:
        addresses = [parse_address(each.strip()) for each in addresses or [click.prompt("Mail to")]]
        database = env.database(url)
    except ValueError as error:
        raise click.UsageError(one_line(str(error))) from None

    path = config_path()
    main = {}
    if not path.exists():
        main[path] = "" if path == configs.DEFAULT_PATH else _OWN_CONFIG
    config = configs.load(path, main)
    if database or files:
        databases = [search.tables(config, database, tables, may_ask=True)] if database else []
        logs = [log for log in map(_named_log, files) if search.report_log(config, log)]
    else:
        databases, logs = _search_host(config)
    if not (databases or logs):
        raise AlertdError("found nothing to add", "Name a log with --file, or a database's URL.")

    smtp: dict[str, object] = {"host": smtp_host, "port": smtp_port, "username": smtp_user}
    smtp["from"] = sender or (smtp_user if smtp_user and "@" in smtp_user else None)
    smtp["password"] = smtp_user and (env.smtp_password or search.ask_password(f"of {smtp_user}"))
    smtp = {key: value for key, value in smtp.items() if value}
    drop_in, result = compose(config, main, databases, logs, addresses, smtp)
    _show_sample(drop_in, result)
    drop_ins.write(drop_in, config, main, yes=yes, dry_run=dry_run)
    if dry_run:
        return
    asyncio.run(_try_mail(result))
    if any(log.needs_rights for log in logs):
        click.echo("alertd cannot read every log yet. First run the commands that are given above.")
    click.echo(f"Next, run: {click.style(_next_command(config, logs), bold=True)}")


def _named_log(written: str) -> Log:
    """The log for a path, glob or directory given with --file, named after a part of its path."""
    path = Path(written).absolute()
    is_directory = path.is_dir()
    path = Path(glob.escape(str(path))) if path.exists() else path
    path = path / "*.log" if is_directory else path
    words = (part.partition(".")[0] for part in reversed(path.parts))
    names = (word for word in words if re.fullmatch(r"[\w-]+", word) and word not in _VAGUE)
    return Log(next(names, ""), [path])


def _search_host(config: Config) -> tuple[list[TablesToWatch], list[Log]]:
    """The tables and the logs on this host that can be added. It prints all that it finds."""
    found, databases = host.search(), []
    logs = [log for log in found.logs if search.report_log(config, log)]
    for settings, url in found.databases:
        try:
            databases.append(search.tables(config, url, (), may_ask=False))
        except AlertdError as error:
            search.report(f"{url.without_password()}, from {settings}", [str(error)])
    if found.problems:
        search.report("Not looked at", found.problems)
    return databases, logs


def _show_sample(drop_in: InitDropIn, config: Config) -> None:
    """Prints the mail that an error in one of the new sources would make."""
    now = time.time()
    found = [
        events_of(config, SourceName.of("file", n), *log.latest) for n, log in drop_in.files.items()
    ]
    found += (
        Events(origin(config, name, each.layout), each.events)
        for name, each in drop_in.watches.items()
        if each.layout
    )
    for name, log in drop_in.files.items():  # for logs that have no error yet
        where = Origin(SourceName.of("file", name), str(log.paths[0]))
        found.append(Events(where, [Event("An error's message would stand here", level="error")]))
    for each in found:
        sightings = counting.count(each.origin, each.events, now)
        if kinds := [seen.kind for seen in sightings if not seen.is_quiet]:
            detail = mime.Detail(samples=1, sample_room=1000, report_room=0)
            mail = mime.render(preview.mail(kinds[-1:], config, now), config, detail)
            text = printable(f"Subject: {mail.subject}\n\n{mail.text}")
            click.echo(f"A mail would look like this:\n\n{textwrap.indent(text, '  │ ', bool)}\n")
            return


async def _try_mail(config: Config) -> None:
    """Checks the way to each address without sending anything, and prints what fails."""
    for finding in dict.fromkeys(await check_delivery(config, send=False)):
        if finding.verdict == "failed":
            click.echo(f"Mail will have to wait: {one_line(finding.text)}. {finding.fix}", err=True)


def _next_command(config: Config, logs: Sequence[Log]) -> str:
    """The command that puts the new drop-in into force, by starting or reloading the mailer."""
    if not installation.is_supervised(config.path):
        return f"{command_for(config.path)} run mailer"
    [mailer] = systemctl.show([systemctl.daemon_unit("mailer")], "ActiveState")
    if mailer["ActiveState"] != "active":
        return daemons.start_command("mailer")
    verb = "restart" if any(log.needs_rights for log in logs) else "reload"  # for a new group
    return f"sudo systemctl {verb} alertd@mailer"
