"""The daemons that there are, and reaching one that runs."""

from pathlib import Path

from alertd import installation, lazy
from alertd.config import Config
from alertd.runtime import control
from alertd.runtime.work import Work
from alertd.systemd import systemctl

DAEMONS = {
    "mailer": "alertd.mailer.daemon:Mailer",
    "cleaner": "alertd.cleaner.daemon:Cleaner",
}


def work(name: str) -> type[Work]:
    """The `Work` class of the daemon with that name, which is imported only now."""
    found: type[Work] = lazy.load(DAEMONS[name])
    return found


def start_command(name: str) -> str:
    """The shell command that starts a daemon now and at each boot, by its timer if it has one."""
    return f"sudo systemctl enable --now {work(name).timer or f'alertd@{name}'}"


def started_at_boot(name: str) -> list[str]:
    """The units by which a daemon starts at boot: its own, or its timer. Empty if it does not."""
    units = [systemctl.daemon_unit(name), *filter(None, [work(name).timer])]
    target, *shown = systemctl.show(["alertd.target", *units], "UnitFileState")
    states = [facts["UnitFileState"] for facts in shown]
    if target["UnitFileState"] == "enabled" and states[0] != "masked":
        states[0] = "enabled"
    return [unit for unit, state in zip(units, states, strict=True) if state == "enabled"]


def ask(
    daemon: str, request: str, path: Path, config: Config | None, timeout: float = 10
) -> control.Answer | None:
    """Sends a request to a daemon, and returns its answer, or None if it is not running.

    `path` is that of the config. It raises `TimeoutError` if the daemon hangs.
    """
    for socket in installation.sockets(daemon, path, config):
        if answer := control.ask(socket, request, timeout):
            return answer
    return None
