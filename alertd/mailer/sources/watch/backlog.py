"""A watch whose backlog has grown for a while has failed, until it has caught up."""

from alertd.errors import Outage
from alertd.mailer.sources.outages import Failure

PATIENCE = 120.0  # seconds


class Backlog:
    def __init__(self, table: str) -> None:
        self.failure: Failure | None = None
        self._table = table
        self._least: tuple[float, int] | None = None  # when it was smallest, and its size then

    def note(self, size: int | None, now: float) -> None:
        """`size` is None if nothing waits."""
        if size is None:
            self._least = self.failure = None
        elif self._least is None or size < self._least[1]:
            self._least = now, size
        elif size > self._least[1] and now - self._least[0] >= PATIENCE:
            cause = f"rows are written to {self._table} faster than they can be read"
            error = Outage(cause, "Narrow the watch with `where`.")
            self.failure = Failure(error, self._least[0], is_final=True)
