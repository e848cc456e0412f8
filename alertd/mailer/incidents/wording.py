"""What stands at the head of an incident's mails."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

from alertd.display import clock_time, plural, span
from alertd.incidents import Incident
from alertd.levels import Level
from alertd.mailer import notices
from alertd.model import INCIDENT, KindCount, Nature, SourceName, sequel_id


def head(
    incident: Incident, events: Mapping[SourceName, int], now: float, *, is_first: bool
) -> KindCount:
    """The notice that leads a mail about an incident. `events` has the sources that one hears."""
    title, since = incident.title(events), _clock(incident.began)
    lines = []
    if witness := incident.cause.witness:
        lines.append(f"{witness.unit} {witness.how} at {_clock(witness.time)}.")
    counts = ", ".join(f"{source} {count:,}" for source, count in events.items())
    total = plural(sum(events.values()), "event")
    if incident.ended:
        length = span(max(incident.ended - incident.began, 1))
        lines.insert(0, f"It lasted {length} from {since}, with {total}: {counts}.")
        title = f"Cleared after {length}: {title}"
    elif is_first:
        lines.append(
            f"It began at {since}. What else it causes follows in this thread, as does its end."
        )
    else:
        lines.insert(0, f"It has lasted {span(now - incident.began)}, with {total}: {counts}.")
        title = f"Still: {title}"
    level = Level.INFO if incident.ended else Level.CRITICAL
    notice = notices.notice("", INCIDENT, title, " ".join(lines), now, level)
    id_ = sequel_id(incident.id, Nature.CLEARED) if incident.ended else incident.id
    return replace(notice, id=id_, first_time=None, last_time=None)


def _clock(time: float) -> str:
    return clock_time(datetime.fromtimestamp(time, UTC))
