"""The conditions of a source that cannot be read.

Sources that cannot reach one database report the same condition, and so get one mail.
"""

from collections.abc import Sequence
from typing import Any

from alertd.conditions import Condition
from alertd.errors import Outage
from alertd.levels import Level
from alertd.mailer import notices
from alertd.mailer.kinds.masking import shown
from alertd.mailer.sources.source import Source
from alertd.model import Audience, SourceName

PATIENCE = 60.0  # seconds; a restart of the database is not worth a mail


def of_source(source: Source[Any], error: Outage, since: float | None = None) -> Condition:
    """The condition that a source, or a part of it, cannot be read."""
    return unreadable(source.job, source.key, source.names, _masked(source, error), since)


def of_database(source: Source[Any], error: Outage, since: float) -> Condition:
    """The condition that a source's database cannot be reached. All who read from it hear that."""
    config, name = source.config, source.names[0]
    database = config.database_of(name)
    read = (
        each for each in config.sources if not config.section_of(each).is_useful_without_recipient
    )
    neighbours = [each for each in read if config.database_of(each) == database]
    subject = f"database.{database}"
    key = config.state.key_of(subject, is_local=config.is_local(name))
    return unreadable(subject, key, neighbours, _masked(source, error), since)


def unreadable(
    subject: str, key: str, sources: Sequence[SourceName], error: Outage, since: float | None
) -> Condition:
    """The condition that something cannot be read. `key` is its name among all hosts."""
    words = notices.Words(
        title=f"Cannot read {key}",
        text=f"alertd cannot read {key}:\n\n{error}\n\nUntil it can, errors there are not mailed. "
        "It keeps trying, will catch up, and will tell you when it does.",
        all_clear=f"Reading {key} again",
    )
    audience = Audience(tuple(sources))
    alert = notices.alert("unreadable", key, words, Level.CRITICAL, audience, PATIENCE)
    return Condition(
        alert.kind.id, subject, error.cause, error.fix, since, hides_errors=True, alert=alert
    )


def _masked(source: Source[Any], error: Outage) -> Outage:
    """The error without secrets, since a server's complaint may quote a row."""
    patterns = (each for name in source.names[:1] for each in source.config.redactions(name))
    return Outage(shown(error.cause, tuple(patterns)), error.fix)
