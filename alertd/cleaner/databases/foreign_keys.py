"""How far a delete reaches along foreign keys."""

from collections.abc import Sequence

HOLDING = ("NO ACTION", "RESTRICT")


def reach(table: str, keys: Sequence[tuple[str, str, str]]) -> tuple[list[str], bool]:
    """The other tables that it changes, and whether it comes back to this one through them.

    Each key is the table that refers, the one referred to, and its ON DELETE.
    """
    reached, emptied = set(), [table]
    for current in emptied:  # which grows on the way
        for child, parent, action in keys:
            if parent == current and action not in HOLDING and (child, parent) != (table, table):
                reached.add(child)
                if action == "CASCADE" and child not in emptied:
                    emptied.append(child)
    return sorted(reached - {table}), table in reached
