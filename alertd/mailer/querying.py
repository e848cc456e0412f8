"""The job of one query: its rows become alarms."""

from functools import partial

from alertd.config import schema
from alertd.databases.errors import DatabaseError
from alertd.databases.session import Session
from alertd.mailer import alarms, routing
from alertd.mailer.alarms import Alarms, Sighting
from alertd.mailer.office import Office, Source
from alertd.state import sources, tallies
from alertd.state.records import from_json, to_json
from alertd.state.store import Transaction


def look(name: str, query: schema.Query, session: Session) -> dict[str, Sighting]:
    # The line break ends a comment on the query's last line.
    limited = f"SELECT * FROM ({query.sql}\n) alertd_query LIMIT {alarms.MOST_ROWS + 1}"
    return alarms.sightings(name, query, *session.named_rows(limited))


class Querier(Source):
    def __init__(self, name: str, office: Office) -> None:
        self._query = office.config.query[name]
        super().__init__(f"query.{name}", office, self._query.database_name)
        self._name = name
        self._repeat_after = {
            route.address: route.repeat_after
            for route in self.audience
            if (route.threshold(self.name) or 0) <= self._query.level
        }

    async def step(self) -> float | None:
        self.require_audience()
        began = self.office.clock()
        database = self.office.databases[self._query.database_name]
        try:
            seen = await database.ask(partial(look, self._name, self._query))
        except DatabaseError as error:  # which is not all clear
            await self.failed(error, began)
            raise
        now = self.office.clock()
        due = await self.write(partial(self._commit, seen, now))
        return max(due - now, 1) if due and due < now + self._query.interval else None

    def _commit(self, seen: dict[str, Sighting], now: float, tx: Transaction) -> float | None:
        text = sources.position(tx, self.key)
        before = from_json(Alarms, text) if text else Alarms()
        outcome = alarms.advance(self._name, self._query, before, seen, self._repeat_after, now)
        self.recovered(tx, now)
        for change in outcome.changes:
            tallies.withdraw(tx, f"{change.family}/reminder")
        routing.count(tx, self.audience, self.name, outcome.changes, now)
        for address, reminder in outcome.reminders:
            tallies.add(tx, address, [reminder], now)
        if outcome.alarms != before:
            sources.advance(tx, self.key, to_json(outcome.alarms))
        return alarms.next_change(outcome.alarms, self._query, self._repeat_after)
