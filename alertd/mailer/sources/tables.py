"""A watch: each new row of a table is an event."""

import random
import time
from collections.abc import Iterator, Mapping
from functools import partial

from alertd.config import Config, schema
from alertd.databases.diagnosis import diagnose
from alertd.databases.errors import DatabaseError
from alertd.databases.pool import Database
from alertd.databases.session import Session
from alertd.findings import Finding
from alertd.levels import recognise
from alertd.mailer import notices
from alertd.mailer.kinds.origin import Origin
from alertd.mailer.sources.source import MOST_BACKLOG, Batch, Events, Source
from alertd.model import SourceName
from alertd.state.store import Store
from alertd.tables import batch as rows
from alertd.tables.batch import AnyPosition
from alertd.tables.change_probe import ChangeProbe
from alertd.tables.follower import ROOM, Follower
from alertd.tables.layout import Layout
from alertd.tables.time_position import MOST_UNDATED
from alertd.text import span, to_text

# Without an index each poll reads the whole table, so it rests this many times as long.
_REST = 30
_LONGEST_REST = 120.0
# Seconds. A probe does not see a table that was emptied and has grown to the very same key.
_PROBE_FOR = 30.0
# Characters in a batch. Only watches with a backlog get more, and they share that.
_LEAST_ROOM = 200_000


def sources(config: Config, databases: Mapping[str, Database], _: Store) -> Iterator["TableSource"]:
    probes, behind = {name: ChangeProbe(each) for name, each in databases.items()}, set[str]()
    for name, watch in config.watch.items():
        database = watch.database_name
        yield TableSource(config, name, databases[database], probes[database], behind)


def origin(config: Config, name: str, layout: Layout) -> Origin:
    source, watch = SourceName.of("watch", name), config.watch[name]
    return Origin(
        source,
        f"table {watch.table} in database {watch.database}",
        config.redactions(source),
        key_name=layout.key.name if layout.key else "",
        is_numbered=layout.is_by_key,
        withheld=layout.withheld,
        scale=layout.scale,
        min_level=watch.min_level,
        zone=layout.zone,
    )


class TableSource(Source[AnyPosition]):
    noun = "table"

    def __init__(
        self, config: Config, name: str, database: Database, probe: ChangeProbe, behind: set[str]
    ) -> None:
        """`behind` has the names of all watches that have a backlog."""
        self._name, self._watch = SourceName.of("watch", name), config.watch[name]
        super().__init__(
            config, self._name, [self._name], self._watch.interval or config.mailer.interval
        )
        self._database = database
        self._follower = Follower(self._watch, database.config)
        self._probe = probe
        self._behind = behind
        # While the probe of this position gives the same answer, there is nothing new.
        self._idle: tuple[AnyPosition, str, object] | None = None
        self._trusted_until = 0.0

    def parse_position(self, stored: str) -> AnyPosition:
        return rows.parse_position(stored)

    async def read(self, position: AnyPosition | None, now: float) -> Batch[AnyPosition]:
        answer = None
        if self._idle and self._idle[0] is position:
            answer = await self._probe.ask(self._idle[1])
            is_same = answer and answer == self._idle[2] and not answer[1]
            if is_same and time.monotonic() < self._trusted_until:
                return Batch(position)
        batch, took = await self._database.run(partial(self._read, position, now))
        (self._behind.add if batch.more else self._behind.discard)(self._name)
        # The answer came before the read, so all that it shows has been read.
        self._idle = (
            (batch.position, batch.probe, answer) if batch.probe and not batch.more else None
        )
        self._trusted_until = time.monotonic() + _PROBE_FOR * random.uniform(0.5, 1)
        rest = min(took * _REST, _LONGEST_REST)
        events = Events(origin(self.config, self._name.name, batch.layout), batch.events)
        return Batch(
            batch.position,
            [events] if batch.events else (),
            [notices.gaps_abandoned(self._name, batch.abandoned, now)] if batch.abandoned else (),
            more=batch.more,
            wait=rest if rest > max(self.interval, 1) and not batch.layout.is_indexed else None,
        )

    async def check(self) -> list[Finding]:
        try:
            return await self._database.run(self._try)
        except DatabaseError as error:
            return diagnose(error, self._name, self._database.name, self._watch.table, "SELECT")

    async def backlog(self, position: AnyPosition | None) -> int:
        follower = Follower(self._watch, self._database.config)  # the other may be in use
        return await self._database.run(partial(follower.backlog, position, MOST_BACKLOG))

    def from_beginning(self) -> None:
        watch = self._watch.model_copy(update={"start": "beginning"})
        self._follower = Follower(watch, self._database.config)

    def shrink(self) -> None:
        self._follower.shrink()

    def _read(
        self, position: AnyPosition | None, now: float, session: Session
    ) -> tuple[rows.Batch, float]:
        began = time.monotonic()
        room = ROOM // max(len(self._behind), 1) if self._name in self._behind else 0
        batch = self._follower.read(session, position, now, max(room, _LEAST_ROOM))
        return batch, time.monotonic() - began

    def _try(self, session: Session) -> list[Finding]:
        source, watch = self._name, self._watch
        batch = self._follower.read(session, None, time.time())
        layout = batch.layout
        findings = [Finding(source, "ok", f"reads {watch.table}: {layout.roles}")]
        levels = {to_text(event.level) for event in batch.events if event.level is not None}
        unknown = sorted(level for level in levels if not recognise(level, layout.scale))
        if watch.min_level and (unknown or not layout.level):
            which = f"rows of level {', '.join(unknown[:5])}" if unknown else "rows without a level"
            fix = "Set `level_scale`, or use `where`." if unknown else "Set `level`."
            findings.append(Finding(source, "warning", f"min_level lets {which} pass", fix))
        with session.reading():
            findings += (
                Finding(source, "warning", *each) for each in _caveats(session, layout, watch)
            )
        return findings


def _caveats(session: Session, layout: Layout, watch: schema.Watch) -> Iterator[tuple[str, str]]:
    """What a watch cannot promise, or what makes it slow, each with its remedy."""
    table, followed = layout.table, layout.followed_by
    if followed is None:
        yield (
            f"with neither key nor time, each poll reads all its rows, {MOST_UNDATED:,} at most",
            "Give the table a key that the database numbers.",
        )
        return
    spots = (
        session.blind_spots(table) if layout.is_by_key else [f"it is followed by {followed.name}"]
    )
    for spot in spots:
        late = f"a row that commits over {span(watch.late_window)} after a later one"
        yield f"{spot}, so {late} would be missed", "Raise late_window if that can happen."
    if table.is_view and layout.is_by_key and not watch.key_:
        yield (
            f"a new row of this view is missed unless it has a new, higher {followed.name}",
            f"Set `key` to {followed.name} if that is so, and else to the time.",
        )
    if not layout.is_indexed:
        column = followed.column
        yield (
            f"{followed.name} has no index, so polls read the whole table, and are rarer",
            f"Run: {session.create_index(table, column)}" if column else "Follow a plain column.",
        )
