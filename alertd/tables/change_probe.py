"""Asking about all idle watches of a database in one statement."""

import asyncio
from functools import partial
from typing import Any

from alertd.databases.errors import DatabaseError, Unreachable
from alertd.databases.pool import Database
from alertd.databases.session import Rows, Session

_GATHER = 0.005  # seconds for the watches that tick together to join in
_MOST = 200  # in one statement


class ChangeProbe:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._gathering: tuple[list[str], asyncio.Task[Rows]] | None = None

    async def ask(self, probe: str) -> tuple[Any, ...] | None:
        """`probe` is SQL for two values. None if some probe has failed, which need not be this."""
        if not self._gathering or len(self._gathering[0]) >= _MOST:
            fresh: list[str] = []
            self._gathering = fresh, asyncio.create_task(self._ask(fresh))
        probes, asking = self._gathering
        number = len(probes)
        probes.append(probe)
        rows = await asyncio.shield(asking)
        return rows[number][1:] if rows else None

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


def _together(probes: list[str], session: Session) -> Rows:
    selects = (f"SELECT {number}, {probe}" for number, probe in enumerate(probes))
    return session.rows(f"{' UNION ALL '.join(selects)} ORDER BY 1")
