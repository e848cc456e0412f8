"""A position in the journal, and what has been read after one."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

from alertd.mailer.sources.journal.failing import Failing, Sort
from alertd.model import Event, KindCount, SourceName
from alertd.stored import As


class WaitingLines(NamedTuple):
    """The lines of a unit that lie before the cursor, but whose entries have yet to be counted."""

    source: SourceName
    unit: str
    # Of the first, from which they are read again. Their text is not stored.
    cursor: str
    time: float


@dataclass(frozen=True)
class Block:
    """An entry that was yet to be counted, masked, as format 8 has stored it."""

    source: Annotated[SourceName, As("source")]
    unit: Annotated[str, As("unit")]
    priority: Annotated[int, As("priority")]
    time: Annotated[float, As("time")]
    text: Annotated[str, As("text")]


@dataclass(frozen=True)
class JournalPosition:
    # When the journal was first read, until that has caught up. Only processes count from before.
    since: Annotated[float, As("since")]
    cursor: Annotated[str | None, As("cursor")] = None
    waiting: Annotated[tuple[WaitingLines, ...], As("waiting")] = ()
    failing: Annotated[dict[str, Failing], As("failing")] = field(default_factory=dict)
    # Only in format 8.
    open_blocks: Annotated[dict[str, Block], As("open_blocks")] = field(default_factory=dict)
    held: Annotated[tuple[Block, ...], As("held")] = ()


class Heading(NamedTuple):
    """What decides how some events are counted, and for whom."""

    source: SourceName
    sort: Literal["output", "report"] | Sort
    address: str = ""  # if they are for one alone


@dataclass
class JournalBatch:
    position: JournalPosition
    events: dict[Heading, list[Event]] = field(default_factory=lambda: defaultdict(list))
    notices: list[KindCount] = field(default_factory=list)
    more: bool = False
    unsettled: bool = False  # an event is too fresh to be whole
    rotated: bool = False
