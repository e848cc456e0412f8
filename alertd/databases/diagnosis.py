"""A database's failure, as `alertd check` reports it."""

from alertd.databases.errors import NoSuchLogin, Unreachable
from alertd.databases.tables import as_typed
from alertd.errors import AlertdError
from alertd.findings import Finding


def diagnose(
    error: AlertdError, source: str, database: str, table: str, rights: str
) -> list[Finding]:
    findings = [
        Finding.failure(f"database.{database}" if isinstance(error, Unreachable) else source, error)
    ]
    if isinstance(error, NoSuchLogin):
        grant = error.grant.format(rights=rights, table=as_typed(table))
        findings.append(
            Finding(source, "failed", "the new login needs rights", f"Then run: {grant}")
        )
    return findings
