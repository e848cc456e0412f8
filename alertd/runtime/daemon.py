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
_PING_EVERY = 1.0

State = Literal["starting", "standby", "paused", "running"]


class Service(Protocol):
    """What a `Daemon` needs of the program that it runs: its lease, its config and its jobs."""

    socket: Path | None
    checksums: dict[str, str]  # of the sections of the config that it runs on

    def acquire(self) -> bool:
        """Takes the daemon's lease, and returns False while another copy holds it."""

    def is_paused(self) -> bool: ...

    def reload(self) -> bool:
        """Reads the config again, for the next `jobs`. Returns False if the service has no config.

        On a `ConfigError` the old one stays.
        """

    def jobs(self) -> AbstractAsyncContextManager[Sequence[Job]]:
        """A context that yields the jobs to run, and releases what they use when it ends."""

    def summary(self) -> str:
        """What the daemon does when all is well, in a sentence."""

    def is_failing(self) -> bool:
        """Whether the sentence from `summary` tells of a failure at present."""


class Daemon:
    """Runs a service's jobs, and handles signals, pauses, reloads and systemd's watchdog.

    `grace` is the seconds for which steps may finish before they are cancelled.
    """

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
        """Runs the daemon until it is stopped, or one pass with `once`, and ends the process.

        It never returns, since a clean interpreter exit would wait for threads that may hang.
        """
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
        self._signals.catch(on_stop=self._retire, exit_within=self._grace + _WIND_UP)
        pinging = asyncio.create_task(self._ping_forever())
        work = asyncio.create_task(self._once() if once else self._serve())
        done, _ = await asyncio.wait([pinging, work], return_when=asyncio.FIRST_COMPLETED)
        return done.pop().result()

    async def _once(self) -> int:
        """Runs each job until nothing more is due, stage by stage. Returns the exit status."""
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
        """Stands by, pauses or runs the jobs, until a signal to stop. Returns the exit status."""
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
        """Runs the jobs as tasks while the context lasts.

        Then they get the grace time to finish.
        """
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
        """Whether the daemon has to change state: it has won the lease, or is paused or resumed."""
        if self._state == "standby":
            return self._service.acquire()
        return self._service.is_paused() != (self._state == "paused")

    def _reload(self) -> bool:
        """Has the service read its config again, and returns whether a new one is in force."""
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
        """Enters a state, and tells the log, systemd and anyone who waits for an answer."""
        if state != self._state:
            self._state = state
            log.info(self._activity())
        self._notifier.status(self._status_line(), is_failing=self._service.is_failing())
        self._notifier.ready()
        self._announced.set()

    async def _ping_forever(self) -> NoReturn:
        """Pings the watchdog unless a job is stuck, updates systemd's status, and sees pauses."""
        watchdog = self._notifier.watchdog
        while True:
            # An outage is not being stuck: a restart would not mend it.
            if watchdog and not any(
                job.stuck or (job.deadline is None and job.busy_for > watchdog)
                for job in self._jobs
            ):
                self._notifier.ping()
            await asyncio.sleep(min(_PING_EVERY, watchdog / 4) if watchdog else _PING_EVERY)
            self._notifier.status(self._status_line(), is_failing=self._service.is_failing())
            if self._is_due_a_change():
                self._signals.arrived.set()

    async def _listen(self) -> None:
        """Opens the control socket, if the service has one. A failure is only logged."""
        try:
            if self._service.socket:
                self._server = await control.serve(self._service.socket, self._answer)
        except OSError as error:  # a full disk must not keep the daemon from saying so
            log.error("`alertd status` will not see this daemon: %s", error)

    async def _answer(self, request: str) -> control.Answer:
        """The daemon's answer to a request on its control socket.

        "reload" is answered once that is done, and anything else once a pause is in effect. "wake"
        brings the next step of every job forward.
        """
        if request == "wake":
            for job in self._jobs:
                job.retry_now()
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
            summary=printable(self._activity()),
            jobs={job.name: job.report() for job in self._jobs},
            bad_config=tuple(map(printable, self._bad_config)),
            config=self._service.checksums,
        )

    def _activity(self) -> str:
        """What the daemon is doing, in a sentence, leaving any outages aside."""
        if self._state == "standby":
            return f"Standing by: another {self._name} is running on this state"
        if self._state == "paused":
            return f"Paused until `alertd resume {self._name}`"
        return self._service.summary()

    def _status_line(self) -> str:
        """The status for systemd: any outages and refused config, or what the daemon does."""
        outages: dict[str, list[str]] = {}
        running = self._jobs if self._state == "running" else ()
        for job in running:
            if outage := job.report().error:
                outages.setdefault(outage, []).append(job.name)
        parts = []
        for outage, (first, *others) in outages.items():
            more = f" and {len(others)} more" if others else ""
            parts.append(f"{first}{more}: {outage}")
        if self._bad_config:
            parts.append(f"Not reloaded, the old config stays: {self._bad_config[0]}")
        return " | ".join(parts) or self._activity()


def _raise_bugs(tasks: list[asyncio.Task[None]]) -> None:
    """Raises the exception of any task that has ended with one."""
    for task in tasks:
        if task.done() and not task.cancelled():
            task.result()
