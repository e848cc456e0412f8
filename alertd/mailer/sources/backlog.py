"""The condition of a source whose backlog has grown for a while, until it has caught up."""

from alertd.conditions import Condition
from alertd.config import Config
from alertd.errors import Outage
from alertd.levels import Level
from alertd.mailer import notices
from alertd.model import Audience, SourceName

PATIENCE = 120.0  # seconds


class Backlog:
    """The trend of how much one source has yet to read."""

    def __init__(self, config: Config, name: SourceName, error: Outage) -> None:
        self._name, self._key = name, config.key_of(name)
        self._error = error
        self._least: tuple[float, int] | None = None  # when it was smallest, and its size then
        self._condition: Condition | None = None

    def note(self, size: int | None, now: float) -> tuple[Condition, ...]:
        """Notes the backlog's size, None if nothing waits. Returns the condition if that holds."""
        if size is None:
            self._least = self._condition = None
        elif self._least is None or size < self._least[1]:
            self._least = now, size
        elif size > self._least[1] and now - self._least[0] >= PATIENCE:
            self._condition = falling_behind(self._name, self._key, self._error, self._least[0])
        return (self._condition,) if self._condition else ()


def falling_behind(name: SourceName, key: str, error: Outage, since: float) -> Condition:
    """The condition that a source is written faster than it is read."""
    backlog = f"the backlog of {key}"
    words = notices.Words(
        title=f"Reading falls behind: {backlog}",
        text=f"{error}\n\nNothing is lost, but errors there are mailed ever later.",
        all_clear=f"Reading has caught up with {backlog}",
    )
    alert = notices.alert("behind", backlog, words, Level.ERROR, Audience((name,)))
    return Condition(
        alert.kind.id, name, error.cause, error.fix, since, hides_errors=True, alert=alert
    )
