"""A daemon that misbehaves as its argument says, once the file `go` exists."""

import asyncio
import re
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from alertd.runtime import logs
from alertd.runtime.daemon import Daemon
from alertd.runtime.jobs import Job


async def spins():
    re.match(r"(a+)+$", "a" * 64 + "b")


async def resists():
    while True:
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(3600)


async def crashes():
    raise KeyError("a bug")


async def finishes():
    await asyncio.sleep(1)
    Path("finished").touch()


async def step():
    if Path("go").exists():
        Path("begun").touch()
        await globals()[sys.argv[1]]()


class Toy:
    socket = None

    def is_paused(self):
        return False

    def acquire(self):
        return True

    @asynccontextmanager
    async def jobs(self):
        yield [Job("toy", step, 0.02, deadline=0.1 if sys.argv[1] == "resists" else 60)]

    def is_failing(self):
        return False

    def summary(self):
        return "Toying ✓"


logs.configure(verbose=False)
Daemon("toy", Toy()).run()
