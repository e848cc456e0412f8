"""`alertd apply`, which makes systemd's units match the config's processes."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import click

from alertd import installation
from alertd.cli import output
from alertd.cli.options import common, json_option, load_config
from alertd.config import Config
from alertd.errors import AlertdError
from alertd.mailer.delivery import routing
from alertd.processes import applying, installed
from alertd.reports import ApplyAction
from alertd.runtime import daemons
from alertd.systemd import systemctl
from alertd.upgrade import units as old_units


@click.command()
@click.option("--dry-run", "-n", is_flag=True, help="Say what would change, and change nothing.")
@click.option(
    "--remove-all", is_flag=True, help="Stop and remove every process, whatever the config."
)
@click.option("--upgrade-units", is_flag=True, hidden=True)  # for the package's upgrade
@json_option
@common
def apply(dry_run: bool, remove_all: bool, upgrade_units: bool, as_json: bool) -> None:
    """Make the processes that run match the config.

    It starts what is new, restarts what has changed and removes what is gone. What a person has
    stopped stays stopped. It exits with 1 if what it has started fails within a few seconds.
    """
    config = None if remove_all or upgrade_units else load_config()
    if os.geteuid() != 0:
        raise AlertdError("only root can write units", "Use sudo.")
    os.umask(0o022)
    if upgrade_units:
        _upgrade_units(dry_run=dry_run)
        return
    if not systemctl.is_running():
        raise AlertdError("systemd is not running here, and it is what keeps processes running")
    with _apply_lock():
        changes = applying.changes(applying.wanted(config) if config else {})
        actions = [
            ApplyAction(process=change.name, action=verb, objects=list(objects))
            for change in changes
            for verb, objects in change.actions()
        ]
        if as_json:
            output.print_json(actions)
        else:
            _print_actions(actions, dry_run=dry_run)
        if config:
            _warn_of_unheard(config)
        if dry_run:
            return
        announce = partial(_announce, config, has_changes=bool(changes))
        if changes:
            applying.carry_out(changes, before_starting=announce)
        else:
            announce()


def _print_actions(actions: list[ApplyAction], *, dry_run: bool) -> None:
    """Prints a line for each action that `apply` takes, or in a dry run would take."""
    for each in actions:
        verb = f"would {each.action}" if dry_run else each.action
        click.echo(f"{each.process}: {verb} {' '.join(each.objects)}")
    if not actions:
        click.echo("Nothing to do.")


def _upgrade_units(*, dry_run: bool) -> None:
    """Rewrites the units that an older release has left. The caller has systemd reload them."""
    try:
        schedules = {name: process.schedule for name, process in load_config().process.items()}
    except AlertdError:  # a config that is being edited must not hold up the upgrade
        schedules = {}
    with _apply_lock():
        upgrade = old_units.upgrade(schedules)
        if not dry_run:
            installed.write(upgrade.files)
    if upgrade.edited:
        raise AlertdError(f"left as they are, since they were edited: {', '.join(upgrade.edited)}")


def _warn_of_unheard(config: Config) -> None:
    """Prints a warning for each process whose crash would be mailed to no address."""
    routes = routing.routes(config)
    for source in config.sources:
        if source.section == "process" and not routing.listeners(routes, [source]):
            click.echo(
                f"No one would hear of a crash of {source}. Add a [recipient.NAME].", err=True
            )


def _announce(config: Config | None, *, has_changes: bool) -> None:
    """Notes which config is applied, and reloads the mailer before a new process can crash."""
    if not config:
        return
    for name in config.process:
        installed.note_applied(name, config, installation.service_group(config))
    unit = systemctl.daemon_unit("mailer")
    if systemctl.show([unit], "ActiveState")[0]["ActiveState"] == "active":
        try:
            systemctl.run("reload", unit)
        except AlertdError:
            click.echo("The mailer did not reload. See `alertd status`.", err=True)
    elif has_changes:
        click.echo(f"Nothing is mailed until you run: {daemons.start_command('mailer')}", err=True)


@contextmanager
def _apply_lock() -> Iterator[None]:
    """Holds the lock that lets only one `alertd apply` run at a time, after waiting for it."""
    descriptor = os.open("/run/alertd.lock", os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
