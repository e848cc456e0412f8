"""A position in the journal, and what has been read after one."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

from alertd.mailer.sources.journal.blocks import Block
from alertd.mailer.sources.journal.failing import Failing, Sort
from alertd.model import Event, KindCount, SourceName
from alertd.stored import As


@dataclass(frozen=True)
class JournalPosition:
    # When the journal was first read, until that has caught up. Only processes count from before.
    since: Annotated[float, As("since")]
    cursor: Annotated[str | None, As("cursor")] = None
    # By stream, masked.
    open_blocks: Annotated[dict[str, Block], As("open_blocks")] = field(default_factory=dict)
    # Whole and masked. If their process dies in a moment, they are part of that mail instead.
    held: Annotated[tuple[Block, ...], As("held")] = ()
    failing: Annotated[dict[str, Failing], As("failing")] = field(default_factory=dict)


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
