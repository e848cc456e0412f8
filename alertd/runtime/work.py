"""What is particular to one of alertd's own daemons. `run` and `check` follow from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import ClassVar

from alertd.config import Config
from alertd.findings import Finding
from alertd.runtime.jobs import Job
from alertd.state.store import Store


class Work(ABC):
    """What one of alertd's own daemons does: its jobs, its summary and its checks."""

    # A unit that does the work instead, and may run beside the daemon.
    timer: ClassVar[str | None] = None
    when_stopped: ClassVar[str] = ""  # what status says, if away from systemd that is no fault
    reads_journal: ClassVar[bool] = False

    def __init__(self, store: Store, *, once: bool = False) -> None:
        self._store = store
        self._once = once

    @staticmethod
    @abstractmethod
    def has_work(config: Config) -> bool:
        """Whether a config gives this daemon anything to do."""

    @staticmethod
    @abstractmethod
    def uses(section: str) -> bool:
        """Whether a section of the config, such as "watch.errors", matters to this daemon."""

    @abstractmethod
    def jobs(self, config: Config) -> AbstractAsyncContextManager[Sequence[Job]]:
        """A context that yields the daemon's jobs for a config, and cleans up when it ends."""

    @abstractmethod
    def summary(self, config: Config) -> str:
        """What the daemon does when all is well, in a sentence."""

    @abstractmethod
    async def check(self, config: Config, *, offline: bool) -> list[Finding]:
        """Tries what the daemon would do, and returns the findings. It changes nothing.

        With `offline`, it connects to nothing.
        """
