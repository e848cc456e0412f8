"""The store that a config names."""

from alertd.config import Config
from alertd.state.sqlite import SqliteStore
from alertd.state.store import Store


def of(config: Config, *, create: bool = True) -> Store:
    """Without `create`, a state that is not there is empty and stays away."""
    return SqliteStore(config.state.directory, create=create)
