"""The messages with which a new one is compared, to learn where values stand."""

from collections.abc import Collection
from typing import NamedTuple

from alertd.state.store import Transaction


class Example(NamedTuple):
    """One stored, masked message of a kind, with which new messages are compared."""

    outline: str  # a checksum of what no value can change
    number: int  # higher than that of the outline's earlier examples
    kind: str
    message: str  # masked
    is_learnt: bool  # the kind stands for all values


def with_outline(tx: Transaction, outline: str, most: int) -> list[Example]:
    """Some examples with an outline: first those of kinds that have learnt, then the latest."""
    rows = tx.execute(
        """
        SELECT outline, turn, kind, message, is_learnt FROM example
        WHERE outline = ? ORDER BY is_learnt DESC, turn DESC LIMIT ?
        """,
        outline,
        most,
    )
    return [Example(*row) for row in rows]


def of_kind(tx: Transaction, kind: str) -> list[Example]:
    rows = tx.execute(
        "SELECT outline, turn, kind, message, is_learnt FROM example WHERE kind = ?", kind
    )
    return [Example(*row) for row in rows]


def add(tx: Transaction, source: str, *, outline: str, kind: str, message: str) -> None:
    """Stores a masked message as the latest example of its outline."""
    tx.execute(
        """
        INSERT INTO example (outline, turn, kind, source, message, is_learnt)
        SELECT ?, coalesce(max(turn), 0) + 1, ?, ?, ?, 0 FROM example WHERE outline = ?
        """,
        *(outline, kind, source, message, outline),
    )


def learn(tx: Transaction, kind: str) -> None:
    """Makes a kind stand for all values in the places where its examples differ."""
    tx.execute("UPDATE example SET is_learnt = 1 WHERE kind = ?", kind)


def hand_over(tx: Transaction, kind: str, target: str) -> None:
    """Makes a kind's examples those of the kind `target`."""
    tx.execute("UPDATE example SET kind = ? WHERE kind = ?", target, kind)


def forget(tx: Transaction, kinds: Collection[str]) -> None:
    tx.execute_many("DELETE FROM example WHERE kind = ?", [(kind,) for kind in kinds])
