"""Gathering the status from systemd, the running daemons, the state and the databases."""

import asyncio
import time
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from alertd.cleaner.cutoff import next_run
from alertd.cli import daemons, installation
from alertd.config import Config
from alertd.databases.pool import opened
from alertd.errors import AlertdError, Refusal
from alertd.mailer import reporting, routing
from alertd.processes.reporting import instances
from alertd.state import cleanings, leases, stores
from alertd.state.directory import StateDirectory
from alertd.state.store import Store
from alertd.systemd import systemctl

Report = dict[str, Any]  # as `--json` prints it. An item is unhealthy if it has an `error`.

PARTS = ("daemons", "processes", "sources", "recipients", "tables")

_SIGN_OF_LIFE = 90.0  # seconds within which a run that is alive has recorded its progress
_NO_JOB: Report = {"error": None, "last_success": None, "next_run": None, "last_error": None}


def survey(path: Path, config: Config | None, problems: list[str]) -> Report:
    jobs: dict[str, Report] = {}
    report: Report = {part: [] for part in PARTS} | {"problems": list(problems)}
    for name in daemons.DAEMONS:
        report["daemons"].append(_daemon(name, path, config, jobs))
    report["processes"] = [asdict(instance) for instance in instances(config)]
    if config:
        try:
            with closing(stores.of(config, create=False)) as store:
                asyncio.run(_stored(config, store, jobs, report))
        except AlertdError as error:
            report["problems"].append(str(error))
    errors = [item["error"] for part in PARTS for item in report[part]]
    return {"healthy": not any(errors) and not report["problems"], **report}


def _daemon(name: str, path: Path, config: Config | None, all_jobs: dict[str, Report]) -> Report:
    """Adds the daemon's jobs to `all_jobs`."""
    item: Report = {"name": name, "state": "stopped", "pid": None, "started": None, **_NO_JOB}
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
        start = f"sudo systemctl enable --now alertd@{name}"
        [facts] = systemctl.show([unit], "ActiveState", "StatusText", "Result")
        if facts["ActiveState"] in ("failed", "activating"):
            state = "failed" if facts["ActiveState"] == "failed" else "starting"
            reason = facts["StatusText"] if facts["Result"] == "exit-code" else facts["Result"]
            error = f"{reason}. See `journalctl -u alertd@{name}`"
            return {"state": state, "summary": "", "error": error}
        if timer := daemons.DAEMONS[name].timer:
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
    elif name == "cleaner":
        return {"summary": "It cleans when `alertd clean` or `alertd run cleaner` is run"}
    if config is None or not daemons.DAEMONS[name].has_work(config):
        return {"summary": "Nothing to do" if config else ""}
    paused = StateDirectory(config.state.directory).is_paused(name)
    return {"summary": "", "error": f"Not running{', and paused' * paused}. Run `{start}`"}


async def _stored(config: Config, store: Store, jobs: dict[str, Report], report: Report) -> None:
    report |= await _mailer(config, store, jobs)
    report["tables"] = await _tables(config, store, report["daemons"])
    if config.state.url:
        owners = await store.read(partial(leases.owners, now=store.now()))
        for item in (*report["sources"], *report["tables"]):
            is_journal = item["name"] in config.journal_sources
            item["owner"] = (
                config.state.host_name if is_journal else owners.get(config.key_of(item["name"]))
            )
        for item, route in zip(report["recipients"], routing.routes(config), strict=True):
            item["owner"] = owners.get(f"mail.{route.address}")


async def _mailer(config: Config, store: Store, jobs: dict[str, Report]) -> Report:
    with opened(config) as databases:
        known = await reporting.backlogs(config, store, databases)
    recipients = []

    def job_of(source: str) -> str:
        return "journal" if source in config.journal_sources else source

    for route in routing.routes(config):
        mailbox = await store.read(partial(reporting.mailbox, route, time.time()))
        recipients.append(asdict(mailbox) | jobs.get(f"mail.{route.address}", _NO_JOB))
    return {
        "sources": [
            {"name": source, "backlog": known.get(source), **jobs.get(job_of(source), _NO_JOB)}
            for source in config.sources
            if not source.startswith("clean.")
        ],
        "recipients": recipients,
    }


async def _tables(config: Config, store: Store, daemons: list[Report]) -> list[Report]:
    [cleaner] = (daemon for daemon in daemons if daemon["name"] == "cleaner")
    items, now = [], time.time()
    for name in config.clean:
        last = (
            await store.read(partial(cleanings.latest, name=config.key_of(f"clean.{name}")))
            or cleanings.Cleaning()
        )
        state = "ok" if last.ended else "interrupted" if last.began else "-"
        if last.began and not last.ended and now - last.updated < _SIGN_OF_LIFE:
            state = "waiting" if last.waiting else "cleaning"
        due = next_run(last.began, config.cleaner.interval, config.cleaner.at, now)
        items.append(
            {
                "name": f"clean.{name}",
                "state": state,
                "error": last.error or None,
                "last_run": last.began,
                "next_run": max(due, now) if cleaner["state"] == "running" else cleaner["next_run"],
                "outcome": last.outcome() if last.began else "",
                **{
                    field: getattr(last, field)
                    for field in ("deleted", "dropped", "kept", "waiting")
                },
            }
        )
    if items and cleaner["state"] == "running":
        cleaner["next_run"] = min(item["next_run"] for item in items)
    return items
