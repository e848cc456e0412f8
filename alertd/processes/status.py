"""The processes' part of `alertd status`."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from alertd.config import Config
from alertd.processes import installed
from alertd.processes.units import LAST_EXITS
from alertd.systemd import naming, systemctl

_FACTS = (
    "ActiveState SubState Result MainPID ExecMainStartTimestamp "
    "CPUUsageNSec MemoryCurrent ControlGroup NRestarts StatusText StatusErrno"
).split()
# Seconds. One that was restarted after a crash counts as running only once it has lasted so long.
_STEADY = 5.0


@dataclass(frozen=True)
class Instance:
    name: str
    process: str
    state: str
    error: str | None = None
    pid: int | None = None
    uptime: float | None = None
    cpu_seconds: float | None = None
    memory_bytes: int | None = None
    restarts: int = 0
    last_exit: str | None = None
    next_run: float | None = None
    summary: str = ""


def instances(config: Config | None) -> Iterator[Instance]:
    applied = installed.processes() if systemctl.is_running() else []
    for name in dict.fromkeys([*(config.process if config else ()), *applied]):
        if name not in applied:
            yield Instance(name, name, "not applied", "Run `sudo alertd apply`")
        elif installed.is_scheduled(name):
            yield _scheduled(name)
        else:
            count = config.process[name].count if config and name in config.process else 0
            wanted = [naming.instance_unit(name, number + 1) for number in range(count)]
            yield from _resident(name, list(dict.fromkeys([*wanted, *installed.enabled(name)])))


def _resident(name: str, units: list[str]) -> Iterator[Instance]:
    shown = systemctl.show(units, *_FACTS)
    running = sum(facts["ActiveState"] == "active" for facts in shown)
    for facts in shown:
        common = _measures(name, facts)
        state, error = "running", None
        if facts["ActiveState"] != "active":
            state = {"activating": "restarting", "deactivating": "stopping"}.get(
                facts["ActiveState"], "stopped"
            )
            error = f"{running} of {len(shown)} running"
            if state == "restarting" and facts["Result"] == "success":
                error = None  # a worker that leaves after so many jobs
            has_ended = (
                common.last_exit == "status 0" and installed.setting(name, "Restart") != "always"
            )
            if facts["ActiveState"] == "inactive" and (has_ended or installed.is_manual(name)):
                error = None
            if installed.has_flag(name, "paused"):
                state, error = "paused", None
        elif int(facts["StatusErrno"]):
            error = facts["StatusText"]
        elif common.restarts and common.last_exit != "status 0" and (common.uptime or 0) < _STEADY:
            error = "It has only just been restarted"
        yield replace(common, state=state, error=error)


def _scheduled(name: str) -> Instance:
    units = [
        naming.timer_unit(name),
        naming.instance_unit(name, 1),
        naming.instance_unit(name, "*"),
    ]
    timer, *every = systemctl.show(units, *_FACTS, "NextElapseUSecRealtime")
    run = max(every, key=lambda facts: (facts["MainPID"] != "0", _noted_at(facts["Id"])))
    state, error = "scheduled", None
    if installed.has_flag(name, "paused"):
        state = "paused"
    elif timer["ActiveState"] != "active":
        state, error = "stopped", None if installed.is_manual(name) else "Its timer is not running"
    elif run["ActiveState"] == "failed":
        state, error = "failed", f"Its last run has failed. See `alertd runs {name} --last`"
    elif run["MainPID"] != "0":
        state = "running"
    next_run = systemctl.moment(timer["NextElapseUSecRealtime"])
    return replace(_measures(name, run), name=name, state=state, error=error, next_run=next_run)


def _measures(name: str, facts: dict[str, str]) -> Instance:
    pid = int(facts["MainPID"]) or None
    began = systemctl.moment(facts["ExecMainStartTimestamp"])
    cpu, memory = facts["CPUUsageNSec"], facts["MemoryCurrent"]
    return Instance(
        naming.label(facts["Id"]),
        name,
        "",
        pid=pid,
        uptime=time.time() - began if pid and began else None,
        cpu_seconds=int(cpu) / 1e9 if cpu.isdigit() else None,
        memory_bytes=pid and (int(memory) if memory.isdigit() else _resident_size(facts)),
        restarts=int(facts["NRestarts"]),
        last_exit=_last_exit(facts),
        summary=facts["StatusText"] if pid else "",
    )


def _noted_at(unit: str) -> float:
    """When its last run ended."""
    return note.stat().st_mtime if (note := LAST_EXITS / unit).exists() else 0


def _last_exit(facts: dict[str, str]) -> str | None:
    """systemd forgets it at each start, so the unit leaves a note."""
    with suppress(OSError, ValueError):
        how, status = (LAST_EXITS / facts["Id"]).read_text().split()
        return f"status {status}" if how == "exited" else f"SIG{status}"
    return None


def _resident_size(facts: dict[str, str]) -> int:
    """For a kernel that keeps no account of a unit's memory."""
    total = 0
    for listing in Path(f"/sys/fs/cgroup{facts['ControlGroup']}").rglob("cgroup.procs"):
        with suppress(OSError):
            for pid in listing.read_text().split():
                sizes = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
                total += 1024 * sum(map(int, sizes))
    return total
