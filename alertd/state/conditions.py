"""The one list of the conditions that hold."""

from collections.abc import Iterable

from alertd.conditions import OpenCondition
from alertd.state.store import Transaction
from alertd.stored import from_json, to_json


def everything(tx: Transaction) -> dict[str, OpenCondition]:
    """All open conditions, by their ids."""
    rows = tx.execute("SELECT id, record FROM open_condition ORDER BY id")
    return {id_: from_json(OpenCondition, record) for id_, record in rows}


def keep(tx: Transaction, conditions: Iterable[OpenCondition]) -> None:
    """Stores open conditions, each in place of any with the same id."""
    tx.execute_many(
        """
        INSERT INTO open_condition (id, record) VALUES (?, ?)
        ON CONFLICT (id) DO UPDATE SET record = excluded.record
        """,
        [(each.condition.id, to_json(each)) for each in conditions],
    )


def forget(tx: Transaction, ids: Iterable[str]) -> None:
    tx.execute_many("DELETE FROM open_condition WHERE id = ?", [(id_,) for id_ in ids])
