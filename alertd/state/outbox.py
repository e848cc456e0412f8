"""Addresses, their budgets, and the mail that has been written to them."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from alertd.model import Budget, Mail
from alertd.state.store import Transaction
from alertd.stored import from_json, to_json

_MOST_REFUSED = 100  # for one address; each has been reported in a notice


class StoredMail(NamedTuple):
    """A mail in the outbox, with its address, when it was refused if it was, and the last reply."""

    address: str
    mail: Mail
    refused_at: float | None
    reply: str | None


def addresses(tx: Transaction) -> dict[str, dict[str, float]]:
    """Every stored address, with the sources that it hears and since when.

    One that has left the config hears none.
    """
    return {a: json.loads(hears) for a, hears in tx.execute("SELECT address, hears FROM address")}


def keep_address(tx: Transaction, address: str, hears: Mapping[str, float]) -> None:
    """Stores which sources an address hears, and since when."""
    tx.execute(
        """
        INSERT INTO address (address, hears, budget) VALUES (?, ?, '{}')
        ON CONFLICT (address) DO UPDATE SET hears = excluded.hears
        """,
        address,
        json.dumps(hears),
    )


def budget(tx: Transaction, address: str) -> Budget:
    rows = tx.execute("SELECT budget FROM address WHERE address = ?", address)
    return from_json(Budget, rows[0][0]) if rows else Budget()


def keep_budget(tx: Transaction, address: str, budget: Budget) -> None:
    tx.execute(
        """
        INSERT INTO address (address, budget) VALUES (?, ?)
        ON CONFLICT (address) DO UPDATE SET budget = excluded.budget
        """,
        address,
        to_json(budget),
    )


def in_flight(tx: Transaction, address: str) -> Mail | None:
    """The mail that is to be sent next to an address, or None. Refused mails are passed over."""
    rows = tx.execute(
        "SELECT letter FROM mail WHERE address = ? AND refused_at IS NULL ORDER BY id LIMIT 1",
        address,
    )
    return from_json(Mail, rows[0][0]) if rows else None


def unsent(tx: Transaction, address: str) -> list[Mail]:
    """An address's mails that are neither sent nor refused."""
    rows = tx.execute("SELECT letter FROM mail WHERE address = ? AND refused_at IS NULL", address)
    return [from_json(Mail, mail) for (mail,) in rows]


def everything(tx: Transaction) -> list[StoredMail]:
    """All mails in the outbox, refused ones too, the oldest first."""
    rows = tx.execute("SELECT address, letter, refused_at, reply FROM mail")
    kept = (StoredMail(address, from_json(Mail, mail), *rest) for address, mail, *rest in rows)
    return sorted(kept, key=lambda stored: stored.mail.written_at)


def refused(tx: Transaction, address: str) -> int:
    """How many refused mails are kept for an address."""
    rows = tx.execute("SELECT id FROM mail WHERE address = ? AND refused_at IS NOT NULL", address)
    return len(rows)


def note_reply(tx: Transaction, address: str, mail: Mail, reply: str) -> None:
    """Stores why the last attempt to send a mail has failed."""
    tx.execute(
        "UPDATE mail SET reply = ? WHERE address = ? AND id = ? AND coalesce(reply, '') <> ?",
        reply,
        address,
        mail.id,
        reply,
    )


def retry(tx: Transaction, address: str, mail: Mail) -> None:
    """Has a refused mail sent again."""
    tx.execute("UPDATE mail SET refused_at = NULL WHERE address = ? AND id = ?", address, mail.id)


def post(tx: Transaction, address: str, mail: Mail) -> None:
    """Puts a mail into an address's outbox, in place of any with the same Message-ID."""
    tx.execute(
        """
        INSERT INTO mail (address, id, letter) VALUES (?, ?, ?)
        ON CONFLICT (address, id) DO UPDATE SET letter = excluded.letter
        """,
        address,
        mail.id,
        to_json(mail),
    )


def remove(tx: Transaction, address: str, mail: Mail) -> None:
    tx.execute("DELETE FROM mail WHERE address = ? AND id = ?", address, mail.id)


def mark_refused(tx: Transaction, address: str, mail: Mail, reply: str, now: float) -> None:
    """Sets a mail aside as refused. Only an address's latest refused mails are kept."""
    tx.execute(
        "UPDATE mail SET refused_at = ?, reply = ? WHERE address = ? AND id = ?",
        now,
        reply,
        address,
        mail.id,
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
    """Has the mail sent again that was last refused for an address."""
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
