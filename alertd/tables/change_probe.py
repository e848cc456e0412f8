"""Telling that a table is as it was, for all idle watches of a database in one statement."""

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
_MOST = 200  # in one statement
_SLOW_POLL = 0.02  # seconds
_BETWEEN_PASSES = 20.0  # seconds, over a table that cannot say whether it has changed
# In a condition: what may change its verdict on a row while the table stays as it is.
_VOLATILE = re.compile(
    r"(?i)\b(select|now|current_\w+|localtime\w*|utc_\w+)\b|(time|timestamp|date|epoch|\bage)\s*\("
)


class ProbeResult(NamedTuple):
    end: object  # of the table's keys or times, which moves at once
    marker: object  # changes with any row, if a little later


class ChangeProbe:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._gathering: tuple[list[str], asyncio.Task[Rows]] | None = None

    async def ask(self, probe: str) -> ProbeResult | None:
        """`probe` is SQL for an answer. None if some probe has failed, which need not be this."""
        if not self._gathering or len(self._gathering[0]) >= _MOST:
            fresh: list[str] = []
            self._gathering = fresh, asyncio.create_task(self._ask(fresh))
        probes, asking = self._gathering
        number = len(probes)
        probes.append(probe)
        rows = await asyncio.shield(asking)
        return ProbeResult(*rows[number][1:]) if rows else None

    async def _ask(self, probes: list[str]) -> Rows:
        await asyncio.sleep(_GATHER)
        if self._gathering and self._gathering[0] is probes:
            self._gathering = None
        try:
            return await self._database.ask(partial(_together, probes))
        except Unreachable:
            raise
        except DatabaseError:
            return []


class ChangeDetector:
    """Says for one watch whether a poll, and a pass of the audit, could find anything."""

    def __init__(self, probe: ChangeProbe, where: str, longest_pause: float) -> None:
        self._probe = probe
        self._is_volatile = bool(_VOLATILE.search(where))
        self._longest_pause = longest_pause
        self._sql: str | None = None
        # Now, before the last poll, and before the last pass began.
        self._answer: ProbeResult | None = None
        self._polled: ProbeResult | None = None
        self._audited: ProbeResult | None = None
        self._is_resuming = False

    def resume(self, position: Position | None) -> None:
        """A pass that an earlier run began is followed by a whole one."""
        self._is_resuming = position is not None and position.audited is not None

    async def probe(self) -> None:
        self._answer = await self._probe.ask(self._sql) if self._sql else None

    def is_unchanged(self) -> bool:
        return self._answer is not None and self._answer == self._polled

    def is_pass_due(self, position: Position, now: float) -> bool:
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
        return self._is_resuming and position.audited is None

    def note(self, session: Session, result: PollResult, *, began_pass: bool) -> None:
        """After each poll."""
        self._polled, self._is_resuming = self._answer, self._is_resuming and not began_pass
        self._audited = self._answer if began_pass else self._audited
        layout, marker = result.layout, session.change_marker(result.layout.table)
        end = f"(SELECT max({layout.axis.sql}) FROM {layout.table.name})"
        if marker and not result.scans:
            self._sql = f"{session.joined(end, session.literal(''))}, {marker}"
        else:  # a poll that is quick is worth more than a marker that is late
            self._sql = f"NULL, {marker}" if marker and result.took > _SLOW_POLL else None


def _together(probes: list[str], session: Session) -> Rows:
    selects = (f"SELECT {number}, {probe}" for number, probe in enumerate(probes))
    return session.rows(f"{' UNION ALL '.join(selects)} ORDER BY 1")
