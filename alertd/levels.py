"""One order of severity for the many ways in which applications write levels."""

from enum import IntEnum
from typing import Literal

Scale = Literal["syslog", "python", "monolog", "serilog"]


class Level(IntEnum):
    """How severe an event is. A higher value is worse."""

    DEBUG = 10
    INFO = 20
    NOTICE = 25
    WARNING = 30
    ERROR = 40
    CRITICAL = 50
    ALERT = 60
    EMERGENCY = 70

    def __str__(self) -> str:
        return self.name.lower()


NAMES: dict[str, Level] = {
    **{str(level): level for level in Level},
    **dict.fromkeys(("trace", "verbose", "fine", "finer", "finest", "dbg", "vrb"), Level.DEBUG),
    **dict.fromkeys(("information", "informational", "inf"), Level.INFO),
    **dict.fromkeys(("warn", "wrn"), Level.WARNING),
    **dict.fromkeys(("err", "severe", "exception"), Level.ERROR),
    **dict.fromkeys(("crit", "fatal", "ftl"), Level.CRITICAL),
    **dict.fromkeys(("emerg", "panic"), Level.EMERGENCY),
}

_D, _I, _N, _W, _E, _C, _A, _M = Level
SCALES: dict[Scale, dict[int, Level]] = {
    "syslog": {0: _M, 1: _A, 2: _C, 3: _E, 4: _W, 5: _N, 6: _I, 7: _D},
    "python": {10: _D, 20: _I, 30: _W, 40: _E, 50: _C},
    "monolog": {100: _D, 200: _I, 250: _N, 300: _W, 400: _E, 500: _C, 550: _A, 600: _M},
    "serilog": {0: _D, 1: _D, 2: _I, 3: _W, 4: _E, 5: _C},
}

PRIORITIES = {level: number for number, level in SCALES["syslog"].items()}


def below(least: Level, scale: Scale | None) -> list[str]:
    """All the names and numbers, in lower case, by which levels below `least` are written."""
    numbers = SCALES[scale] if scale else SCALES["python"] | SCALES["monolog"]
    return [str(written) for written, level in [*NAMES.items(), *numbers.items()] if level < least]


def recognise(written: str, scale: Scale | None) -> Level | None:
    """The level that a name or number stands for; None if that cannot be told.

    Without a scale, only Python's and Monolog's own numbers are known: syslog and Serilog
    use the same small ones in opposite directions.
    """
    written = written.strip().lower()
    if not (written.isascii() and written.isdigit() and len(written) < 10):
        return NAMES.get(written)
    number = int(written)
    if scale is None:
        return (SCALES["python"] | SCALES["monolog"]).get(number)
    steps = SCALES[scale]
    if scale in ("python", "monolog"):  # these allow levels of one's own between the steps
        return steps[max((step for step in steps if step <= number), default=min(steps))]
    return steps.get(number)
