"""The `Deleter` of each kind of database.

A database that has no line in `_DELETERS` can be watched, but not cleaned.
"""

from alertd import lazy
from alertd.cleaner.databases.deleter import Deleter
from alertd.databases.errors import Unsafe
from alertd.databases.session import Session

_DELETERS = {
    "postgresql": "postgres:PostgresDeleter",
    "mysql": "mysql:MysqlDeleter",
    "sqlite": "sqlite:SqliteDeleter",
}


def deleter_for(session: Session) -> Deleter:
    """The `Deleter` for the session's kind of database. Raises `Unsafe` if there is none."""
    if (backend := session.config.url.backend) not in _DELETERS:
        raise Unsafe(f"alertd cannot clean {backend}", "Remove the [clean.NAME].")
    deleter: Deleter = lazy.load(f"{__name__}.{_DELETERS[backend]}")(session)
    return deleter
