"""What reading a log comes to: its entries."""

from typing import NamedTuple

from alertd.levels import Level
from alertd.model import Fields
from alertd.text.verdicts import Verdict

LONGEST = 32_000  # characters of an entry, whose middle is left out beyond that


class Entry(NamedTuple):
    """One thing that a log says, in a line or in many."""

    text: str  # as it is written, without colours. Only its first line keeps its prefix
    message: str  # without its prefix and its context, and with any trace as its language prints it
    verdict: Verdict
    level: Level | None = None  # that of a crash is at least `error`
    time: str | float | None = None  # for `times.to_time`
    codes: Fields = ()  # such as its logger. Another value is another kind
    context: Fields = ()  # such as its request. They are only shown
    times: int = 1  # that it stands for, with others that differ only in their numbers


class Envelope(NamedTuple):
    """What is known of a line from outside it, as the journal knows it."""

    stream: str = ""  # of several that take turns in one log
    time: str | float | None = None
    level: Level | None = None
    logger: str = ""
    is_output: bool = False  # it is part of all that a program prints, and not only of its errors


NO_ENVELOPE = Envelope()
