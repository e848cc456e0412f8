"""A query: its rows are alarms, and what changes about those is an event."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from alertd.config import Config
from alertd.databases.diagnosis import diagnose
from alertd.databases.errors import DatabaseError
from alertd.databases.pool import Database
from alertd.databases.session import Session
from alertd.display import clip_middle, plural, to_text
from alertd.findings import Finding
from alertd.mailer.delivery import routing
from alertd.mailer.delivery.routing import Route
from alertd.mailer.kinds.ignoring import Patterns
from alertd.mailer.kinds.origin import Origin
from alertd.mailer.sources import alarms
from alertd.mailer.sources.alarms import AlarmRows, Alarms
from alertd.mailer.sources.source import Batch, Events, Source
from alertd.model import SourceName
from alertd.state.store import Store
from alertd.stored import from_json

_LONGEST_VALUE = 2_000


def sources(config: Config, databases: Mapping[str, Database], _: Store) -> Iterator["QuerySource"]:
    for name, query in config.query.items():
        yield QuerySource(config, SourceName.of("query", name), databases[query.database_name])


class QuerySource(Source[Alarms]):
    noun = "query"

    def __init__(self, config: Config, name: SourceName, database: Database) -> None:
        self._query = config.query[name.name]
        super().__init__(config, name, [name], self._query.interval)
        self._database = database
        place = f"query {name.name} in database {database.name}"
        self._origin = Origin(name, place, config.redactions(name))
        listeners = self.listeners(name, routing.routes(config))
        self._repeat_after = {route.address: route.repeat_after for route in listeners}

    def parse_position(self, stored: str) -> Alarms:
        return from_json(Alarms, stored)

    async def read(self, position: Alarms | None, now: float) -> Batch[Alarms]:
        seen = await self._database.ask(self._look)
        outcome = alarms.advance(self._query, position or Alarms(), seen, self._repeat_after, now)
        events = [Events(self._origin, outcome.changes)] + [
            Events(self._origin, reminders, partial(_has_address, address))
            for address, reminders in outcome.reminders.items()
        ]
        due = alarms.next_change(outcome.alarms, self._query, self._repeat_after)
        wait = max(due - now, 1) if due and due < now + self.interval else None
        return Batch(outcome.alarms, [each for each in events if each.events], wait=wait)

    async def check(self) -> list[Finding]:
        try:
            seen = await self._database.ask(self._look)
        except DatabaseError as error:
            return [diagnose(error, self.job, self._database.name)]
        return [Finding(self.job, "ok", f"has {plural(len(seen), 'alarm')} now")]

    def from_beginning(self) -> None:
        self._query = self._query.model_copy(update={"for_": None})

    def listeners(self, name: SourceName, routes: Iterable[Route]) -> list[Route]:
        """Its level is known beforehand."""
        hearing = super().listeners(name, routes)
        return [route for route in hearing if (route.threshold(name) or 0) <= self._query.level]

    def _look(self, session: Session) -> dict[str, AlarmRows]:
        # The line break ends a comment on the query's last line.
        select = f"SELECT * FROM ({self._query.sql}\n) alertd_query LIMIT"
        columns = session.column_names(f"{select} 0")
        rows = [
            [clip_middle(to_text(value), _LONGEST_VALUE) for value in row]
            for row in session.stream(f"{select} {alarms.MOST_ROWS + 1}")
        ]
        # Here, since an alarm that is ignored must not be cleared either.
        ignore = Patterns(self._query.ignore)
        rows = [row for row in rows if not ignore.find(row)]
        return alarms.by_family(self._origin, self._query, columns, rows)


def _has_address(address: str, route: Route) -> bool:
    return route.address == address
