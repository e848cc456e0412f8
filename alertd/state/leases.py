"""Which host does each job, where several share the state.

A lease runs on the server's clock. Every write of a job checks, in its own transaction, that the
lease still has the epoch under which the step began. So an owner that was frozen, and has been
replaced, can commit nothing when it wakes.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from alertd.errors import Outage
from alertd.state.directory import StateDirectory
from alertd.state.store import LeaseLost, StateError, Transaction

TERM = 10.0  # seconds
_RENEW_EVERY = 2.0
# Seconds that a standby leaves it to the owner to say that the store is down.
_STANDBY_SILENCE = 60.0
_NO_EPOCH = -1  # lets a step run, to find the store down, and passes no fence
_NOW = "date_part('epoch', clock_timestamp())"

Write = Callable[[Callable[[Transaction], Any]], Awaitable[Any]]


class _FailingElsewhere(Outage):
    """The outage of a job that another host has, and that is failing there.

    A standby must not look healthy, to a person or a heartbeat, while the owner is failing.
    """

    longest_wait = 1.0  # it may have to take over


def owners(tx: Transaction, now: float) -> dict[str, str]:
    """The host that has each job's lease at present, by the job's name."""
    return dict(tx.execute("SELECT job, host FROM lease WHERE expires > ?", now))


class Leases:
    """This host's leases on the jobs of a shared state. It takes, renews and releases them."""

    def __init__(self, write: Write, host: str, directory: StateDirectory) -> None:
        self._write = write
        self._host = host
        self._directory = directory
        self._held: dict[str, int | None] = {}  # the epoch of each job that is wanted here
        self._pinned: dict[str, int] = {}  # the epoch under which each job's step began
        self._outages: dict[str, str | None] = {}
        self._outages_elsewhere: dict[str, str] = {}
        self._failing_since: float | None = None
        self._one_at_a_time = asyncio.Lock()
        self._renewer: asyncio.Task[None] | None = None

    async def claim(self, job: str) -> int | None:
        """Asks for a job's lease, and returns its epoch, or None while another host has it.

        It raises an `Outage` if the job is failing on that other host.
        """
        if job not in self._held:
            self._held[job] = _NO_EPOCH
            await asyncio.sleep(0)  # so that jobs which start together are taken together
        if self._held.get(job) == _NO_EPOCH:
            async with self._one_at_a_time:
                if self._held.get(job) == _NO_EPOCH and not self._failing_since:
                    await self._renew()
        self._renewer = self._renewer or asyncio.create_task(self._renew_forever())
        epoch = self._held.get(job)
        if (
            epoch is None
            and self._failing_since
            and time.monotonic() > self._failing_since + _STANDBY_SILENCE
        ):
            epoch = _NO_EPOCH
        if epoch is not None:
            self._pinned[job] = epoch
        elif outage := self._outages_elsewhere.get(job):
            raise _FailingElsewhere(outage)
        return epoch

    def report(self, job: str, outage: str | None) -> None:
        """Notes a job's outage, or None, for the next renewal to show to the other hosts."""
        self._outages[job] = outage

    async def release(self, *jobs: str) -> None:
        """Gives up the leases of some jobs, so that another host can take them at once."""

        def end(tx: Transaction) -> None:
            tx.execute_many("UPDATE lease SET expires = 0 WHERE job = ? AND epoch = ?", held)

        with suppress(StateError, TimeoutError):  # then they run out
            async with asyncio.timeout(1), self._one_at_a_time:
                if held := [(job, epoch) for job in jobs if (epoch := self._held.pop(job, None))]:
                    await self._write(end)
        for job in jobs:
            self._held.pop(job, None)

    def fence(self, job: str | None) -> Callable[[Transaction], None]:
        """A check for a transaction, which raises `LeaseLost` if the job's lease has changed hands.

        It compares with the epoch of the job's last claim. A job that was never claimed always
        passes.
        """
        epoch = self._pinned.get(job or "")

        def check(tx: Transaction) -> None:
            sql = "SELECT 1 FROM lease WHERE job = ? AND epoch = ?"
            if epoch is not None and not tx.execute(sql, job, epoch):
                raise LeaseLost("another host has taken over")

        return check

    def close(self) -> None:
        if self._renewer:
            self._renewer.cancel()

    async def _renew_forever(self) -> None:
        while True:
            await asyncio.sleep(_RENEW_EVERY)
            async with self._one_at_a_time:
                await self._renew()

    async def _renew(self) -> None:
        """Takes or renews the leases that are wanted here, and notes a failure of the store."""
        if not (wanted := dict(self._held)):
            self._failing_since = None  # or no claim would ever ask the store again
            return
        try:
            held = await self._write(partial(self._take, wanted))
        except StateError:
            self._failing_since = self._failing_since or time.monotonic()
        else:
            self._failing_since = None
            self._held.update({job: held.get(job) for job in wanted if job in self._held})

    def _take(self, wanted: dict[str, int | None], tx: Transaction) -> dict[str, int]:
        """Writes this host into each wanted lease that is its own or has run out.

        It returns the epochs of those leases, by job.
        """
        # The directory's lock admits one daemon, so a lease under its name is a dead one's, and a
        # restart need not wait for it.
        holder = f"{self._host} {self._directory.identity()}"
        failing = tx.execute("SELECT job, host, trouble FROM lease WHERE trouble IS NOT NULL")
        self._outages_elsewhere = {job: f"on {host}: {text}" for job, host, text in failing}
        rows = tx.execute(f"SELECT job, holder, epoch, expires < {_NOW} FROM lease")
        leases = {job: rest for job, *rest in rows}
        held = {}
        for job, known in wanted.items():
            its_holder, epoch, has_expired = leases.get(job, ("", 0, True))
            if its_holder == holder or has_expired:
                held[job] = epoch if (its_holder, epoch) == (holder, known) else epoch + 1
        tx.execute_many(
            f"""
            INSERT INTO lease (job, host, holder, epoch, expires, trouble)
            VALUES (?, ?, ?, ?, {_NOW} + ?, ?)
            ON CONFLICT (job) DO UPDATE SET host = excluded.host, holder = excluded.holder,
                epoch = excluded.epoch, expires = excluded.expires, trouble = excluded.trouble
            """,
            [
                (job, self._host, holder, epoch, TERM, self._outages.get(job))
                for job, epoch in held.items()
            ],
        )
        return held
