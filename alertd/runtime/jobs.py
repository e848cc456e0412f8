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
    if task not in _finishing:
        task.cancel()


def next_tick(origin: float, interval: float, now: float) -> float:
    """Ticks lie on a grid, so they do not drift, and those that a slow step missed are dropped."""
    return origin + (math.floor((now - origin) / interval) + 1) * interval


def back_off(failures: int, longest: float) -> float:
    return min(2.0 ** min(failures - 1, 30), longest)


@dataclass(eq=False)
class Job:
    name: str
    step: Step
    interval: float
    deadline: float | None = 120.0
    stage: int = 0  # under --once, each stage is finished before the next begins
    on_retire: Callable[[], None] = lambda: None
    details: Callable[[], JobReport] = JobReport  # what only its step knows, for its report
    # A step that is cancelled at its deadline cannot record that itself.
    on_overrun: Callable[[Outage], Awaitable[None]] | None = None
    if_overrun: str = ""  # the fix

    outage: str | None = field(default=None, init=False)
    _logged: object = field(default=None, init=False)
    _last_error: LastError | None = field(default=None, init=False)
    last_success: float | None = field(default=None, init=False)
    _next_run: float | None = field(default=None, init=False)
    failures: int = field(default=0, init=False)  # ever
    _setbacks: int = field(default=0, init=False)  # failures since the last success
    _began: float | None = field(default=None, init=False)
    _retired: bool = field(default=False, init=False)
    _alarm: asyncio.Event = field(default_factory=asyncio.Event, init=False)

    def nudge(self) -> None:
        """Brings the next step forward, unless the job is backing off."""
        if not self._setbacks:
            self._alarm.set()

    def hurry(self) -> None:
        """Brings it forward in any case, as when a person has mended something."""
        self._alarm.set()

    @property
    def is_well(self) -> bool:
        return bool(self.last_success) and not self.report().error

    def retire(self) -> None:
        """Ends `run` once the step in progress is done."""
        self._retired = True
        self.on_retire()
        self._alarm.set()

    @property
    def busy_for(self) -> float:
        return 0 if self._began is None else time.monotonic() - self._began

    @property
    def stuck(self) -> bool:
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
        origin = time.monotonic()
        while not self._retired:
            self._alarm.clear()
            delay = await self._attempt()
            if delay is None:
                now = time.monotonic()
                delay = next_tick(origin, self.interval, now) - now
            self._next_run = time.time() + delay
            if self._setbacks and not self._retired:
                self._alarm.clear()  # a nudge that came during the failed step
            with suppress(TimeoutError):
                async with asyncio.timeout(delay):
                    await self._alarm.wait()

    async def run_once(self) -> None:
        """Steps until nothing more is due right now."""
        delay: float | None = 0
        while delay == 0 and not self._retired:
            delay = await self._attempt()

    async def _attempt(self) -> float | None:
        await asyncio.sleep(0)  # so that a step which never waits cannot starve the loop
        self._began, self._next_run = time.monotonic(), time.time()
        try:
            delay = await self._step_in_time()
        except Outage as outage:
            self._setbacks += 1
            self.failures += 1
            self._last_error = LastError(time.time(), printable(str(outage)))
            self.outage = str(outage)
            self._log(self.outage)
            return back_off(self._setbacks, outage.longest_wait)
        finally:
            self._began = None
        self._log(self.details().error)
        self.outage, self._setbacks, self.last_success = None, 0, time.time()
        return delay

    def _log(self, error: object) -> None:
        if error and error != self._logged:
            log.error(error, extra={"job": self.name})
        elif self._logged and not error:
            log.info("works again", extra={"job": self.name})
        self._logged = error

    async def _step_in_time(self) -> float | None:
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
