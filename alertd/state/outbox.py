"""Addresses, their budgets, and the mail that has been written to them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from alertd.state.records import Budget, Letter, from_json, to_json
from alertd.state.store import Transaction

_MOST_REFUSED = 100  # for one address; each has been reported in a notice


class Kept(NamedTuple):
    address: str
    letter: Letter
    refused_at: float | None
    reply: str | None


def enrol(tx: Transaction, recipients: Mapping[str, Collection[str]]) -> None:
    """Takes note of the addresses in the config, each with the names of its sections.

    A new address inherits what was waiting for the one that it replaces, so correcting a
    misspelt address loses nothing.
    """
    known = {a: names.split() for a, names in tx.execute("SELECT address, recipients FROM address")}
    gone = {a: set(names) for a, names in known.items() if names and a not in recipients}
    replaced = set()
    for address, names in recipients.items():
        if address not in known:
            before = [old for old, its_names in gone.items() if its_names <= set(names)]
            if before:
                old = max(before, key=lambda old: _owed(tx, old))
                _inherit(tx, old, address)
                replaced.add(old)
        if known.get(address) != sorted(names):
            tx.execute(
                """
                INSERT INTO address (address, recipients, budget) VALUES (?, ?, '{}')
                ON CONFLICT (address) DO UPDATE SET recipients = excluded.recipients
                """,
                address,
                " ".join(sorted(names)),
            )
    for old in gone:  # only a replacement in the same change of the config inherits
        tx.execute("UPDATE address SET recipients = '' WHERE address = ?", old)
    for old in replaced:
        tx.execute("DELETE FROM tally WHERE address = ?", old)
        tx.execute("DELETE FROM mail WHERE address = ? AND refused_at IS NULL", old)


def budget(tx: Transaction, address: str) -> Budget:
    rows = tx.execute("SELECT budget FROM address WHERE address = ?", address)
    return from_json(Budget, rows[0][0]) if rows else Budget()


def keep_budget(tx: Transaction, address: str, budget: Budget) -> None:
    tx.execute("UPDATE address SET budget = ? WHERE address = ?", to_json(budget), address)


def in_flight(tx: Transaction, address: str) -> Letter | None:
    rows = tx.execute(
        "SELECT letter FROM mail WHERE address = ? AND refused_at IS NULL ORDER BY id LIMIT 1",
        address,
    )
    return from_json(Letter, rows[0][0]) if rows else None


def everything(tx: Transaction) -> list[Kept]:
    rows = tx.execute("SELECT address, letter, refused_at, reply FROM mail")
    kept = (Kept(address, from_json(Letter, letter), *rest) for address, letter, *rest in rows)
    return sorted(kept, key=lambda mail: mail.letter.written_at)


def refused(tx: Transaction, address: str) -> int:
    rows = tx.execute("SELECT id FROM mail WHERE address = ? AND refused_at IS NOT NULL", address)
    return len(rows)


def note_reply(tx: Transaction, address: str, letter: Letter, reply: str) -> None:
    tx.execute(
        "UPDATE mail SET reply = ? WHERE address = ? AND id = ? AND coalesce(reply, '') <> ?",
        reply,
        address,
        letter.id,
        reply,
    )


def retry(tx: Transaction, address: str, letter: Letter) -> None:
    tx.execute("UPDATE mail SET refused_at = NULL WHERE address = ? AND id = ?", address, letter.id)


def post(tx: Transaction, address: str, letter: Letter) -> None:
    tx.execute(
        """
        INSERT INTO mail (address, id, letter) VALUES (?, ?, ?)
        ON CONFLICT (address, id) DO UPDATE SET letter = excluded.letter
        """,
        address,
        letter.id,
        to_json(letter),
    )


def remove(tx: Transaction, address: str, letter: Letter) -> None:
    tx.execute("DELETE FROM mail WHERE address = ? AND id = ?", address, letter.id)


def mark_refused(tx: Transaction, address: str, letter: Letter, reply: str, now: float) -> None:
    tx.execute(
        "UPDATE mail SET refused_at = ?, reply = ? WHERE address = ? AND id = ?",
        now,
        reply,
        address,
        letter.id,
    )
    tx.execute(
        """
        DELETE FROM mail WHERE address = ? AND refused_at IS NOT NULL AND id NOT IN (
            SELECT id FROM mail WHERE address = ? AND refused_at IS NOT NULL
            ORDER BY refused_at DESC LIMIT ?
        )
        """,
        address,
        address,
        _MOST_REFUSED,
    )


def retry_last_refused(tx: Transaction, address: str) -> None:
    tx.execute(
        """
        UPDATE mail SET refused_at = NULL, reply = NULL WHERE address = ? AND id IN (
            SELECT id FROM mail WHERE address = ? AND refused_at IS NOT NULL
            ORDER BY refused_at DESC LIMIT 1
        )
        """,
        address,
        address,
    )


def _owed(tx: Transaction, address: str) -> int:
    [(waiting,)] = tx.execute("SELECT sum(count) FROM tally WHERE address = ?", address)
    letter = in_flight(tx, address)
    return int(waiting or 0) + (letter.events if letter else 0)


def _inherit(tx: Transaction, old: str, new: str) -> None:
    tx.execute(
        """
        INSERT INTO tally (address, kind, source, nature, severity, count, since, details, family)
        SELECT ?, kind, source, nature, severity, count, since, details, family
        FROM tally WHERE address = ? AND count > 0
        """,
        new,
        old,
    )
    if letter := in_flight(tx, old):
        post(tx, new, letter)
