"""Which incident a sign belongs to, and when signs are enough to declare one. All of it is pure."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from alertd.incidents import Cause, Incident
from alertd.mailer.incidents.signs import Sign
from alertd.text.services import Service

TOGETHER = 60.0  # seconds within which signs that name no service have begun together
_ENOUGH = 3  # failures to reach a service, or pages that fail
_MOST_FAMILIES = 2_000

_CALM = 120.0  # seconds
# An outage that keeps coming back has to stay away longer each time, or each would be two mails.
RELAPSE = 6 * 3600.0
_CALM_GROWTH = 4


def incident_for(sign: Sign, incidents: Sequence[Incident], now: float) -> Incident | None:
    """The open incident that a sign belongs to, or None if it begins one."""
    if any(sign.service):
        same = (each for each in incidents if each.cause.service.is_same(sign.service))
        unexplained = (
            each
            for each in incidents
            if not any(each.cause.service) and now - each.noticed < TOGETHER
        )
        return next(same, None) or next(unexplained, None)
    known = (each for each in incidents if sign.kind.family in each.signs.families)
    fitting = [each for each in incidents if _explains(each, sign, now)]
    return next(known, None) or max(fitting, key=lambda each: each.cause.is_known, default=None)


def _explains(incident: Incident, sign: Sign, now: float) -> bool:
    """Whether an incident may be the cause of a sign that names no service.

    Pages go on failing for as long as it lasts. A condition has to have begun with it.
    """
    began = (sign.condition.since or now - sign.condition.grace) if sign.condition else now
    if abs(began - incident.began) < TOGETHER or now - incident.noticed < TOGETHER:
        return True
    is_recent = now - incident.noticed < 3600 or incident.cause.witness is not None
    return incident.is_declared and not sign.condition and is_recent


def begun_by(sign: Sign, id_: str, now: float) -> Incident:
    """A suspected incident, which a sign has yet to join."""
    lead = sign.kind.title if sign.condition else "Requests fail"
    return Incident(id_, began=sign.time, noticed=now, cause=Cause(lead))


def joined(incident: Incident, sign: Sign, now: float) -> Incident:
    """An incident with one more sign. A kind that it did not have is news to those who hear it."""
    old, kind = incident.signs, sign.kind
    is_news = kind.family not in old.families
    signs = replace(
        old,
        events=dict(Counter(old.events) + Counter({kind.source: kind.events})),
        families=(*old.families, kind.family)[:_MOST_FAMILIES] if is_news else old.families,
    )
    if _prolongs(incident, sign):
        signs = replace(signs, last_error=max(old.last_error or 0, sign.time))
    if sign.condition:
        signs = replace(
            signs, conditions=old.conditions | {sign.condition.id: sign.condition.subject}
        )
    known = incident.cause.service
    cause = replace(
        incident.cause,
        service=Service(
            known.product or sign.service.product, known.address or sign.service.address
        ),
        witness=incident.cause.witness or sign.witness,
    )
    incident = replace(incident, signs=signs, cause=cause)
    return with_news(incident, sign.addresses, now) if is_news else incident


def _prolongs(incident: Incident, sign: Sign) -> bool:
    """Whether a sign is an error which shows that an incident goes on.

    Once the cause is known, a 5xx that names none does not: some page may always have failed.
    """
    if sign.condition:
        return False
    is_first = incident.signs.last_error is None
    return any(sign.service) or is_first or incident.signs.is_held or not incident.cause.is_known


def with_news(incident: Incident, addresses: Sequence[str], now: float) -> Incident:
    """The incident, with something for some addresses to hear."""
    return replace(incident, news=dict.fromkeys(addresses, now) | incident.news)


def is_outage(incident: Incident) -> bool:
    """Whether an incident has signs enough. One condition or a stray timeout is not one."""
    signs, cause = incident.signs, incident.cause
    subjects = set(signs.conditions.values())
    if signs.last_error is None:
        return len(subjects) > 1
    if subjects or cause.witness:
        return True
    if cause.is_known:
        return len(signs.families) > 1 or sum(signs.events.values()) >= _ENOUGH
    return len(signs.families) >= _ENOUGH


def declared(incident: Incident, past: Sequence[Incident]) -> Incident:
    """An incident as an outage. `past` has those that have ended within `RELAPSE`."""
    service = incident.cause.service
    relapses = sum(
        each.cause.service.is_same(service) if any(service) else not any(each.cause.service)
        for each in past
        if each.ended
    )
    return replace(incident, calm=min(_CALM * _CALM_GROWTH ** max(relapses - 1, 0), RELAPSE))
