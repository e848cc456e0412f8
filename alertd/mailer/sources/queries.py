"""A query: its rows are alarms, for as long as it returns them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated

from alertd.conditions import Report, Rest
from alertd.config import Config
from alertd.databases.diagnosis import diagnose
from alertd.databases.errors import DatabaseError
from alertd.databases.pool import Database
from alertd.databases.session import Session
from alertd.display import clip_middle, plural, to_text
from alertd.findings import Finding
from alertd.mailer.kinds.ignoring import Patterns
from alertd.mailer.kinds.origin import Origin
from alertd.mailer.sources import alarms
from alertd.mailer.sources.source import Batch, Source
from alertd.model import SourceName
from alertd.state.store import Store
from alertd.stored import As, from_json

_LONGEST_VALUE = 2_000


def sources(config: Config, databases: Mapping[str, Database], _: Store) -> Iterator["QuerySource"]:
    for name, query in config.query.items():
        yield QuerySource(config, SourceName.of("query", name), databases[query.database_name])


@dataclass(frozen=True)
class QueryPosition:
    """What is remembered of a query's last run."""

    key: Annotated[tuple[str, ...], As("key")] = ()  # the columns that told its alarms apart


class QuerySource(Source[QueryPosition]):
    """The source of one `[query.NAME]`."""

    noun = "query"

    def __init__(self, config: Config, name: SourceName, database: Database) -> None:
        self._query = config.query[name.name]
        super().__init__(config, name, [name], self._query.interval)
        self._database = database
        place = f"query {name.name} in database {database.name}"
        self._origin = Origin(name, place, config.redactions(name), host=self.host)

    def parse_position(self, stored: str) -> QueryPosition:
        return from_json(QueryPosition, stored)

    async def read(self, position: QueryPosition | None, now: float) -> Batch[QueryPosition]:
        found, is_partial = await self._database.ask(self._run_query)
        rest = Rest.UNKNOWN if is_partial else Rest.OVER
        if found and position and position.key != self._query.key_:
            rest = Rest.WITHDRAWN  # the same rows are now other alarms, so nothing is over
        return Batch(QueryPosition(self._query.key_), conditions=Report(found, rest))

    async def check(self) -> list[Finding]:
        try:
            seen = await self._database.ask(self._run_query)
        except DatabaseError as error:
            return [diagnose(error, self.job, self._database.name)]
        return [Finding(self.job, "ok", f"has {plural(len(seen.conditions), 'alarm')} now")]

    def _run_query(self, session: Session) -> alarms.Alarms:
        """Runs the query, and returns the alarms in its rows, less those that are ignored."""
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
        return alarms.in_rows(self._origin, self._query, columns, rows)
