"""Gathering the status from systemd, the running daemons, the state and the databases."""

import asyncio
from contextlib import closing
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

from alertd.cli import daemons, installation
from alertd.config import Config
from alertd.errors import AlertdError, Refusal
from alertd.processes.status import instances
from alertd.runtime.jobs import NO_REPORT
from alertd.runtime.work import Report
from alertd.state import leases, stores
from alertd.state.directory import StateDirectory
from alertd.state.store import Store
from alertd.systemd import systemctl


def gather(path: Path, config: Config | None, problems: list[str]) -> Report:
    jobs: dict[str, Report] = {}
    parts: dict[str, list[Report]] = {
        "daemons": [_daemon(name, path, config, jobs) for name in daemons.DAEMONS],
        "processes": [asdict(instance) for instance in instances(config)],
        **{part: [] for part in ("sources", "recipients", "tables")},
    }
    if config:
        try:
            with closing(stores.of(config, create=False)) as store:
                asyncio.run(_add_stored(config, store, jobs, parts))
        except AlertdError as error:
            problems = [*problems, str(error)]
    errors = [item["error"] for items in parts.values() for item in items]
    unshown = {name: job["error"] for name, job in jobs.items() if job["error"] not in errors}
    problems = [*problems, *(f"{name}: {error}" for name, error in unshown.items() if error)]
    return {"healthy": not any(errors) and not problems, **parts, "problems": problems}


def _daemon(name: str, path: Path, config: Config | None, all_jobs: dict[str, Report]) -> Report:
    """Adds the daemon's jobs to `all_jobs`."""
    item: Report = {"name": name, "state": "stopped", "pid": None, "started": None, **NO_REPORT}
    try:
        answer = daemons.ask(name, "status", path, config, timeout=5)
    except TimeoutError:
        return item | {"state": "hung", "summary": "", "error": "It does not answer"}
    except PermissionError:
        raise AlertdError(f"this user may not ask the {name}", "Use sudo.") from None
    if answer is None:
        return item | _absent(name, path, config)
    jobs = answer["jobs"] if answer["state"] == "running" else {}
    all_jobs.update(jobs)
    errors = [f"Not reloaded: {problem}" for problem in answer["bad_config"]]
    if failing := [job for job in jobs if jobs[job]["error"]]:
        errors.append(f"Trouble with {', '.join(failing[:3])}{' and more' if failing[3:] else ''}")

    def of_jobs(field: str) -> list[Any]:
        return [job[field] for job in answer["jobs"].values() if job[field]]

    return item | {
        **{field: answer[field] for field in ("state", "pid", "started", "summary")},
        "error": errors[0] if errors else None,
        "last_success": max(of_jobs("last_success"), default=None),
        "next_run": min(of_jobs("next_run"), default=None) if jobs else None,
        "last_error": max(of_jobs("last_error"), key=lambda error: error["time"], default=None),
    }


def _absent(name: str, path: Path, config: Config | None) -> Report:
    start = f"alertd run {name}"
    if installation.is_supervised(path):
        unit = systemctl.daemon_unit(name)
        start = daemons.start_command(name)
        [facts] = systemctl.show([unit], "ActiveState", "StatusText", "Result")
        if facts["ActiveState"] in ("failed", "activating"):
            state = "failed" if facts["ActiveState"] == "failed" else "starting"
            reason = facts["StatusText"] if facts["Result"] == "exit-code" else facts["Result"]
            error = f"{reason}. See `journalctl -u alertd@{name}`"
            return {"state": state, "summary": "", "error": error}
        if timer := daemons.work(name).timer:
            units = [timer, timer.replace(".timer", ".service")]
            facts, run = systemctl.show(
                units, "ActiveState", "NextElapseUSecRealtime", "ExecMainStatus"
            )
            is_refused = run["ExecMainStatus"] == str(Refusal.exit_code)  # it left no record then
            if facts["ActiveState"] == "active":
                is_paused = config and StateDirectory(config.state.directory).is_paused(name)
                return {
                    "state": "paused" if is_paused else "timer",
                    "summary": f"Run by {timer}",
                    "error": f"Its last run did not start. See `journalctl -u {run['Id']}`"
                    if is_refused
                    else None,
                    "next_run": systemctl.moment(facts["NextElapseUSecRealtime"]),
                }
    elif summary := daemons.work(name).when_stopped:
        return {"summary": summary}
    if config is None or not daemons.work(name).has_work(config):
        return {"summary": "Nothing to do" if config else ""}
    paused = StateDirectory(config.state.directory).is_paused(name)
    return {"summary": "", "error": f"Not running{', and paused' * paused}. Run `{start}`"}


async def _add_stored(
    config: Config, store: Store, jobs: dict[str, Report], parts: dict[str, list[Report]]
) -> None:
    owners = await store.read(lambda tx: leases.owners(tx, store.now()))
    for daemon in parts["daemons"]:
        tables = await daemons.work(daemon["name"])(store).status(config, daemon, jobs)
        for item in chain(*tables.values()):
            owner = owners.get(item.pop("key"))
            item |= {"owner": owner} if config.state.url else {}
        parts |= tables
