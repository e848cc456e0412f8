"""The store that a config names."""

from alertd.config import Config
from alertd.errors import Refusal
from alertd.state.sqlite import SqliteStore
from alertd.state.store import Store


def of(config: Config, *, create: bool = True) -> Store:
    """The store that a config names: PostgreSQL if `[state]` has a url, and otherwise SQLite.

    Without `create`, a state that is not there reads as empty, and is not created.
    """
    if not config.state.url:
        return SqliteStore(config.state.directory, create=create)
    from alertd.state.postgres import PostgresStore

    return PostgresStore(config.state, create=create)


def refuse_unmoved(config: Config) -> None:
    """Raises if the config names a shared state while this host's own has not been moved there.

    Going on without it would mail old rows again, and lose what waits.
    """
    if config.state.url and (old := config.state.directory / "state.db").exists():
        raise Refusal(
            f"[state] has a url, but {old} has not been moved", "Run `alertd move-state`."
        )
