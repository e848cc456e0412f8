"""`alertd move-state`, which moves this host's state into a shared one."""

import asyncio
import hashlib
from contextlib import closing
from functools import partial

import click

from alertd.cleaner.lock import LOCK as CLEANING_LOCK
from alertd.cli import stored
from alertd.cli.options import common
from alertd.errors import AlertdError
from alertd.mailer import moving
from alertd.runtime.daemons import DAEMONS
from alertd.state import stores, transfer
from alertd.state.directory import StateDirectory
from alertd.state.sqlite import SqliteStore


@click.command("move-state")
@common
def move_state() -> None:
    """Move this host's SQLite state into the PostgreSQL that [state] url names."""
    config = stored.service_config()
    if not config.state.url:
        raise AlertdError("there is nowhere to move to", f"Set `url` in [state], in {config.path}.")
    old, directory = SqliteStore(config.state.directory), StateDirectory(config.state.directory)
    if not old.path.exists():
        click.echo("This host has no state of its own to move.")
        return
    if not all(map(directory.acquire, [*DAEMONS, CLEANING_LOCK])):
        raise AlertdError("a daemon is running on this state", "Run `alertd stop mailer cleaner`.")
    contents = asyncio.run(old.read(transfer.export))
    mark = hashlib.sha256(repr((config.state.host_name, contents)).encode()).hexdigest()
    with closing(stores.of(config)) as shared:
        asyncio.run(shared.write(None, partial(moving.import_state, contents, mark, config)))
    click.echo(f"Moved. The old state is kept as {asyncio.run(old.set_aside())}.")
