"""Whether a database on 127.0.0.1 is this host's own, or one that all hosts reach by a proxy.

The first host to look notes its server in the shared state. A host that finds another one there has
its own. It decides once, and keeps that in its directory, to know it while the servers are down.
"""

import asyncio
import zlib
from contextlib import suppress
from functools import partial

from alertd.config import Config
from alertd.config.commands import command_for
from alertd.config.values import is_loopback
from alertd.databases.pool import Database, opened
from alertd.databases.session import Server
from alertd.errors import Outage
from alertd.state.directory import StateDirectory
from alertd.state.store import Store, Transaction

INTERVAL = 20.0  # seconds between looks
_FRESH = 120.0  # seconds for which a note can tell a server from its clone
_PATIENCE = 5.0


def on_loopback(config: Config) -> list[str]:
    """The names of the databases that are reached by TCP on loopback, if the state is shared."""
    urls = {name: each.url for name, each in config.database.items() if config.state.url}
    return [name for name, url in urls.items() if not url.is_local and is_loopback(url.host)]


def as_known(config: Config) -> Config:
    """The config, with `own_servers` set to the databases already known to be this host's own."""
    own = frozenset(name for name in on_loopback(config) if _has_verdict(config, "own", name))
    return config.model_copy(update={"own_servers": own})


async def identified(config: Config, store: Store) -> Config:
    """The config with `own_servers` set, after asking the loopback servers not yet identified."""
    names = on_loopback(config)
    await _identify([n for n in names if not _has_verdict(config, "common", n)], config, store)
    return as_known(config)


async def confirm(config: Config, store: Store) -> None:
    """Asks the loopback servers again, and raises an `Outage` if one turns out to be this host's.

    This keeps the notes in the shared state fresh, and settles what could not be at the start.
    """
    await _identify(on_loopback(config), config, store)
    for name in as_known(config).own_servers - config.own_servers:
        raise Outage(
            f"database.{name} has turned out to be another server here than on the other hosts",
            f"Run `{command_for(config.path)} reload mailer` here, to have it watched too.",
        )


async def _identify(names: list[str], config: Config, store: Store) -> None:
    """Asks some databases which server they are, and stamps each as "common" or as "own"."""

    async def look(name: str, database: Database) -> None:
        with suppress(Outage, TimeoutError):  # the jobs that need them will say what is down
            async with asyncio.timeout(_PATIENCE):
                server = await database.ask(lambda session: session.server())
                note = partial(
                    _note, name, server, _has_verdict(config, "common", name), store.now()
                )
                verdict = "common" if await store.write("config", note) else "own"
                StateDirectory(config.state.directory).stamp(_stamp_name(config, verdict, name), 0)

    with opened(config) as databases:
        open_names = (name for name in names if not _has_verdict(config, "own", name))
        await asyncio.gather(*(look(name, databases[name]) for name in open_names))


def _note(name: str, server: Server, is_common: bool, now: float, tx: Transaction) -> bool:
    """Whether a server is the one that the hosts have in common. If so, it is noted anew."""
    noted = tx.execute("SELECT lineage, instance, seen_at FROM server WHERE name = ?", name)
    if is_common:  # that has been decided, so no note can change it
        noted = []
    for lineage, instance, seen_at in noted:
        if lineage != server.lineage or (instance != server.instance and now < seen_at + _FRESH):
            return False
    tx.execute("DELETE FROM server WHERE name = ?", name)
    tx.execute("INSERT INTO server VALUES (?, ?, ?, ?)", name, *server, now)
    return True


def _has_verdict(config: Config, verdict: str, name: str) -> bool:
    """Whether this host has stamped a database with that verdict, "own" or "common"."""
    directory = StateDirectory(config.state.directory)
    return directory.time_of_stamp(_stamp_name(config, verdict, name)) is not None


def _stamp_name(config: Config, verdict: str, name: str) -> str:
    """The name of the stamp for a verdict on a database. It changes with the host and the port."""
    url = config.database[name].url
    return f"{verdict}-server-{name}-{zlib.crc32(f'{url.host} {url.port}'.encode()):08x}"
