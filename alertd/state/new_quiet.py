"""For each address, the new quiet kinds that its next summary is to name.

Only their ids are kept. The rest is in their histories, whose bounds are thus also the bounds here.
"""

from collections.abc import Collection, Iterable

from alertd.state.store import Transaction


def add(tx: Transaction, address: str, kinds: Iterable[str], now: float) -> None:
    """Notes new quiet kinds for an address, and forgets those that no longer have a history."""
    tx.execute_many(
        "INSERT INTO new_quiet (address, kind, since) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        [(address, kind, now) for kind in kinds],
    )
    history = "SELECT 1 FROM kind WHERE kind.kind = new_quiet.kind"
    tx.execute(f"DELETE FROM new_quiet WHERE address = ? AND NOT EXISTS ({history})", address)


def since(tx: Transaction, address: str) -> float | None:
    """When the first of an address's new quiet kinds was read, or None if it has none."""
    [(first,)] = tx.execute("SELECT min(since) FROM new_quiet WHERE address = ?", address)
    return None if first is None else float(first)


def take(tx: Transaction, address: str) -> list[str]:
    """Takes an address's new quiet kinds out of the state, and returns their ids."""
    rows = tx.execute("DELETE FROM new_quiet WHERE address = ? RETURNING kind", address)
    return [kind for (kind,) in rows]


def forget_others(tx: Transaction, addresses: Collection[str]) -> None:
    """Forgets the new quiet kinds of all addresses but the given ones."""
    for (address,) in tx.execute("SELECT DISTINCT address FROM new_quiet"):
        if address not in addresses:
            take(tx, address)
