"""The daemons that there are, and reaching one that runs."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from alertd.cli import installation
from alertd.config import Config
from alertd.runtime import control
from alertd.runtime.jobs import Job
from alertd.state.store import Store


class Work(Protocol):
    def jobs(self, config: Config) -> AbstractAsyncContextManager[Sequence[Job]]: ...

    def summary(self, config: Config) -> str: ...


@dataclass(frozen=True)
class Kind:
    make: Callable[[Config, Store, bool], Work]  # the last is whether it runs only once
    has_work: Callable[[Config], bool]
    timer: str | None = None  # a unit that does its work instead, and may run beside it


def _mailer(config: Config, store: Store, once: bool) -> Work:
    from alertd.mailer.service import Mailer  # each daemon loads only its own code

    return Mailer(config, store)


def _cleaner(config: Config, store: Store, once: bool) -> Work:
    from alertd.cleaner.service import Cleaner

    return Cleaner(store, once=once)


DAEMONS = {
    "mailer": Kind(
        _mailer,
        lambda config: bool(config.watch or config.query or (config.sources and config.recipient)),
    ),
    "cleaner": Kind(_cleaner, lambda config: bool(config.clean), "alertd-cleaner.timer"),
}


def ask(
    daemon: str, request: str, path: Path, config: Config | None, timeout: float = 10
) -> control.Answer | None:
    """None if it is not running. `TimeoutError` if it hangs."""
    for socket in installation.sockets(daemon, path, config):
        if answer := control.ask(socket, request, timeout):
            return answer
    return None
