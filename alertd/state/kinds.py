"""The recent history of each kind, and which kinds and sources are muted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from alertd.state.records import Tally, from_json, to_json
from alertd.state.store import Transaction

HOURS = 24  # of a trend
QUIET = 7 * 86400  # after so long without it, a kind is back

_MOST = 2_000  # of one source
_REMEMBER = 90 * 86400


@dataclass(frozen=True)
class History:
    tally: Tally  # of all its events
    first_seen: float
    last_seen: float
    by_hour: dict[int, int]  # by the number of the hour since 1970

    def trend(self, now: float) -> list[int]:
        hour = int(now // 3600)
        return [self.by_hour.get(each, 0) for each in range(hour - HOURS + 1, hour + 1)]


def note(tx: Transaction, source: str, tallies: Iterable[Tally], now: float) -> list[Tally]:
    """Returns them, with those that are back marked as such."""
    noted, hour, has_grown = [], int(now // 3600), False
    for tally in tallies:
        if tally.events:
            rows = tx.execute("SELECT record FROM kind WHERE kind = ?", tally.kind)
            history = History(tally, now, now, {hour: tally.count})
            if rows:
                old = from_json(History, rows[0][0])
                recent = {each: count for each, count in old.by_hour.items() if each > hour - HOURS}
                recent[hour] = recent.get(hour, 0) + tally.count
                history = History(old.tally.plus(tally), old.first_seen, now, recent)
                if tally.nature == "error" and now - old.last_seen >= QUIET:
                    tally = replace(tally, quiet_for=now - old.last_seen)
            has_grown |= not rows
            tx.execute(
                """
                INSERT INTO kind (kind, source, last_seen, record) VALUES (?, ?, ?, ?)
                ON CONFLICT (kind) DO UPDATE
                SET last_seen = excluded.last_seen, record = excluded.record
                """,
                tally.kind,
                source,
                now,
                to_json(history),
            )
        noted.append(tally)
    if has_grown:
        tx.execute("DELETE FROM kind WHERE last_seen < ?", now - _REMEMBER)
        newest = "SELECT kind FROM kind WHERE source = ? ORDER BY last_seen DESC LIMIT ?"
        tx.execute(
            f"DELETE FROM kind WHERE source = ? AND kind NOT IN ({newest})", source, source, _MOST
        )
    return noted


def histories(tx: Transaction) -> list[History]:
    """The latest first."""
    rows = tx.execute("SELECT record FROM kind ORDER BY last_seen DESC")
    return [from_json(History, record) for (record,) in rows]


def mutes(tx: Transaction, now: float) -> dict[str, float]:
    return dict(tx.execute("SELECT target, until FROM mute WHERE until > ? ORDER BY 2", now))


def mute(tx: Transaction, target: str, until: float, now: float) -> None:
    """A mute that has ended is kept for a while, since its end is when its events are due."""
    tx.execute("DELETE FROM mute WHERE target = ? OR until < ?", target, now - _REMEMBER)
    tx.execute("INSERT INTO mute (target, until) VALUES (?, ?)", target, until)
