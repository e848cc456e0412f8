"""How far a delete reaches along foreign keys."""

from collections.abc import Sequence

# The ON DELETE actions with which a foreign key prevents a delete.
FORBIDDING = ("NO ACTION", "RESTRICT")


def reach(table: str, keys: Sequence[tuple[str, str, str]]) -> tuple[list[str], bool]:
    """The other tables that a delete from `table` changes, and whether they lead back to `table`.

    Each foreign key in `keys` is the table that refers, the one referred to, and its ON DELETE.
    """
    reached, deleted_from = set(), [table]
    for current in deleted_from:  # which grows on the way
        for child, parent, action in keys:
            if parent == current and action not in FORBIDDING and (child, parent) != (table, table):
                reached.add(child)
                if action == "CASCADE" and child not in deleted_from:
                    deleted_from.append(child)
    return sorted(reached - {table}), table in reached
