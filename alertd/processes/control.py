"""Starting, stopping and pausing what has been applied. None of it needs a valid config."""

from alertd.errors import AlertdError
from alertd.processes import installed
from alertd.systemd import naming, systemctl


def targets() -> list[str]:
    """Each process by name, and each of its instances as NAME@N."""
    return [
        target
        for name in installed.processes()
        for target in (name, *(_label(unit) for unit in installed.enabled(name) if "@" in unit))
    ]


def is_paused(name: str) -> bool:
    return installed.has_flag(name, "paused")


def act(verb: str, target: str) -> None:
    name, _, number = target.partition("@")
    units = [naming.instance_unit(name, number)] if number else installed.enabled(name)
    if verb in ("pause", "resume"):
        if number:
            raise AlertdError(f"only a whole process can {verb}", f"Name {name} alone.")
        try:
            installed.set_flag(name, "paused", verb == "pause")
        except PermissionError:
            raise AlertdError(f"only root can {verb} a process", "Use sudo.") from None
        verb = "stop" if verb == "pause" else "start"
    elif verb != "stop" and is_paused(name):
        raise AlertdError(f"{name} is paused", f"Run `alertd resume {name}`.")
    if verb == "stop" and not number:
        units = [*units, naming.instance_unit(name, "*")]  # a scheduled run too
    if not units:
        raise AlertdError(f"{name} has no instances", "Run `alertd apply`.")
    systemctl.run(verb, "--", *units)
    if verb == "stop":  # however it took the signal, it has done as it was asked
        systemctl.forget_failures(units)


def _label(unit: str) -> str:
    return unit.removeprefix("alertd-").removesuffix(".service")
