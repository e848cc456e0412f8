"""The places in kinds' messages where a value may stand, and those where one is known to."""

from collections.abc import Collection
from typing import NamedTuple

from alertd.state.store import Transaction


class Member(NamedTuple):
    """One of the kinds whose messages are the same but for one place."""

    pattern: str  # a checksum of all but that place
    kind: str
    value: str
    turn: int  # how many kinds had the pattern before this one
    is_learnt: bool  # the kind stands for all values of the pattern


def members(tx: Transaction, patterns: Collection[str]) -> list[Member]:
    rows = tx.execute(
        f"""
        SELECT pattern, kind, value, turn, is_learnt FROM place
        WHERE pattern IN ({", ".join("?" * len(patterns))}) ORDER BY pattern, turn
        """,
        *patterns,
    )
    return [Member(*row) for row in rows]


def add(tx: Transaction, source: str, member: Member) -> None:
    tx.execute(
        "INSERT INTO place (source, pattern, kind, value, turn, is_learnt) VALUES (?,?,?,?,?,0)",
        *(source, member.pattern, member.kind, member.value, member.turn),
    )


def learn(tx: Transaction, member: Member) -> None:
    """Makes a kind stand for all values of its pattern."""
    tx.execute("DELETE FROM place WHERE pattern = ? AND kind <> ?", member.pattern, member.kind)
    tx.execute("UPDATE place SET is_learnt = 1 WHERE pattern = ?", member.pattern)


def hand_over(tx: Transaction, kind: str, target: str) -> None:
    """Gives `target` the patterns that a kind has learnt, and forgets its other places."""
    tx.execute("DELETE FROM place WHERE kind = ? AND is_learnt = 0", kind)
    tx.execute("UPDATE place SET kind = ? WHERE kind = ?", target, kind)


def forget(tx: Transaction, kinds: Collection[str]) -> None:
    tx.execute_many("DELETE FROM place WHERE kind = ?", [(kind,) for kind in kinds])
