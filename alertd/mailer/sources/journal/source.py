"""The one source that reads the journal, for all `[journal.NAME]` and `[process.NAME]`."""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from alertd.config import Config
from alertd.databases.pool import Database
from alertd.errors import Outage
from alertd.findings import Finding
from alertd.mailer.delivery.routing import Route
from alertd.mailer.kinds.origin import Origin
from alertd.mailer.sources.journal.blocks import QUIET, Block
from alertd.mailer.sources.journal.filtering import is_called, redactions
from alertd.mailer.sources.journal.reading import ACCESS, JournalPosition, Reader
from alertd.mailer.sources.source import Batch, Events, Source, addresses
from alertd.model import Event, SourceName
from alertd.state.store import Store
from alertd.stored import from_json
from alertd.systemd import systemctl
from alertd.systemd.journal import require_access
from alertd.threads import Worker

_LISTS = ("list-units", "list-unit-files")


def sources(config: Config, _: Mapping[str, Database], __: Store) -> list["JournalSource"]:
    return [JournalSource(config)]


class JournalSource(Source[JournalPosition]):
    noun = "journal"

    def __init__(self, config: Config) -> None:
        names = [name for name in config.sources if name.section in ("journal", "process")]
        super().__init__(config, "journal", names, config.mailer.interval)
        self._reader = Reader(config, names)
        self._worker: Worker | None = None
        self._is_settling = False

    def parse_position(self, stored: str) -> JournalPosition:
        return from_json(JournalPosition, stored)

    async def read(self, position: JournalPosition | None, now: float) -> Batch[JournalPosition]:
        if was_settling := self._is_settling:
            await asyncio.sleep(QUIET + 0.1)
        self._worker = self._worker or Worker("journal")
        batch = await self._worker.call(partial(self._reader.read, position, now))
        # An event that was too fresh to be whole gets one more look, also under --once.
        self._is_settling = batch.unsettled and not (batch.more or was_settling)
        has_same_blocks = position and self._wanted(position) == self._wanted(batch.position)
        return Batch(
            batch.position,
            [self._events(name, each, is_output=False) for name, each in batch.failures.items()]
            + [self._events(name, each, is_output=True) for name, each in batch.lines.items()],
            batch.notices,
            more=batch.more,
            wait=0 if self._is_settling else None,
            is_worth_storing=batch.rotated or batch.more or not has_same_blocks,
        )

    async def check(self) -> list[Finding]:
        try:
            require_access(ACCESS)
        except Outage as error:
            return [Finding.failure("journal", error)]
        missing = self._missing_units() if systemctl.is_running() else ()
        return [Finding("journal", "ok", "can be read"), *missing]

    def from_beginning(self) -> JournalPosition:
        return JournalPosition(since=0)  # of this boot

    def close(self) -> None:
        if self._worker:
            self._worker.retire(self._reader.close)

    @classmethod
    def counted(cls, count: int) -> str:
        return "the journal"

    def destinations(self, name: SourceName, listeners: Sequence[Route]) -> str:
        if name.section != "process":
            return super().destinations(name, listeners)
        readers = addresses(name, (route for route in listeners if route.asks_for(name)))
        return f"crashes go to {addresses(name, listeners)}; output to {readers}"

    def _wanted(self, position: JournalPosition) -> list[Block]:
        return list(filter(self._reader.wants, position.open_blocks.values()))

    def _missing_units(self) -> Iterator[Finding]:
        listed = (systemctl.run(verb, "--all", "--plain", "--no-legend") for verb in _LISTS)
        known = {
            line.split()[0] for line in "".join(listed).splitlines() if "not-found" not in line
        }
        for name, journal in self.config.journal.items():
            for glob in journal.units:
                template = re.sub(r"@.*?(?=(\.[a-z]+)?$)", "@", glob, count=1)
                if not any(is_called(unit, each) for unit in known for each in (glob, template)):
                    fix = "See `systemctl list-unit-files` for the names."
                    yield Finding(f"journal.{name}", "warning", f"there is no unit {glob}", fix)

    def _events(self, name: SourceName, events: list[Event], *, is_output: bool) -> Events:
        is_process = name.section == "process"
        place = f"process {name.name}" if is_process else "the journal"
        ignore = self.config.ignored(name) if is_output else ()
        return Events(
            Origin(name, place, redactions(self.config, name), ignore, is_urgent=not is_output),
            events,
            lambda route: route.asks_for(name) or not (is_process and is_output),
        )
