"""The life of a daemon: standby, running, reloading and stopping, as told to systemd."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from itertools import groupby
from types import FrameType
from typing import NoReturn, Protocol

from alertd.errors import AlertdError, ConfigError
from alertd.runtime.jobs import Job, interrupt
from alertd.systemd.notify import Notifier

log = logging.getLogger(__name__)

_GRACE = 3.0  # seconds for steps to finish before they are cancelled
_LAST_CALL = 4.2  # seconds from SIGTERM to the exit, whatever hangs; 5 are promised
_STANDBY_POLL = 0.5
_HEARTBEAT = 1.0


class Service(Protocol):
    """What is particular to one daemon."""

    def acquire(self) -> bool:
        """Takes the lease. False while another copy holds it."""

    def reload(self) -> None:
        """Reads the config again, for the next `jobs`. On a `ConfigError` the old one stays."""

    def jobs(self) -> AbstractAsyncContextManager[Sequence[Job]]: ...

    def summary(self) -> str:
        """What the daemon does when all is well, in a sentence."""


class Daemon:
    def __init__(self, name: str, service: Service) -> None:
        self._name = name
        self._service = service
        self._notifier = Notifier()
        self._jobs: Sequence[Job] = ()
        self._standby = False
        self._bad_config = ""
        self._stopping = False
        self._hung_up = False
        self._signalled = asyncio.Event()

    def run(self, *, once: bool = False) -> NoReturn:
        """Never returns, since a clean interpreter exit would wait for threads that may hang."""
        sys.setswitchinterval(0.001)  # so that a busy loop does not hold up the database threads
        try:
            code = asyncio.new_event_loop().run_until_complete(self._main(once))
        except AlertdError as error:
            log.critical(str(error))
            self._notifier.status(str(error))
            code = error.exit_code
        except Exception:
            log.critical("%s ends on a bug", self._name, exc_info=True)
            code = 1
        sys.stdout.flush()
        os._exit(code)

    async def _main(self, once: bool) -> int:
        self._catch_signals()
        heartbeat = asyncio.create_task(self._beat())
        work = asyncio.create_task(self._once() if once else self._serve())
        done, _ = await asyncio.wait([heartbeat, work], return_when=asyncio.FIRST_COMPLETED)
        return done.pop().result()

    async def _once(self) -> int:
        if not self._service.acquire():
            raise AlertdError(f"another {self._name} is running on this state, and does the work")
        async with self._service.jobs() as self._jobs:
            self._notifier.ready()
            by_stage = sorted(self._jobs, key=lambda job: job.stage)
            for _, stage in groupby(by_stage, key=lambda job: job.stage):
                await asyncio.gather(*(job.run_once() for job in stage))
        return int(any(job.trouble for job in self._jobs))

    async def _serve(self) -> int:
        while not self._stopping and not self._service.acquire():
            if not self._standby:
                self._standby = True
                log.info("standing by: another %s is running on this state", self._name)
                self._announce()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._signalled.wait(), _STANDBY_POLL)
            self._heed_signals()
        self._standby = False
        while not self._stopping:
            async with self._running() as tasks:
                log.info(self._service.summary())
                self._announce()
                await self._until_changed(tasks)
        log.info("stopped")
        return 0

    @asynccontextmanager
    async def _running(self) -> AsyncIterator[list[asyncio.Task[None]]]:
        async with self._service.jobs() as self._jobs:
            tasks = [asyncio.create_task(job.run(), name=job.name) for job in self._jobs]
            yield tasks
            for job in self._jobs:
                job.retire()
            if tasks:
                _, late = await asyncio.wait(tasks, timeout=_GRACE)
                for task in late:
                    interrupt(task)
                await asyncio.wait(tasks)
            _raise_bugs(tasks)

    async def _until_changed(self, tasks: list[asyncio.Task[None]]) -> None:
        while True:
            signalled = asyncio.create_task(self._signalled.wait())
            await asyncio.wait([signalled, *tasks], return_when=asyncio.FIRST_COMPLETED)
            _raise_bugs(tasks)
            if self._heed_signals():
                return

    def _heed_signals(self) -> bool:
        """Whether the running jobs have to make way."""
        self._signalled.clear()
        if self._stopping:
            self._notifier.stopping()
            return True
        if not self._hung_up:
            return False
        self._hung_up = False
        self._notifier.reloading()
        try:
            self._service.reload()
        except ConfigError as error:
            for problem in error.problems:
                log.error("not reloaded, the old config stays: %s", problem)
            self._bad_config = error.problems[0]
        else:
            log.info("reloaded the config")
            self._bad_config = ""
        if self._bad_config or self._standby:
            self._announce()
        return not self._bad_config

    def _catch_signals(self) -> None:
        loop = asyncio.get_running_loop()

        def stop(_number: int, _frame: FrameType | None) -> None:
            if not self._stopping:
                self._stopping = True
                signal.setitimer(signal.ITIMER_REAL, _LAST_CALL)
            for job in self._jobs:
                loop.call_soon_threadsafe(job.retire)

        def hang_up(_number: int, _frame: FrameType | None) -> None:
            self._hung_up = True

        handlers: dict[int, Callable[[int, FrameType | None], object]] = {
            signal.SIGTERM: stop,
            signal.SIGINT: stop,
            signal.SIGHUP: hang_up,
            signal.SIGALRM: lambda _number, _frame: os._exit(0),
        }
        for number, handler in handlers.items():
            # asyncio's handler wakes the loop. Python's own runs even while a step blocks it.
            loop.add_signal_handler(number, self._signalled.set)
            signal.signal(number, handler)

    async def _beat(self) -> NoReturn:
        watchdog = self._notifier.watchdog
        while True:
            # An outage is not being stuck: a restart would not mend it.
            if watchdog and not any(job.stuck for job in self._jobs):
                self._notifier.ping()
            await asyncio.sleep(min(_HEARTBEAT, watchdog / 4) if watchdog else _HEARTBEAT)
            self._notifier.status(self._sentence())

    def _announce(self) -> None:
        self._notifier.status(self._sentence())
        self._notifier.ready()

    def _sentence(self) -> str:
        troubles: dict[str, list[str]] = {}
        for job in self._jobs:
            if trouble := "stuck" if job.stuck else job.trouble:
                troubles.setdefault(trouble, []).append(job.name)
        parts = [
            f"{names[0]}{f' and {len(names) - 1} more' if names[1:] else ''}: {trouble}"
            for trouble, names in troubles.items()
        ]
        if self._bad_config:
            parts.append(f"Not reloaded, the old config stays: {self._bad_config}")
        if self._standby:
            parts.append(f"Standing by: another {self._name} is running on this state")
        return " | ".join(parts) or self._service.summary()


def _raise_bugs(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        if task.done() and not task.cancelled():
            task.result()
