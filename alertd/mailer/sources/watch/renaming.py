"""A watch that has been renamed goes on from the position under its old name."""

from alertd.config import Config
from alertd.databases.tables import split_name
from alertd.mailer.sources import orphans
from alertd.model import SourceName
from alertd.state import sources
from alertd.state.store import Transaction
from alertd.stored import from_json
from alertd.tables.position import Position


def take_over(config: Config, name: SourceName, now: float, tx: Transaction) -> Position | None:
    """Gives a watch without a position that of a former watch of its table, and returns it.

    The account goes along. Among several watches of a table, `where` says which is which. Returns
    None if no former watch fits.
    """
    watch, key = config.watch[name.name], config.key_of(name)
    url = config.database[watch.database_name].url
    siblings = [(each.database, each.table) for each in config.watch.values()]
    is_alone = siblings.count((watch.database, watch.table)) == 1
    found: dict[str, Position] = {}
    for old, stored in orphans.positions_for(config, name, now, tx).items():
        position = from_json(Position, stored)
        was = position.followed
        is_same_database = (was.backend, was.database) == (url.backend, url.name)
        if is_same_database and _bare(was.table) == _bare(watch.table):
            found[old] = position
    same = [old for old, position in found.items() if _has_where(position.where, watch.where)]
    for old in same or (found if is_alone else ()):
        sources.rename(tx, old, key)
        return found[old]
    return None


def _bare(table: str) -> str:
    """A table's name in lower case, without its schema and quotes."""
    return split_name(table)[1].lower()


def _has_where(condition: str, written: str | None) -> bool:
    """Whether a position's stored condition was made from this `where` of the config.

    Such a condition begins with the watch's `where`, in brackets.
    """
    return condition.startswith(f"({written})") if written else not condition.startswith("(")
