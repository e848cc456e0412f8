"""`alertd import crontab` and `alertd import supervisor`, which turn their jobs into a drop-in."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from alertd.cli import drop_ins
from alertd.cli.options import common, load_config
from alertd.config.commands import command_for
from alertd.display import one_line, printable
from alertd.errors import AlertdError
from alertd.mailer.kinds.masking import mask_secrets
from alertd.processes import checking
from alertd.setup.dotenv import read_text
from alertd.setup.importing import Import, composing
from alertd.setup.importing import crontab as crontabs
from alertd.setup.importing import supervisor as supervisors

_FILE = click.Path(path_type=Path, readable=False)


@click.group("import")
@common
def import_() -> None:
    """Write a drop-in with the jobs of a crontab, or the programs of Supervisor.

    It overwrites nothing, leaves the old files alone and starts nothing. It says what will behave
    differently, and how to switch the old ones off.
    """


def _importer(command: Callable[..., Any]) -> click.Command:
    """Makes a function a subcommand of `import`, with the options that those share."""
    return import_.command()(drop_ins.options(common(command)))


@_importer
@click.argument("file", required=False, type=_FILE)
@click.option("--user", "-u", metavar="NAME", help="For a crontab without a user column.")
def crontab(file: Path | None, user: str | None, yes: bool, dry_run: bool) -> None:
    """Import a file like those in /etc/cron.d, or with --user alone, that user's crontab."""
    if not (file or user):
        raise click.UsageError("name a file, or give --user NAME")
    path = (file or crontabs.SPOOL / str(user)).absolute()
    text = read_text(path, None, errors="replace")
    found = crontabs.read(text, path, user, has_secret=lambda line: mask_secrets(line) != line)
    _import_jobs(found, path, yes=yes, dry_run=dry_run)


@_importer
@click.argument("file", type=_FILE)
def supervisor(file: Path, yes: bool, dry_run: bool) -> None:
    """Import the programs of a Supervisor config, and of the files that it includes."""
    path = file.absolute()
    _import_jobs(supervisors.read(path), path, yes=yes, dry_run=dry_run)


def _import_jobs(found: Import, source: Path, *, yes: bool, dry_run: bool) -> None:
    """Writes a drop-in with the jobs found in a file, less those that the config has already.

    It prints what will behave differently, and how to switch the old jobs off.
    """
    config = load_config()
    if not (jobs := [job for job in found.jobs if not composing.is_imported(job, config)]):
        raise AlertdError(_nothing_to_import(found, source))
    drop_in, result = composing.compose(config, source, jobs)
    for job in found.jobs:
        click.echo(f"{click.style(job.name, bold=True)}  {one_line(job.origin)}")
        if job not in jobs:
            click.echo("  It is in the config already.")
            continue
        problems = checking.problems_of(result.process[job.name])
        for line in [*job.differences, *(f"It cannot run yet: {text}." for _, text in problems)]:
            click.echo(f"  {one_line(line)}")
    click.echo()
    _print_list("What is left out:", found.left_out)
    _print_list("What will behave differently:", found.differences)
    drop_ins.write(drop_in, config, {}, yes=yes, dry_run=dry_run)
    steps = [*found.switch_off, f"{command_for(config.path)} apply"]
    click.echo("So that nothing runs twice, switch the old ones off before you start the new:\n")
    click.echo(printable("\n".join(f"  {step}" for step in steps)))


def _print_list(heading: str, lines: list[str]) -> None:
    """Prints a heading and its lines as a list, or nothing if there are no lines."""
    if lines:
        click.echo("".join([f"{heading}\n", *(f"- {one_line(line)}\n" for line in lines)]))


def _nothing_to_import(found: Import, source: Path) -> str:
    """The message that says why a file has no job to import."""
    if found.left_out:
        reasons = "".join(f"\n- {one_line(line)}" for line in found.left_out)
        return f"nothing {'more ' if found.jobs else ''}of {source} can be imported:{reasons}"
    return f"all of {source} is in the config already" if found.jobs else f"{source} has no jobs"
