"""Your own daemon on alertd's loop: a function, called at an interval.

from alertd.api import Context
from alertd.api import run

def tick(context: Context) -> None:
    context.log.info("tick")

run(tick, interval="10min")
"""

import asyncio
import inspect
import logging
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from alertd.display import span
from alertd.durations import Duration
from alertd.runtime import logs
from alertd.runtime.daemon import Daemon
from alertd.runtime.jobs import Job
from alertd.threads import Worker

__all__ = ["Context", "Delay", "Step", "run"]

Delay = float | timedelta | str | None
"""Seconds, or a length of time such as "90s". From a step, None keeps to the interval."""


@dataclass
class Context:
    """What each call of your step is given: a logger, its instance, and a place for your state.

    It is the same object for every step.
    """

    log: logging.Logger
    """Writes JSON lines to the journal. Errors are mailed."""
    instance: int
    """From 1 to `count`."""
    state: dict[str, Any] = field(default_factory=dict)
    """Yours, for as long as the process lives."""
    stopping: bool = False
    """True once the process has been asked to stop. A long step should then return."""


Step = Callable[[Context], Delay | Awaitable[Delay]] | Callable[[], Delay | Awaitable[Delay]]


def run(step: Step, *, interval: float | timedelta | str) -> NoReturn:
    """Calls `step`, plain or async, until SIGTERM. An exception is logged, and steps go on."""
    if not (seconds := _seconds(interval)):
        raise ValueError("the interval must be more than zero")
    logs.configure(verbose=False)
    name = os.environ.get("ALERTD_PROCESS") or getattr(step, "__name__", "step")
    log = logging.getLogger(f"alertd.process.{name}")
    context = Context(log, int(os.environ.get("ALERTD_INSTANCE", "1")))
    logging.getLogger().setLevel(logging.INFO)
    grace = float(os.environ.get("ALERTD_STOP_TIMEOUT", "90"))
    Daemon(name, _Service(step, seconds, context), grace=grace).run()


class _Service:
    """The `Service` that has a daemon call a user's function as its one job."""

    socket: Path | None = None

    def __init__(self, step: Callable[..., Any], interval: float, context: Context) -> None:
        self._call = partial(step, context) if inspect.signature(step).parameters else step
        self._interval = interval
        self._context = context
        self._worker = Worker("step")  # always the same thread, which some drivers insist on
        self._failure = ""
        self.checksums: dict[str, str] = {}

    def acquire(self) -> bool:
        return True

    def is_paused(self) -> bool:
        return False

    def reload(self) -> bool:
        return False

    @asynccontextmanager
    async def jobs(self) -> AsyncIterator[Sequence[Job]]:
        # A thread cannot be cancelled, so a step has no deadline but the watchdog.
        yield [Job("step", self._step, self._interval, deadline=None, on_retire=self._stop)]

    def summary(self) -> str:
        return self._failure or f"Running every {span(self._interval)}"

    def is_failing(self) -> bool:
        return bool(self._failure)

    def _stop(self) -> None:
        self._context.stopping = True

    async def _step(self) -> float | None:
        """Calls the user's function, and returns the wait that it asks for.

        An exception is logged.
        """
        try:
            result = await self._worker.call(self._call)
            delay = _seconds(await result if inspect.isawaitable(result) else result)
        except SystemExit as leaving:
            _exit(leaving.code)
        except (Exception, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise  # alertd's own doing, rather than some task of the step's
            self._failure = f"Failing: {type(error).__name__}: {error}"
            self._context.log.exception("%s: %s", type(error).__name__, error)
            return None
        finally:
            sys.stdout.flush()
        self._failure = ""
        return delay


def _exit(code: object) -> NoReturn:
    """Ends the process as `sys.exit(code)` would, less the noise of a loop that is torn down."""
    if not isinstance(code, int | None):
        print(code, file=sys.stderr)
    sys.stdout.flush()
    os._exit(code if isinstance(code, int) else int(code is not None))


def _seconds(delay: object) -> float | None:
    """A `Delay` in seconds, or None for None. Any other type raises `TypeError`."""
    if isinstance(delay, str):
        return Duration.parse(delay).total_seconds
    seconds = delay.total_seconds() if isinstance(delay, timedelta) else delay
    if seconds is None or (type(seconds) in (int, float) and isinstance(seconds, int | float)):
        return None if seconds is None else max(seconds, 0)
    raise TypeError(f"a step returns how long to wait, or None, and not {delay!r}")
