"""The life of a daemon: standby, running, paused, reloading and stopping."""

import asyncio
import gc
import logging
import os
import sys
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Literal, NoReturn, Protocol

from alertd.display import printable
from alertd.errors import AlertdError, ConfigError
from alertd.runtime import control
from alertd.runtime.jobs import Job, interrupt
from alertd.runtime.signals import Signals
from alertd.systemd.notify import Notifier

log = logging.getLogger(__name__)

_GRACE = 3.0  # seconds for steps to finish before they are cancelled
_WIND_UP = 1.2  # and then for the exit, which is promised within 5 s of SIGTERM
_HEARTBEAT = 1.0

State = Literal["starting", "standby", "paused", "running"]


class Service(Protocol):
    """What is particular to one daemon."""

    socket: Path | None
    checksums: dict[str, str]  # of the sections of the config that it runs on

    def acquire(self) -> bool:
        """Takes the lease. False while another copy holds it."""

    def is_paused(self) -> bool: ...

    def reload(self) -> bool:
        """Reads the config again, for the next `jobs`; false if it has none.

        On a `ConfigError` the old one stays.
        """

    def jobs(self) -> AbstractAsyncContextManager[Sequence[Job]]: ...

    def summary(self) -> str:
        """What the daemon does when all is well, in a sentence."""

    def is_failing(self) -> bool:
        """Whether that sentence tells of a failure instead."""


class Daemon:
    def __init__(self, name: str, service: Service, grace: float = _GRACE) -> None:
        self._grace = grace
        self._name = name
        self._service = service
        self._notifier = Notifier()
        self._signals = Signals()
        self._state: State = "starting"
        self._started = time.time()
        self._jobs: Sequence[Job] = ()
        self._bad_config: Sequence[str] = ()
        self._announced = asyncio.Event()

    def run(self, *, once: bool = False) -> NoReturn:
        """Never returns, since a clean interpreter exit would wait for threads that may hang."""
        # A storm makes millions of tuples and no cycles, and the collector need not chase them.
        gc.freeze()
        gc.set_threshold(50_000)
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
        self._signals.catch(on_stop=self._retire, last_call=self._grace + _WIND_UP)
        heartbeat = asyncio.create_task(self._beat())
        work = asyncio.create_task(self._once() if once else self._serve())
        done, _ = await asyncio.wait([heartbeat, work], return_when=asyncio.FIRST_COMPLETED)
        return done.pop().result()

    async def _once(self) -> int:
        if not self._service.acquire():
            raise AlertdError(f"another {self._name} is running on this state, and does the work")
        if self._service.is_paused():
            self._announce("paused")
            return 0
        async with self._service.jobs() as self._jobs:
            self._announce("running")
            by_stage = sorted(self._jobs, key=lambda job: job.stage)
            for _, stage in groupby(by_stage, key=lambda job: job.stage):
                await asyncio.gather(*(job.run_once() for job in stage))
        return int(any(job.report().error for job in self._jobs))

    async def _serve(self) -> int:
        while not self._signals.stop and not self._service.acquire():
            self._announce("standby")
            await self._until_changed([])
        if not self._signals.stop:
            await self._listen()
        while not self._signals.stop:
            if self._service.is_paused():
                self._announce("paused")
                await self._until_changed([])
            else:
                async with self._running() as tasks:
                    self._announce("running")
                    await self._until_changed(tasks)
        log.info("stopped")
        return 0

    @asynccontextmanager
    async def _running(self) -> AsyncIterator[list[asyncio.Task[None]]]:
        async with self._service.jobs() as self._jobs:
            tasks = [asyncio.create_task(job.run(), name=job.name) for job in self._jobs]
            yield tasks
            self._retire()
            if tasks:
                _, late = await asyncio.wait(tasks, timeout=self._grace)
                for task in late:
                    interrupt(task)
                await asyncio.wait(tasks)
            _raise_bugs(tasks)

    def _retire(self) -> None:
        for job in self._jobs:
            job.retire()

    async def _until_changed(self, tasks: list[asyncio.Task[None]]) -> None:
        """Returns when the daemon has to leave the state that it is in."""
        while not self._signals.stop:
            woken = asyncio.create_task(self._signals.arrived.wait())
            await asyncio.wait([woken, *tasks], return_when=asyncio.FIRST_COMPLETED)
            woken.cancel()
            self._signals.arrived.clear()
            _raise_bugs(tasks)
            if any(task.cancelled() for task in tasks):
                raise RuntimeError("a job was cancelled, and not by the daemon")
            if self._signals.reload and not self._signals.stop:
                if self._reload():
                    return
                self._announce(self._state)
            if self._is_due_a_change():
                return
        self._notifier.stopping()

    def _is_due_a_change(self) -> bool:
        if self._state == "standby":
            return self._service.acquire()
        return self._service.is_paused() != (self._state == "paused")

    def _reload(self) -> bool:
        self._signals.reload = False
        self._notifier.reloading()
        try:
            if not self._service.reload():
                return False
        except ConfigError as error:
            for problem in error.problems:
                log.error("not reloaded, the old config stays: %s", problem)
            self._bad_config = error.problems
            return False
        log.info("reloaded the config")
        self._bad_config = ()
        return True

    def _announce(self, state: State) -> None:
        if state != self._state:
            self._state = state
            log.info(self._doing())
        self._notifier.status(self._sentence(), is_failing=self._service.is_failing())
        self._notifier.ready()
        self._announced.set()

    async def _beat(self) -> NoReturn:
        watchdog = self._notifier.watchdog
        while True:
            # An outage is not being stuck: a restart would not mend it.
            if watchdog and not any(
                job.stuck or (job.deadline is None and job.busy_for > watchdog)
                for job in self._jobs
            ):
                self._notifier.ping()
            await asyncio.sleep(min(_HEARTBEAT, watchdog / 4) if watchdog else _HEARTBEAT)
            self._notifier.status(self._sentence(), is_failing=self._service.is_failing())
            if self._is_due_a_change():
                self._signals.arrived.set()

    async def _listen(self) -> None:
        try:
            if self._service.socket:
                self._server = await control.serve(self._service.socket, self._answer)
        except OSError as error:  # a full disk must not keep the daemon from saying so
            log.error("`alertd status` will not see this daemon: %s", error)

    async def _answer(self, request: str) -> control.Answer:
        """Answers `reload` once that is done, and anything else once a pause is in effect."""
        for job in self._jobs if request == "wake" else ():
            job.hurry()
        self._signals.reload |= request == "reload"
        if self._signals.reload or self._is_due_a_change():
            self._announced.clear()
            self._signals.arrived.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._announced.wait(), 2 * _GRACE)
        return control.Answer(
            pid=os.getpid(),
            state=self._state,
            started=self._started,
            summary=printable(self._doing()),
            jobs={job.name: job.report() for job in self._jobs},
            bad_config=tuple(map(printable, self._bad_config)),
            config=self._service.checksums,
        )

    def _doing(self) -> str:
        if self._state == "standby":
            return f"Standing by: another {self._name} is running on this state"
        if self._state == "paused":
            return f"Paused until `alertd resume {self._name}`"
        return self._service.summary()

    def _sentence(self) -> str:
        outages: dict[str, list[str]] = {}
        for job in self._jobs if self._state == "running" else ():
            if outage := job.report().error:
                outages.setdefault(outage, []).append(job.name)
        parts = [
            f"{names[0]}{f' and {len(names) - 1} more' if names[1:] else ''}: {outage}"
            for outage, names in outages.items()
        ]
        if self._bad_config:
            parts.append(f"Not reloaded, the old config stays: {self._bad_config[0]}")
        return " | ".join(parts) or self._doing()


def _raise_bugs(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        if task.done() and not task.cancelled():
            task.result()
