"""A database's failure, as `alertd check` reports it."""

from alertd.databases.errors import Unreachable
from alertd.errors import AlertdError
from alertd.findings import Finding


def diagnose(error: AlertdError, source: str, database: str) -> Finding:
    is_shared = isinstance(error, Unreachable)
    return Finding.failure(f"database.{database}" if is_shared else source, error)
