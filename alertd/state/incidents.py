"""Each host's incidents, open and past."""

from alertd.incidents import Incident
from alertd.state.kinds import REMEMBER
from alertd.state.store import Transaction
from alertd.stored import from_json, to_json

_MOST_PAST = 1_000


def open_on(tx: Transaction, host: str) -> list[Incident]:
    """A host's incidents that have not ended, the oldest first. Only a shared state names hosts."""
    sql = "SELECT record FROM incident WHERE host = ? AND ended IS NULL ORDER BY began, id"
    return [from_json(Incident, record) for (record,) in tx.execute(sql, host)]


def declared(tx: Transaction, since: float) -> list[Incident]:
    """The incidents of all hosts that are open or have ended since a time, the latest first."""
    sql = "SELECT record FROM incident WHERE coalesce(ended, ?) >= ? ORDER BY began DESC"
    found = (from_json(Incident, record) for (record,) in tx.execute(sql, since, since))
    return [each for each in found if each.is_declared]


def keep(tx: Transaction, host: str, incident: Incident) -> None:
    """Stores an incident. When one ends, those are forgotten that are too old or too many."""
    tx.execute(
        """
        INSERT INTO incident (id, host, began, ended, record) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (id) DO UPDATE SET ended = excluded.ended, record = excluded.record
        """,
        *(incident.id, host, incident.began, incident.ended, to_json(incident)),
    )
    if incident.ended:
        latest = "SELECT id FROM incident ORDER BY began DESC LIMIT ?"
        sql = f"DELETE FROM incident WHERE ended < ? OR (ended > 0 AND id NOT IN ({latest}))"
        tx.execute(sql, incident.ended - REMEMBER, _MOST_PAST)


def forget(tx: Transaction, incident: str) -> None:
    tx.execute("DELETE FROM incident WHERE id = ?", incident)
