import sys

import pytest

from tests.support.site import Daemon

SCRIPT = """
import asyncio, sys
from alertd.api import run

async def leaks():
    task = asyncio.ensure_future(asyncio.sleep(9))
    task.cancel()
    await task

def leaves(context):
    if context.state.setdefault("waited", False):
        sys.exit(3)
    context.state["waited"] = True

run(globals()[sys.argv[1]], interval="500ms")
"""


@pytest.fixture
def start(site):
    def start(step):
        site.daemons.append(Daemon([sys.executable, "-c", SCRIPT, step], site.directory))
        return site.daemons[-1]

    return start


def test_a_cancellation_of_the_steps_own_is_a_failure_like_any_other(start):
    daemon = start("leaks")
    daemon.until(lambda: sum(line["level"] == "ERROR" for line in daemon.log) > 1)
    daemon.await_status("Failing: CancelledError")
    daemon.stop()


def test_sys_exit_ends_the_process_quietly(start):
    daemon = start("leaves")
    assert daemon.process.wait(30) == 3
    assert [line["level"] for line in daemon.log] == ["INFO"]
