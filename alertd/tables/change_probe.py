"""Telling whether a table has changed, for all idle watches of a database in one statement."""

import asyncio
import re
from functools import partial
from typing import NamedTuple

from alertd.databases.errors import DatabaseError, Unreachable
from alertd.databases.pool import Database
from alertd.databases.session import Rows, Session
from alertd.tables.poll import PollResult
from alertd.tables.position import Position

_GATHER = 0.005  # seconds for the watches that tick together to join in
_MOST = 200  # probes in one statement
_SLOW_POLL = 0.02  # seconds
_BETWEEN_PASSES = 20.0  # seconds, over a table that cannot say whether it has changed
# What lets a `where` change its verdict on a row while the table stays as it is, as in
# "started_at < now() - interval '1 hour'".
_VOLATILE = re.compile(
    r"(?i)\b(select|now|current_\w+|localtime\w*|utc_\w+)\b"  # a subquery, or the clock
    r"|(time|timestamp|date|epoch|\bage)\s*\("  # a function that may read the clock
)


class ProbeResult(NamedTuple):
    """Two values that stay the same for as long as a table does not change."""

    end: object  # of the table's keys or times, which moves at once
    marker: object  # changes with any row, if a little later


class ChangeProbe:
    """Asks one database whether tables have changed, for many watches in one statement."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._gathering: tuple[list[str], asyncio.Task[Rows]] | None = None

    async def ask(self, probe: str) -> ProbeResult | None:
        """Runs one watch's probe together with the others of the moment, and returns its result.

        `probe` is SQL for the two values of a result. Returns None if the shared statement has
        failed, which may be another probe's fault.
        """
        if not self._gathering or len(self._gathering[0]) >= _MOST:
            fresh: list[str] = []
            self._gathering = fresh, asyncio.create_task(self._ask(fresh))
        probes, asking = self._gathering
        number = len(probes)
        probes.append(probe)
        rows = await asyncio.shield(asking)
        return ProbeResult(*rows[number][1:]) if rows else None

    async def _ask(self, probes: list[str]) -> Rows:
        """Waits briefly for more probes to join the list, and then runs them all.

        Returns a row for each probe, or no rows if the statement fails.
        """
        await asyncio.sleep(_GATHER)
        if self._gathering and self._gathering[0] is probes:
            self._gathering = None
        try:
            return await self._database.ask(partial(_run_probes, probes))
        except Unreachable:
            raise
        except DatabaseError:
            return []


class ChangeDetector:
    """Says for one watch whether a poll, or a pass of the audit, could find anything new."""

    def __init__(self, probe: ChangeProbe, where: str, longest_pause: float) -> None:
        self._probe = probe
        self._is_volatile = bool(_VOLATILE.search(where))
        self._longest_pause = longest_pause
        self._sql: str | None = None
        # The probe's results: now, before the last poll, and before the last pass began.
        self._answer: ProbeResult | None = None
        self._polled: ProbeResult | None = None
        self._audited: ProbeResult | None = None
        self._is_resuming = False

    def resume(self, position: Position | None) -> None:
        """Notes whether a stored position is in the middle of a pass of the audit.

        A pass that an earlier run began is followed by a whole one.
        """
        self._is_resuming = position is not None and position.audited is not None

    async def probe(self) -> None:
        """Asks the database for the table's present probe result, if the table has a probe."""
        self._answer = await self._probe.ask(self._sql) if self._sql else None

    def is_unchanged(self) -> bool:
        """Whether the table is known to be as it was before the last poll."""
        return self._answer is not None and self._answer == self._polled

    def is_pass_due(self, position: Position, now: float) -> bool:
        """Whether a new pass of the audit should begin now."""
        if position.audited is not None:
            return False
        since = abs(now - (position.audited_at or 0))
        if self._is_resuming or since >= self._longest_pause:
            return True
        if not self._answer or self._answer.marker is None:
            # A pass that has needed no rest costs next to nothing.
            return since >= _BETWEEN_PASSES or position.rested_at < (position.audited_at or 0)
        return self._answer != self._audited or (self._is_volatile and since >= _BETWEEN_PASSES)

    def owes_pass(self, position: Position) -> bool:
        """Whether an earlier run's pass of the audit has ended, and a whole one is to follow."""
        return self._is_resuming and position.audited is None

    def note(self, session: Session, result: PollResult, *, began_pass: bool) -> None:
        """Records that the table has been polled, and chooses the SQL of its next probes."""
        self._polled = self._answer
        if began_pass:
            self._audited, self._is_resuming = self._answer, False
        layout, marker = result.layout, session.change_marker(result.layout.table)
        end = f"(SELECT max({layout.axis.sql}) FROM {layout.table.name})"
        if marker and not result.scans:
            self._sql = f"{session.joined(end, session.literal(''))}, {marker}"
        else:  # a poll that is quick is worth more than a marker that is late
            self._sql = f"NULL, {marker}" if marker and result.took > _SLOW_POLL else None


def _run_probes(probes: list[str], session: Session) -> Rows:
    """Runs all probes in one statement, and returns a numbered row for each, in order."""
    selects = (f"SELECT {number}, {probe}" for number, probe in enumerate(probes))
    return session.rows(f"{' UNION ALL '.join(selects)} ORDER BY 1")
