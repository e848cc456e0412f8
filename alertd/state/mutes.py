"""Which sources and families of kinds are muted, and which are ignored."""

from typing import Literal

from alertd.state.kinds import REMEMBER
from alertd.state.store import Transaction

Silence = Literal["muted", "ignored"]


def muted(tx: Transaction, now: float) -> dict[str, float]:
    """The sources and families that are muted now, each with the end of its mute."""
    return dict(tx.execute("SELECT target, until FROM mute WHERE until > ? ORDER BY 2", now))


def mute(tx: Transaction, target: str, until: float, now: float) -> None:
    """Mutes a source or a family until a time.

    A mute that has ended is kept for a while, since its end is when its events are due.
    """
    tx.execute("DELETE FROM mute WHERE target = ? OR until < ?", target, now - REMEMBER)
    tx.execute("INSERT INTO mute (target, until) VALUES (?, ?)", target, until)


def ignored(tx: Transaction) -> set[str]:
    return {target for (target,) in tx.execute("SELECT target FROM ignored")}


def silenced(tx: Transaction, now: float) -> dict[str, Silence]:
    """The sources and families that are muted or ignored, each with which of the two."""
    found: dict[str, Silence] = dict.fromkeys(muted(tx, now), "muted")
    for target in ignored(tx):
        found[target] = "ignored"
    return found


def is_decided(tx: Transaction, family: str, now: float) -> bool:
    """Whether that very family is muted or ignored, or has been made an error."""
    rows = tx.execute(
        """
        SELECT 1 FROM mute WHERE target = ? AND until > ?
        UNION SELECT 1 FROM ignored WHERE target = ? UNION SELECT 1 FROM loud WHERE family = ?
        """,
        *(family, now, family, family),
    )
    return bool(rows)


def ignore(tx: Transaction, target: str) -> None:
    tx.execute("INSERT INTO ignored (target) VALUES (?) ON CONFLICT DO NOTHING", target)


def unignore(tx: Transaction, target: str) -> None:
    tx.execute("DELETE FROM ignored WHERE target = ?", target)
