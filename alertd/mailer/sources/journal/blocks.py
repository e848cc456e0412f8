"""Putting the lines of a stack trace back together. The journal has an entry for each."""

import re
from dataclasses import dataclass, replace
from typing import Annotated

from alertd.model import SourceName
from alertd.stored import As
from alertd.text import clip_middle

QUIET = 0.5  # seconds without a line, after which an event is whole

LONGEST = 16_000
_TRACEBACK = "Traceback (most recent call last)"
_CHAINED = ("During handling of the above", "The above exception was")
_CONTINUATION = re.compile(
    r"""\s | \#\d+\  | Stack\ trace: | PHP\ (Stack\ trace:|\s*\d+\.\ ) | Next\ \S+:\s
    | \[stacktrace\] | Caused\ by:\  | goroutine\ \d+\ \[ | created\ by\s
    | ["}\]]+,?$ | Node\.js\ v""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Block:
    """One event, which may not be whole yet."""

    source: Annotated[SourceName, As("source")]
    unit: Annotated[str, As("unit")]
    priority: Annotated[int, As("priority")]
    time: Annotated[float, As("time")]
    updated: Annotated[float, As("updated")]
    text: Annotated[str, As("text")]

    def takes(self, line: str, time: float) -> bool:
        if abs(time - self.updated) > QUIET:
            return False
        last = self.text[self.text.rfind("\n") + 1 :]
        has_traceback = _TRACEBACK in self.text
        if line.startswith(_TRACEBACK):  # after the line that logs it, or one that chains it
            return last.startswith(_CHAINED) or (not has_traceback and time - self.updated < 0.05)
        if has_traceback and (line.startswith(_CHAINED) or last.startswith(" ")):
            return True  # the line after the last frame names the exception
        return bool(_CONTINUATION.match(line)) or "\ngoroutine " in self.text

    def plus(self, line: str, time: float) -> "Block":
        return replace(self, updated=time, text=clip_middle(f"{self.text}\n{line}", LONGEST))
