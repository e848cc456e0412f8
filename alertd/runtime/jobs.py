"""One job: its interval, its deadline, its back-off and its health."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from alertd.display import printable, span
from alertd.errors import Outage
from alertd.reports import LastError
from alertd.runtime.control import JobReport

log = logging.getLogger(__name__)

# A step returns how many seconds to wait before the next one, or None to keep to the interval.
Step = Callable[[], Awaitable[float | None]]

_UNWIND = 5.0  # seconds for a cancelled step to end, before it counts as stuck

_finishing: set[asyncio.Task[Any] | None] = set()


@contextmanager
def finishing() -> Iterator[None]:
    """Marks the part of a step that a reload or a pause must wait for, however long."""
    task = asyncio.current_task()
    _finishing.add(task)
    try:
        yield
    finally:
        _finishing.remove(task)


def interrupt(task: asyncio.Task[None]) -> None:
    """Cancels a job's task, unless its step is within `finishing`."""
    if task not in _finishing:
        task.cancel()


def next_tick(origin: float, interval: float, now: float) -> float:
    """The first time after `now` that is a whole number of intervals after `origin`.

    Ticks thus do not drift, and those that a slow step missed are dropped.
    """
    return origin + (math.floor((now - origin) / interval) + 1) * interval


def back_off(failures: int, longest: float) -> float:
    """The seconds to wait after so many failures in a row: 1, doubling up to `longest`."""
    return min(2.0 ** min(failures - 1, 30), longest)


@dataclass(eq=False)
class Job:
    """A step that a daemon repeats at an interval, with its deadline, back-off and health."""

    name: str
    step: Step
    interval: float
    deadline: float | None = 120.0
    stage: int = 0  # under --once, each stage is finished before the next begins
    on_retire: Callable[[], None] = lambda: None
    details: Callable[[], JobReport] = JobReport  # what only its step knows, for its report
    # A step that is cancelled at its deadline cannot record that itself.
    on_overrun: Callable[[Outage], Awaitable[None]] | None = None
    if_overrun: str = ""  # the fix to suggest when a step overruns its deadline

    outage: str | None = field(default=None, init=False)
    _logged: object = field(default=None, init=False)
    _last_error: LastError | None = field(default=None, init=False)
    last_success: float | None = field(default=None, init=False)
    _next_run: float | None = field(default=None, init=False)
    failures: int = field(default=0, init=False)  # ever
    _failures_in_row: int = field(default=0, init=False)  # since the last success
    _began: float | None = field(default=None, init=False)
    _retired: bool = field(default=False, init=False)
    _woken: asyncio.Event = field(default_factory=asyncio.Event, init=False)

    def wake(self) -> None:
        """Brings the next step forward, unless the job is backing off."""
        if not self._failures_in_row:
            self._woken.set()

    def retry_now(self) -> None:
        """Brings the next step forward even during a back-off, as after a person's fix."""
        self._woken.set()

    @property
    def is_well(self) -> bool:
        """Whether the job has had a successful step, and has no error now."""
        return bool(self.last_success) and not self.report().error

    def retire(self) -> None:
        """Ends `run` once the step in progress is done."""
        self._retired = True
        self.on_retire()
        self._woken.set()

    @property
    def busy_for(self) -> float:
        """The seconds for which the current step has been running, or 0 between steps."""
        return 0 if self._began is None else time.monotonic() - self._began

    @property
    def stuck(self) -> bool:
        """Whether a step runs on although it was cancelled at its deadline."""
        return self.deadline is not None and self.busy_for > self.deadline + _UNWIND

    def report(self) -> JobReport:
        details = self.details()
        error = "stuck" if self.stuck else self.outage or details.error
        return replace(
            details,
            error=error and printable(error),
            last_success=self.last_success,
            next_run=self._next_run,
            last_error=self._last_error,
        )

    async def run(self) -> None:
        """Repeats the step, with its waits, until the job is retired."""
        origin = time.monotonic()
        while not self._retired:
            self._woken.clear()
            delay = await self._attempt()
            if delay is None:
                now = time.monotonic()
                delay = next_tick(origin, self.interval, now) - now
            self._next_run = time.time() + delay
            if self._failures_in_row and not self._retired:
                self._woken.clear()  # a call of `wake` that came during the failed step
            with suppress(TimeoutError):
                async with asyncio.timeout(delay):
                    await self._woken.wait()

    async def run_once(self) -> None:
        """Repeats the step until nothing more is due right now."""
        delay: float | None = 0
        while delay == 0 and not self._retired:
            delay = await self._attempt()

    async def _attempt(self) -> float | None:
        """Runs one step, and returns the seconds to wait.

        An outage is noted, and gives a back-off.
        """
        await asyncio.sleep(0)  # so that a step which never waits cannot starve the loop
        self._began, self._next_run = time.monotonic(), time.time()
        try:
            delay = await self._step_in_time()
        except Outage as outage:
            self._failures_in_row += 1
            self.failures += 1
            self._last_error = LastError(time.time(), printable(str(outage)))
            self.outage = str(outage)
            self._log(self.outage)
            return back_off(self._failures_in_row, outage.longest_wait)
        finally:
            self._began = None
        self._log(self.details().error)
        self.outage, self._failures_in_row, self.last_success = None, 0, time.time()
        return delay

    def _log(self, error: object) -> None:
        """Logs an error if it differs from the last, or that the job works again."""
        if error and error != self._logged:
            log.error(error, extra={"job": self.name})
        elif self._logged and not error:
            log.info("works again", extra={"job": self.name})
        self._logged = error

    async def _step_in_time(self) -> float | None:
        """Runs one step, and raises an `Outage` if it overruns the deadline."""
        try:
            async with asyncio.timeout(self.deadline) as deadline:
                return await self.step()
        except TimeoutError:
            if self.deadline is None or not deadline.expired():
                raise
        outage = Outage(f"a step did not finish within {span(self.deadline)}", self.if_overrun)
        if self.on_overrun:
            await self.on_overrun(outage)
        raise outage
