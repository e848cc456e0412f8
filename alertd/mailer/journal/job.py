"""The one job that reads the journal, for all sources in it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from alertd.config import Config
from alertd.errors import Outage
from alertd.mailer import routing
from alertd.mailer.journal.blocks import QUIET
from alertd.mailer.journal.reading import Harvest, Place, Reader, Sort
from alertd.mailer.journal.sorting import redactions
from alertd.mailer.office import Office, Source
from alertd.mailer.tallying import Reading, tally
from alertd.state import sources
from alertd.state.records import from_json, to_json
from alertd.state.store import StateError, Transaction
from alertd.threads import Worker


class JournalJob(Source):
    def __init__(self, office: Office) -> None:
        self._sources = office.config.journal_sources
        super().__init__("journal", office, serves=self._sources)
        self._reader = Reader(office.config)
        self._worker = Worker("journal")
        # Ahead of the store only by entries that no one wants. None after any failure.
        self._place: Place | None = None

    async def step(self) -> float | None:
        self.require_audience()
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
                await self.office.store.write(
                    self.name, self._commit(Harvest(place), self.office.clock())
                )

    async def _read(self) -> Harvest:
        known, self._place = self._place, None
        place, now = known or await self.office.store.read(self._load), self.office.clock()
        try:
            harvest = await self._worker.call(partial(self._reader.read, place, now))
        except Outage as error:
            await self.failed(error, now)
            raise
        has_news = harvest.rows or harvest.notices or harvest.rotated or self.had_backlog
        if has_news or not known or harvest.place.open_blocks != known.open_blocks:
            await self.write(await self._worker.call(partial(self._commit, harvest, now)))
        self._place = harvest.place
        return harvest

    def _load(self, tx: Transaction) -> Place | None:
        text = sources.position(tx, self.key)
        return from_json(Place, text) if text else None

    def _commit(self, harvest: Harvest, now: float) -> Callable[[Transaction], None]:
        found = {
            key: tally(_reading(self.office.config, self.host, *key), rows, now)
            for key, rows in harvest.rows.items()
        }
        hold_until = self.hold_until(more=harvest.more, now=now)

        def commit(tx: Transaction) -> None:
            self.recovered(tx, now)
            for notice in harvest.notices:
                routing.tell(tx, routing.listeners(self.audience, [notice.source]), notice, now)
            for (source, sort), tallies in found.items():
                is_output = sort == "line" and source.startswith("process.")
                audience = [r for r in self.audience if not is_output or r.asks_for(source)]
                routing.count(tx, audience, source, tallies, now)
            sources.hold(tx, self._sources, hold_until)
            sources.advance(tx, self.key, to_json(harvest.place))

        return commit


def _reading(config: Config, host: str, source: str, sort: Sort) -> Reading:
    kind, _, name = source.partition(".")
    place = f"process {name}" if kind == "process" else "the journal"
    reading = Reading(
        source, place, context=("unit",), redact=redactions(config, source), host=host
    )
    if sort == "failure":
        return replace(reading, traces=("Last output",), group_by=("cause",))
    # The instances of a process are one. Other units are told apart.
    return reading if kind == "process" else replace(reading, codes=("unit",), context=())
