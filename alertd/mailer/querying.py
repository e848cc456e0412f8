"""The job of one query: its rows become alarms."""

from functools import partial

from alertd.config import Config
from alertd.databases.errors import DatabaseError
from alertd.databases.session import Session
from alertd.databases.values import to_text
from alertd.mailer import alarms, routing
from alertd.mailer.alarms import Alarms, Sighting
from alertd.mailer.office import Office, Source
from alertd.state import sources, tallies
from alertd.state.records import from_json, to_json
from alertd.state.store import Transaction
from alertd.text import clip_middle

_LONGEST_VALUE = 2_000


def look(name: str, config: Config, session: Session) -> dict[str, Sighting]:
    # The line break ends a comment on the query's last line.
    select = f"SELECT * FROM ({config.query[name].sql}\n) alertd_query LIMIT"
    columns = session.column_names(f"{select} 0")
    rows = [
        [clip_middle(to_text(value), _LONGEST_VALUE) for value in row]
        for row in session.stream(f"{select} {alarms.MOST_ROWS + 1}")
    ]
    return alarms.sightings(name, config, columns, rows)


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
            seen = await database.ask(partial(look, self._name, self.office.config))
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
