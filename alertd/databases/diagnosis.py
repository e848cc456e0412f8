"""A database's failure, as `alertd check` reports it."""

from alertd.databases.errors import Unreachable
from alertd.errors import AlertdError
from alertd.findings import Finding


def diagnose(error: AlertdError, source: str, database: str) -> Finding:
    """The failure that `alertd check` reports for a source's error.

    It stands under the database's name if that is unreachable, and else under the source's.
    """
    is_shared = isinstance(error, Unreachable)
    return Finding.failure(f"database.{database}" if is_shared else source, error)
