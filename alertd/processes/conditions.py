"""The conditions of processes that both the mailer and `status` can see, under the same ids."""

from alertd.conditions import Condition
from alertd.model import SourceName


def failing_id(name: str, host: str = "") -> str:
    """The id of the condition that a process or a unit keeps failing."""
    return _on_host(f"failing.{name}", host)


def idle_id(name: str, host: str = "") -> str:
    """The id of the condition that a job has missed a run, or hangs."""
    return _on_host(f"idle.{name}", host)


def timer_off(name: str, host: str = "") -> Condition:
    """The condition that a job's timer is off, and that no one has asked alertd for that."""
    fix = f"Run `sudo alertd start {name}`, or `sudo alertd pause {name}` if that is meant."
    subject = SourceName.of("process", name)
    return Condition(
        _on_host(f"off.{name}", host), subject, "no longer runs: its timer is off", fix
    )


def _on_host(id_: str, host: str) -> str:
    return f"{id_}@{host}" if host else id_
