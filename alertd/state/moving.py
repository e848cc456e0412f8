"""Taking one host's SQLite state into the shared one, which may have other hosts' already."""

from collections.abc import Callable
from typing import Any

from alertd.state import outbox, tallies
from alertd.state.records import Budget, Tally, from_json
from alertd.state.store import Transaction

# Each with the column that may name something local to the host.
_TABLES = {
    "source": "name",
    "cleaning": "name",
    **dict.fromkeys(("address", "tally", "mail", "kind", "mute", "thread", "counter")),
}

Contents = dict[str, list[dict[str, Any]]]


def export(tx: Transaction) -> Contents:
    contents = {}
    for table in _TABLES:
        columns = [name for (name,) in tx.execute("SELECT name FROM pragma_table_info(?)", table)]
        rows = tx.execute(f"SELECT * FROM {table}")
        contents[table] = [dict(zip(columns, row, strict=True)) for row in rows]
    return contents


def absorb(contents: Contents, mark: str, key_of: Callable[[str], str], tx: Transaction) -> None:
    """`mark` names this state, so that an interrupted move can be done again and adds nothing."""
    if tx.execute("SELECT 1 FROM counter WHERE name = 'moved' AND label = ?", mark):
        return
    tx.execute("INSERT INTO counter (name, label, value) VALUES ('moved', ?, 1)", mark)
    for table, local in _TABLES.items():
        for row in contents[table]:
            row = row | {local: key_of(row[local])} if local else row
            insert = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            if not tx.execute(f"{insert} ON CONFLICT DO NOTHING RETURNING 1", *row.values()):
                _merge(tx, table, row)


def _merge(tx: Transaction, table: str, row: dict[str, Any]) -> None:
    """What is owed and what has been spent add up. Of anything else, the shared state's stays."""
    if table == "tally" and row["count"]:
        tallies.add(tx, row["address"], [from_json(Tally, row["details"])], row["since"])
    elif table == "address":
        ours, theirs = from_json(Budget, row["budget"]), outbox.budget(tx, row["address"])
        both = Budget(max(ours.full_at, theirs.full_at), tuple(sorted(ours.sent + theirs.sent)))
        outbox.keep_budget(tx, row["address"], both)
