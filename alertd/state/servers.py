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
    urls = {name: each.url for name, each in config.database.items() if config.state.url}
    return [name for name, url in urls.items() if not url.is_local and is_loopback(url.host)]


def as_known(config: Config) -> Config:
    own = frozenset(name for name in on_loopback(config) if _has(config, "own", name))
    return config.model_copy(update={"own_servers": own})


async def identified(config: Config, store: Store) -> Config:
    names = on_loopback(config)
    await _look([n for n in names if not _has(config, "common", n)], config, store)
    return as_known(config)


async def confirm(config: Config, store: Store) -> None:
    """Keeps the notes fresh, and settles what could not be at the start."""
    await _look(on_loopback(config), config, store)
    for name in as_known(config).own_servers - config.own_servers:
        raise Outage(
            f"database.{name} has turned out to be another server here than on the other hosts",
            f"Run `{command_for(config.path)} reload mailer` here, to have it watched too.",
        )


async def _look(names: list[str], config: Config, store: Store) -> None:
    async def look(name: str, database: Database) -> None:
        with suppress(Outage, TimeoutError):  # the jobs that need them will say what is down
            async with asyncio.timeout(_PATIENCE):
                server = await database.ask(lambda session: session.server())
                note = partial(_note, name, server, _has(config, "common", name), store.now())
                verdict = "common" if await store.write("config", note) else "own"
                StateDirectory(config.state.directory).stamp(_stamp(config, verdict, name), 0)

    with opened(config) as databases:
        open_names = (name for name in names if not _has(config, "own", name))
        await asyncio.gather(*(look(name, databases[name]) for name in open_names))


def _note(name: str, server: Server, is_common: bool, now: float, tx: Transaction) -> bool:
    """Returns whether it is the server that the hosts have in common."""
    noted = tx.execute("SELECT lineage, instance, seen_at FROM server WHERE name = ?", name)
    for lineage, instance, seen_at in () if is_common else noted:
        if lineage != server.lineage or (instance != server.instance and now < seen_at + _FRESH):
            return False
    tx.execute("DELETE FROM server WHERE name = ?", name)
    tx.execute("INSERT INTO server VALUES (?, ?, ?, ?)", name, *server, now)
    return True


def _has(config: Config, verdict: str, name: str) -> bool:
    directory = StateDirectory(config.state.directory)
    return directory.time_of_stamp(_stamp(config, verdict, name)) is not None


def _stamp(config: Config, verdict: str, name: str) -> str:
    url = config.database[name].url
    return f"{verdict}-server-{name}-{zlib.crc32(f'{url.host} {url.port}'.encode()):08x}"
