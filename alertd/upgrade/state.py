"""Turning the records in an older release's state into today's, once its tables have been."""

from alertd.state.store import Transaction
from alertd.upgrade import conditions, journal, watches

_WITH_CONDITIONS = 10  # the first format that has the one list of them


def convert(tx: Transaction, version: int) -> None:
    """Converts a state that had this format, in the transaction that has migrated its tables."""
    if version < _WITH_CONDITIONS:
        conditions.convert(tx)
        journal.convert(tx)
        watches.convert(tx)
