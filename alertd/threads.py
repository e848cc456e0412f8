"""Blocking work off the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    """A thread that makes blocking calls in turn.

    Python waits for an executor's threads at exit, so a driver that hangs in one would hold
    up SIGTERM. This thread is simply left behind.
    """

    def __init__(self, name: str) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        threading.Thread(target=self._serve, name=name, daemon=True).start()

    def call(self, function: Callable[[], T]) -> asyncio.Future[T]:
        """Queues a function to be called on the thread, and returns a future of its result.

        Cancelling that drops a call that waits, but does not stop one that runs.
        """
        outcome: Future[T] = Future()
        self._calls.put((function, outcome))
        return asyncio.wrap_future(outcome)

    def retire(self, last_call: Callable[[], object]) -> None:
        """Has the thread make its queued calls, then `last_call`, and end. This returns at once."""
        self._calls.put((last_call, Future()))
        self._calls.put(None)

    def _serve(self) -> None:
        while call := self._calls.get():
            function, outcome = call
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(function())
                except BaseException as error:
                    outcome.set_exception(error)
            del call, function, outcome  # or the last result would stay in memory while idle


async def in_thread(function: Callable[[], T]) -> T:
    """Makes one blocking call on a thread of its own, and returns its result."""
    worker = Worker("call")
    try:
        return await worker.call(function)
    finally:
        worker.retire(lambda: None)
