"""SIGTERM, SIGINT and SIGHUP."""

import asyncio
import os
import signal
from collections.abc import Callable


class Signals:
    """The requests to stop and to reload that have come, and an event that any signal sets."""

    def __init__(self) -> None:
        self.stop = False
        self.reload = False
        self.arrived = asyncio.Event()

    def catch(self, on_stop: Callable[[], None], exit_within: float) -> None:
        """Installs the handlers for SIGTERM, SIGINT and SIGHUP.

        `on_stop` is called on the loop at the first signal to stop. The process then exits within
        `exit_within` seconds, whatever hangs.
        """
        loop = asyncio.get_running_loop()

        def stop(*_: object) -> None:
            if not self.stop:
                self.stop = True
                signal.setitimer(signal.ITIMER_REAL, exit_within)
                loop.call_soon_threadsafe(on_stop)

        def reload(*_: object) -> None:
            self.reload = True

        def leave(*_: object) -> None:
            os._exit(0)

        for number, handler in (
            (signal.SIGTERM, stop),
            (signal.SIGINT, stop),
            (signal.SIGHUP, reload),
            (signal.SIGALRM, leave),
        ):
            # asyncio's handler wakes the loop. Python's own runs even while a step blocks it.
            loop.add_signal_handler(number, self.arrived.set)
            signal.signal(number, handler)
