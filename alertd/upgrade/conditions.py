"""The conditions that were open up to format 8, in the positions and in the table `trouble`.

Each gets what its all-clear needs, and who has heard of it. Its reporter soon gives the rest anew.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from alertd.conditions import Alert, Condition, OpenCondition, Raised, reader_of
from alertd.errors import Outage
from alertd.levels import Level
from alertd.mailer.delivery import failures
from alertd.mailer.kinds import counting
from alertd.mailer.kinds.origin import Form, Host, Origin
from alertd.mailer.sources import alarms, backlog, cleanings, outages
from alertd.mailer.sources.journal import tracking
from alertd.model import Audience, KindCount, Nature, SourceName
from alertd.processes import installed
from alertd.processes.conditions import failing_id
from alertd.state import conditions, kinds, outbox, sources
from alertd.state.cleanings import Cleaning
from alertd.state.store import Transaction
from alertd.upgrade import journal

_REASON = "It was failing before the upgrade"
_BACKLOG = "the backlog of "


class _Trouble(NamedTuple):
    """A row of the table `trouble`: an outage of one job."""

    job: str
    subject: str  # the job itself, or what it shares with others that fail for the same reason
    since: float
    told_at: float  # 0 if it has not been mailed


def convert(tx: Transaction) -> None:
    """Fills the list of conditions."""
    found = list(_outages(tx))
    for key, stored in sources.positions(tx).items():
        if key.startswith("query."):
            found += _alarms(tx, key, json.loads(stored))
        elif key.partition("@")[0] == "journal":
            found += _failing(tx, key, stored)
    conditions.keep(tx, found)


def _alarms(tx: Transaction, key: str, position: dict[str, Any]) -> Iterator[OpenCondition]:
    name, _, host = key.partition("@")
    for family, alarm in position.get("by_family", {}).items():
        kind = KindCount(
            family, SourceName(name), name, alarm["title"], Level.ERROR, 1, Nature.ALARM
        )
        if history := kinds.history(tx, family):
            old = history.kind
            kind = replace(kind, place=old.place, severity=old.severity, level=old.level)
        condition = alarms.condition_of(kind, host, grace=0)
        raised = (
            Raised(kind.title, "", 1, alarm.get("told", {})) if alarm.get("is_raised") else None
        )
        yield OpenCondition(condition, alarm["since"], (key,), raised)


def _failing(tx: Transaction, key: str, stored: str) -> Iterator[OpenCondition]:
    host = Host(key.partition("@")[2], sources.is_moved(tx, key))
    for name, state in journal.position_of(stored).failing.items():
        if not state.is_lasting:
            continue
        source, old = SourceName.of("process", name), json.loads(stored)["failing"][name]
        origin = Origin(source, f"process {name}", form=Form.CRASH, host=host)
        [seen] = counting.count(origin, [state.last.event()], state.last.time)
        cause = tracking.cause_of(state, is_job=installed.is_scheduled(name))
        alert = Alert(seen.kind, Audience((source,)), f"{name} works again")
        condition = Condition(failing_id(name, host.name), source, state.last.title, alert=alert)
        told = dict.fromkeys(outbox.addresses(tx), old.get("told_at", 0)) | old.get("reminded", {})
        raised = Raised(state.last.title, cause, state.count, told)
        yield OpenCondition(condition, state.since, (key,), raised)


def _outages(tx: Transaction) -> Iterator[OpenCondition]:
    by_subject = defaultdict[str, list[_Trouble]](list)
    for job, text in tx.execute("DELETE FROM open_condition RETURNING id, record"):
        subject, since, told_at = text.rsplit(" ", 2)
        row = _Trouble(job, subject, float(since), float(told_at))
        by_subject[job if job.startswith("mail.") else subject].append(row)
    for rows in by_subject.values():
        condition, reporters = _outage(tx, rows)
        assert condition.alert
        raised = None
        if told_at := max(row.told_at for row in rows):
            told = dict.fromkeys(outbox.addresses(tx), told_at)
            raised = Raised(condition.alert.kind.title, "", 1, told)
        yield OpenCondition(condition, min(row.since for row in rows), tuple(reporters), raised)


def _outage(tx: Transaction, rows: Sequence[_Trouble]) -> tuple[Condition, list[str]]:
    """The condition that some jobs have failed under, and its reporters."""
    job, subject, since, _ = rows[0]
    if job.startswith("mail."):
        address = job.removeprefix("mail.")
        by_mail = (each for each in outbox.addresses(tx) if "@" in each and subject == "smtp")
        error = failures.DeliveryFailure(_REASON)
        return failures.undeliverable(address, error, [address, *by_mail]), [job]
    key = subject.removeprefix(_BACKLOG)
    name = SourceName(key.partition("@")[0])
    if subject.startswith(_BACKLOG):
        return backlog.falling_behind(name, key, Outage(_REASON), since), [key]
    if name.section == "clean":
        return cleanings.not_cleaned(name, key, _REASON, Cleaning()), _cleaners(tx, key)
    read = [SourceName(row.job.partition("@")[0]) for row in rows if "." in row.job]
    condition = outages.unreadable(name, key, read, Outage(_REASON), since)
    return condition, [reader_of(row.job) for row in rows]


def _cleaners(tx: Transaction, key: str) -> list[str]:
    """The reporters of a table's failed cleaning. Each host that shares the table is one."""
    if host := key.partition("@")[2]:
        return [f"cleanings@{host}"]
    on_hosts = tx.execute("SELECT job FROM lease WHERE job LIKE ?", "cleanings@%")
    return [job for (job,) in on_hosts] or ["cleanings"]
