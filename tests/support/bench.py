"""The mailer's real jobs on real servers, stepped by hand under a clock that the test holds."""

import fnmatch
from contextlib import AsyncExitStack

from alertd.mailer.daemon import Mailer
from alertd.state import stores
from tests.support.waiting import Clock


class Bench:
    def __init__(self, site):
        self.site = site
        self.clock = Clock()
        self.jobs = {}
        self.is_once = True  # so that no sign of an incident waits for others
        self._stack = AsyncExitStack()

    async def restart(self):
        await self.close()
        config = self.site.config()
        config.state.directory.mkdir(exist_ok=True)
        self.store = stores.of(config)
        self._stack.callback(self.store.close)
        self.store.now, self.store.uptime = self.clock, lambda: None
        mailer = Mailer(self.store, once=self.is_once)
        jobs = await self._stack.enter_async_context(mailer.jobs(config))
        self.jobs = {job.name: job for job in jobs}

    async def turn(self, after=0, failing=""):
        """Lets time pass, then has every job do what is due.

        `failing` is a glob for the jobs that may fail.
        """
        if not self.jobs:
            await self.restart()
        self.clock.now += after
        for job in self.jobs.values():
            await job.run_once()
            assert not job.outage or fnmatch.fnmatch(job.name, failing), job.outage

    async def close(self):
        await self._stack.aclose()
