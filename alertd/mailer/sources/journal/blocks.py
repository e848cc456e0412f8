"""Putting the lines of a stack trace back together. The journal has an entry for each."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated

from alertd.levels import SCALES, Level
from alertd.logs.continuing import continuation, extended, plain
from alertd.logs.events import event_of
from alertd.logs.heads import Head, head_of
from alertd.model import Event, SourceName
from alertd.stored import As
from alertd.systemd.journal import Entry

QUIET = 0.5  # seconds without a line, after which an event is whole
_TOGETHER = 0.05  # seconds between lines that were written at once


@dataclass(frozen=True)
class Block:
    """One event, which may not be whole yet."""

    source: Annotated[SourceName, As("source")]
    unit: Annotated[str, As("unit")]
    priority: Annotated[int, As("priority")]
    time: Annotated[float, As("time")]
    updated: Annotated[float, As("updated")]
    text: Annotated[str, As("text")]

    @property
    def head(self) -> Head:
        return head_of(self.text.partition("\n")[0])

    @property
    def level(self) -> Level:
        """What its first line says counts before where it was written."""
        return self.head.level or SCALES["syslog"][self.priority]

    def plus(self, line: str, time: float) -> "Block | None":
        """None if the line begins another."""
        if (pause := abs(time - self.updated)) > QUIET:
            return None
        # Programs mix logged lines with printed ones, so only an error's message has more lines,
        # and it ends with its trace.
        is_over = pause > _TOGETHER or re.search(r"\n[\s#]", self.text)
        is_error = self.level >= Level.ERROR
        head = self.head if is_error and not is_over else self.head._replace(has_prefix=False)
        first, newline, rest = line.partition("\n")
        more = continuation(head, self.text, first, is_late=pause > _TOGETHER)
        if more is None:
            return None
        return replace(self, updated=time, text=extended(self.text, more + newline + rest))

    def event(self) -> Event:
        event, level = event_of(self.head, self.text)
        return event._replace(time=self.time, level=str(level or self.level))


def blocks_of(source: SourceName, entries: Iterable[Entry]) -> list[Block]:
    """Of one run, whose two streams have a priority each."""
    blocks: list[Block] = []
    last: dict[int, int] = {}
    for entry in entries:
        line, number = plain(entry["MESSAGE"]), last.get(entry.priority)
        if number is not None and (longer := blocks[number].plus(line, entry.time)):
            blocks[number] = longer
        elif line.strip():
            last[entry.priority], unit = len(blocks), entry["_SYSTEMD_UNIT"]
            blocks.append(Block(source, unit, entry.priority, entry.time, entry.time, line))
    return blocks
