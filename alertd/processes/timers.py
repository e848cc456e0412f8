"""What systemd has of scheduled processes: their timers and their latest runs."""

from collections.abc import Sequence
from typing import NamedTuple

from alertd.processes import installed, notes
from alertd.systemd import naming, systemctl

_FACTS = ("ActiveState", "ActiveEnterTimestamp", "MainPID", "ExecMainStartTimestamp")


class Timer(NamedTuple):
    """One look at a scheduled process."""

    active_since: float | None  # None if its timer is off
    # It is paused, was stopped through alertd, or is only started by hand.
    may_be_off: bool = False
    set_at: float = 0  # when it was last applied, or started through alertd
    going: tuple[float, ...] = ()  # the starts of the runs whose commands have not ended
    last_run: float = 0  # when a run was last known to be going
    last_end: float = 0  # when a run last ended since the boot
    has_ended_well: bool = False  # that run


def of(names: Sequence[str]) -> dict[str, Timer]:
    """The timers of some scheduled processes that have been applied, by name."""
    patterns = [
        each for n in names for each in (naming.timer_unit(n), naming.instance_unit(n, "*"))
    ]
    shown = {facts["Id"]: facts for facts in systemctl.show(patterns, *_FACTS)}
    return {name: _timer(name, shown) for name in names}


def _timer(name: str, shown: dict[str, dict[str, str]]) -> Timer:
    timer = shown[naming.timer_unit(name)]
    since = systemctl.moment(timer["ActiveEnterTimestamp"]) or 0
    starts = [
        (start, facts["MainPID"] != "0")
        for unit, facts in shown.items()
        if naming.process_of(unit) == name
        and (start := systemctl.moment(facts["ExecMainStartTimestamp"]))
    ]
    last_exit = notes.latest_exit(name)
    started_at = notes.asked_at(name, "start")
    is_stopped = notes.asked_at(name, "stop") > max(started_at, since)
    return Timer(
        active_since=since if timer["ActiveState"] == "active" else None,
        may_be_off=is_stopped or installed.has_flag(name, "paused") or installed.is_manual(name),
        set_at=max(started_at, (installed.DIRECTORY / timer["Id"]).stat().st_mtime),
        going=tuple(sorted(start for start, is_going in starts if is_going)),
        last_run=max([last_exit.time if last_exit else 0, *(start for start, _ in starts)]),
        last_end=last_exit.time if last_exit else 0,
        has_ended_well=bool(last_exit and last_exit.is_good),
    )
