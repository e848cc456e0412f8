"""The one job that reads the journal, for all sources in it."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from alertd.config import Config
from alertd.errors import Outage
from alertd.mailer import routing, troubles
from alertd.mailer.journal.blocks import QUIET
from alertd.mailer.journal.reading import Harvest, Place, Reader, Sort
from alertd.mailer.planning import LONGEST_HOLD
from alertd.mailer.routing import Route
from alertd.mailer.tallying import Reading, tally
from alertd.state import sources
from alertd.state.records import from_json, to_json
from alertd.state.store import StateError, Store, Transaction
from alertd.threads import Worker


class JournalJob:
    name = "journal"

    def __init__(
        self,
        config: Config,
        store: Store,
        routes: Sequence[Route],
        wake_deliveries: Callable[[], None],
        clock: Callable[[], float],
    ) -> None:
        self._sources = config.journal_sources
        self._audience = routing.listeners(routes, self._sources)
        self._store = store
        self._wake_deliveries = wake_deliveries
        self._clock = clock
        self._reader = Reader(config)
        self._worker = Worker("journal")
        # Ahead of the store only by entries that no one wants. None after any failure.
        self._place: Place | None = None
        self._backlog_since: float | None = None

    async def step(self) -> float | None:
        if not self._audience:
            raise routing.unheard()
        harvest = await self._read()
        if harvest.unsettled and not harvest.more:
            await asyncio.sleep(QUIET + 0.1)
            harvest = await self._read()
        return 0 if harvest.more else None

    async def close(self) -> None:
        """Notes how far it has come, so that a source which is added starts from here."""
        self._worker.retire(self._reader.close)
        if place := self._place:
            with suppress(StateError):
                await self._store.write(self.name, self._commit(Harvest(place), self._clock()))

    async def _read(self) -> Harvest:
        known, self._place = self._place, None
        place, now = known or await self._store.read(self._load), self._clock()
        try:
            harvest = await self._worker.call(partial(self._reader.read, place, now))
        except Outage as error:
            await self._write(partial(self._note_failure, error, now))
            raise
        has_news = harvest.rows or harvest.notices or harvest.rotated or self._backlog_since
        if has_news or not known or harvest.place.open_blocks != known.open_blocks:
            self._backlog_since = (self._backlog_since or now) if harvest.more else None
            await self._write(self._commit(harvest, now))
        self._place = harvest.place
        return harvest

    def _load(self, tx: Transaction) -> Place | None:
        text = sources.position(tx, self.name)
        return from_json(Place, text) if text else None

    def _commit(self, harvest: Harvest, now: float) -> Callable[[Transaction], None]:
        found = {key: tally(_reading(*key), rows, now) for key, rows in harvest.rows.items()}
        hold_until = self._backlog_since + LONGEST_HOLD if self._backlog_since else 0

        def commit(tx: Transaction) -> None:
            troubles.recovered(tx, self.name, {self.name: self._audience}, now)
            for notice in harvest.notices:
                routing.tell(tx, routing.listeners(self._audience, [notice.source]), notice, now)
            for (source, sort), tallies in found.items():
                is_output = sort == "line" and source.startswith("process.")
                audience = [r for r in self._audience if not is_output or r.asks_for(source)]
                routing.count(tx, audience, source, tallies, now)
            sources.hold(tx, self._sources, hold_until)
            sources.advance(tx, self.name, to_json(harvest.place), 0)

        return commit

    def _note_failure(self, error: Outage, began: float, tx: Transaction) -> None:
        troubles.failed(tx, self.name, self.name, self._audience, error, began, self._clock())

    async def _write(self, operation: Callable[[Transaction], None]) -> None:
        try:
            await self._store.write(self.name, operation)
        finally:
            self._wake_deliveries()


def _reading(source: str, sort: Sort) -> Reading:
    kind, _, name = source.partition(".")
    place = f"process {name}" if kind == "process" else "the journal"
    if sort == "line":
        if kind == "process":  # its instances are one
            return Reading(source, place, context=("unit",))
        return Reading(source, place, codes=("unit",))
    return Reading(source, place, traces=("Last output",), context=("unit",), group_by=("cause",))
