"""Where some events come from, and how that source writes them."""

from dataclasses import dataclass
from datetime import tzinfo

from alertd.config.patterns import Pattern
from alertd.display import one_line
from alertd.levels import Level, Scale
from alertd.mailer.kinds.grouping import kind_id
from alertd.model import SourceName


@dataclass(frozen=True)
class Origin:
    source: SourceName
    place: str  # the source, in words
    redact: tuple[Pattern, ...] = ()
    ignore: tuple[Pattern, ...] = ()
    key_name: str = ""
    is_numbered: bool = False  # the key is a running number, and so no secret whatever its name
    withheld: tuple[str, ...] = ()  # the names of fields that are not shown
    scale: Scale | None = None
    min_level: Level | None = None
    zone: tzinfo | None = None
    is_urgent: bool = False  # whatever their level
    is_news: bool = False  # none is held back as a repeat
    is_told: bool = False  # already, so they are mailed only as a regression
    is_report: bool = False  # each is the output of a run, and a kind of its own
    has_loud: bool = False  # a person has made some of the source's quiet kinds errors
    host: str = ""  # if the source is one host's among several
    is_moved: bool = False  # from that host's own state

    @property
    def where(self) -> str:
        return one_line(f"{self.place} on {self.host}" if self.host else self.place)

    def id_of(self, *traits: str) -> str:
        """The id of a kind. What happens on one host is no repeat of what happens on another."""
        if self.is_moved:
            return on_host(kind_id(self.source, *traits), self.host)
        return kind_id(self.source + self.host, *traits)


def on_host(kind: str, host: str) -> str:
    """One host's part of a kind. Its family is still that kind, and so is its id in mails."""
    return f"{kind}/{host}"
