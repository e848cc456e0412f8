"""The cleaner's failures, which it leaves in the state."""

from collections.abc import Mapping

from alertd.conditions import Condition, Report
from alertd.config import Config
from alertd.databases.pool import Database
from alertd.findings import Finding
from alertd.levels import Level
from alertd.mailer import notices
from alertd.mailer.kinds.masking import shown
from alertd.mailer.sources.outages import PATIENCE
from alertd.mailer.sources.source import Batch, Source
from alertd.model import Audience, SourceName
from alertd.state import cleanings
from alertd.state.cleanings import Cleaning
from alertd.state.store import Store, Transaction


def sources(config: Config, _: Mapping[str, Database], store: Store) -> list["CleaningsSource"]:
    return [CleaningsSource(config, store)]


class CleaningsSource(Source[None]):
    """The source of all `[clean.NAME]`. It has conditions, and no events."""

    is_always_local = True

    def __init__(self, config: Config, store: Store) -> None:
        names = [SourceName.of("clean", name) for name in config.clean]
        super().__init__(config, "cleanings", names, interval=2.0)
        self._store = store

    def parse_position(self, stored: str) -> None:
        """Returns None: this source needs no position, since a failure shows while it lasts."""

    async def read(self, position: None, now: float) -> Batch[None]:
        return Batch(None, conditions=Report(await self._store.read(self._failures)))

    async def check(self) -> list[Finding]:
        return []  # the cleaner checks its own tables

    def _failures(self, tx: Transaction) -> list[Condition]:
        """A condition for each table whose last cleaning has failed."""
        found = []
        for name in self.names:
            key = self.config.key_of(name)
            if (last := cleanings.latest(tx, key)) and last.failing_since:
                reason = shown(last.error, self.config.redactions(name))
                found.append(not_cleaned(name, key, reason, last))
        return found


def not_cleaned(name: SourceName, key: str, reason: str, last: Cleaning) -> Condition:
    """The condition that a table's last cleaning has failed."""
    words = notices.Words(
        title=f"{key} has failed",
        text=f"{reason}\n\nUntil that is mended, old rows stay. alertd will tell you when it is.",
        all_clear=f"{key} works again",
    )
    patience = 0 if last.final else PATIENCE
    alert = notices.alert("unreadable", key, words, Level.ERROR, Audience((name,)), patience)
    return Condition(alert.kind.id, name, reason, since=last.failing_since, alert=alert)
