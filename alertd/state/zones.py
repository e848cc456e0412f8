"""What has been learnt of the zone in which each source writes its times."""

from typing import NamedTuple

from alertd.state.store import Transaction


class Zone(NamedTuple):
    """The time zone that a source is known to write in, and the one that it last seemed to.

    Both are in seconds behind UTC.
    """

    known: int | None = None
    suspected: int | None = None


def of(tx: Transaction, source: str) -> Zone:
    """What has been learnt of a source's time zone, which may be nothing."""
    rows = tx.execute("SELECT known, suspected FROM zone WHERE source = ?", source)
    return Zone(*rows[0]) if rows else Zone()


def keep(tx: Transaction, source: str, zone: Zone) -> None:
    tx.execute("DELETE FROM zone WHERE source = ?", source)
    tx.execute("INSERT INTO zone (source, known, suspected) VALUES (?, ?, ?)", source, *zone)
