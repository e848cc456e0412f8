"""When to mail that a source cannot be read, and that it can again.

Sources that fail for one reason share a subject, such as their database, and get one notice.
"""

from collections.abc import Sequence

from alertd.errors import Outage
from alertd.mailer import notices, routing
from alertd.mailer.routing import Route
from alertd.state import sources
from alertd.state.sources import Trouble
from alertd.state.store import Transaction

PATIENCE = 60.0  # seconds; a restart of the database is not worth a mail
_REMINDER = 86400.0  # silence means health, so an outage that lasts is mailed again


def failed(
    tx: Transaction,
    source: str,
    subject: str,
    audience: Sequence[Route],
    error: Outage,
    began: float,
    now: float,
    *,
    at_once: bool = False,
) -> None:
    known = sources.troubles(tx)
    old = known.get(source)
    since = min(old.since, began) if old else began
    told = [t.told_at for t in known.values() if t.subject == subject and t.told_at is not None]
    told_at = max(told, default=None)
    lasts = at_once or now - since >= PATIENCE
    if lasts and (told_at is None or now - told_at >= _REMINDER):
        routing.tell(tx, audience, notices.unreadable(subject, error, now - since, now), now)
        told_at = now
    elif old and old.told_at is not None and told_at is None:
        return  # another subject was mailed, and its recovery is owed
    if (trouble := Trouble(source, subject, since, told_at)) != old:
        sources.keep_trouble(tx, trouble)


def recovered(tx: Transaction, source: str, audiences: dict[str, list[Route]], now: float) -> None:
    """`audiences` has those who were told, by subject. The last source to recover tells them."""
    known = sources.troubles(tx)
    if (old := known.pop(source, None)) is None:
        return
    sources.forget_trouble(tx, source)
    others = [t for t in known.values() if t.subject == old.subject and t.told_at is not None]
    if old.told_at is not None and not others:
        audience = audiences.get(old.subject, audiences[source])
        routing.tell(tx, audience, notices.readable(old.subject, now - old.since, now), now)
