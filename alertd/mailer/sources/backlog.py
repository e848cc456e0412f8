"""A source whose backlog has grown for a while has failed, until it has caught up."""

from alertd.config import Config
from alertd.errors import Outage
from alertd.mailer import notices
from alertd.mailer.delivery import routing
from alertd.mailer.sources.outages import Failure, OutageSubject
from alertd.model import SourceName

PATIENCE = 120.0  # seconds


class Backlog:
    def __init__(self, config: Config, name: SourceName, error: Outage) -> None:
        self.failure: Failure | None = None
        self._error = error
        self._least: tuple[float, int] | None = None  # when it was smallest, and its size then
        self._subject = OutageSubject(
            f"the backlog of {config.key_of(name)}",
            routing.listeners(routing.routes(config), [name]),
            notices.falling_behind,
            notices.caught_up,
        )

    def note(self, size: int | None, now: float) -> list[tuple[OutageSubject, Failure | None]]:
        """`size` is None if nothing waits. Returns what a batch has to tell of it."""
        had_failed = self.failure
        if size is None:
            self._least = self.failure = None
        elif self._least is None or size < self._least[1]:
            self._least = now, size
        elif size > self._least[1] and now - self._least[0] >= PATIENCE:
            self.failure = Failure(self._error, self._least[0], is_final=True)
        return [(self._subject, self.failure)] if had_failed or self.failure else []
