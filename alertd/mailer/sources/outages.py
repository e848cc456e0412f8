"""When to mail that a source cannot be read, and that it can again.

Sources that fail for one reason share a subject, such as their database, and get one notice.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from alertd.config import schema
from alertd.errors import Outage
from alertd.mailer import notices
from alertd.mailer.delivery import routing
from alertd.mailer.delivery.routing import Route
from alertd.model import KindCount
from alertd.state import sources
from alertd.state.sources import KnownOutage
from alertd.state.store import Transaction

PATIENCE = 60.0  # seconds; a restart of the database is not worth a mail
_REMINDER = 86400.0  # silence means health, so an outage that lasts is mailed again


class OutageSubject(NamedTuple):
    """What fails, who is told, and in which words."""

    name: str
    audience: Sequence[Route]
    failure_notice: Callable[[str, Outage, float, float], KindCount] = notices.unreadable
    recovery_notice: Callable[[str, float, float], KindCount] = notices.readable


class Failure(NamedTuple):
    error: Outage
    since: float
    is_final: bool = False  # no retry is about to mend it, so it is mailed at once


def failed(tx: Transaction, job: str, subject: OutageSubject, failure: Failure, now: float) -> None:
    known = sources.outages(tx)
    old = known.get(job)
    since = min(old.since, failure.since) if old else failure.since
    told_at = max(_told(known, subject.name), default=None)
    lasts = failure.is_final or now - since >= PATIENCE
    if lasts and (told_at is None or now - told_at >= _REMINDER):
        notice = subject.failure_notice(subject.name, failure.error, now - since, now)
        routing.tell(tx, subject.audience, notice, now)
        told_at = now
    elif old and old.told_at is not None and told_at is None:
        return  # another subject was mailed, and its recovery is owed
    if (outage := KnownOutage(job, subject.name, since, told_at)) != old:
        sources.keep_outage(tx, outage)


def recovered(tx: Transaction, job: str, subjects: Sequence[OutageSubject], now: float) -> None:
    """`subjects` are those that the job may have failed under. The last to recover tells of it."""
    known = sources.outages(tx)
    if (old := known.pop(job, None)) is None:
        return
    sources.forget_outage(tx, job)
    if old.told_at is not None and not _told(known, old.subject):
        subject = next((each for each in subjects if each.name == old.subject), subjects[0])
        notice = subject.recovery_notice(old.subject, now - old.since, now)
        routing.tell(tx, subject.audience, notice, now)


def forget_others(tx: Transaction, jobs: Collection[str], state: schema.State) -> None:
    """Those of jobs that have left the config. What is local to another host stays."""
    for job in sources.outages(tx).keys() - set(jobs):
        name, _, host = job.rpartition("@")
        if not name or host == state.host_name or job.startswith("mail."):
            sources.forget_outage(tx, job)


def _told(known: Mapping[str, KnownOutage], subject: str) -> list[float]:
    return [o.told_at for o in known.values() if o.subject == subject and o.told_at is not None]
