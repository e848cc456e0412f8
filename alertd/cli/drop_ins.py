"""The options and the last step of the commands that write a drop-in: `init` and `import`."""

import sys
from pathlib import Path

import click

from alertd import installation
from alertd.cli.options import F
from alertd.config import Config
from alertd.display import printable
from alertd.errors import AlertdError
from alertd.setup.drop_in import DropIn


def options(command: F) -> F:
    """Adds --yes and --dry-run to a command."""
    yes = click.option("--yes", "-y", is_flag=True, help="Write without asking.")
    dry_run = click.option(
        "--dry-run", "-n", is_flag=True, help="Print the drop-in, and write nothing."
    )
    return yes(dry_run(command))


def write(
    drop_in: DropIn, config: Config, main: dict[Path, str], *, yes: bool, dry_run: bool
) -> None:
    """Writes a drop-in, or in a dry run prints it. In a terminal it asks first, unless `yes`.

    `main` has the path and the text of the config's main file, if that has yet to be written.
    """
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
