"""Which incident a sign belongs to, and when signs are enough to declare one. All of it is pure."""

from collections.abc import Sequence
from dataclasses import replace

from alertd.incidents import Cause, Incident, Signs
from alertd.mailer.incidents.signs import Sign
from alertd.model import Nature
from alertd.text.services import Service

TOGETHER = 60.0  # seconds within which signs that name no service have begun together
# Seconds without a sign, after which a condition that has not cleared has a cause of its own.
LINGERING = 900.0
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
    if is_chronic(sign) and not (incident.is_declared and incident.cause.is_known):
        return False
    began = (sign.condition.since or now - sign.condition.grace) if sign.condition else now
    if abs(began - incident.began) < TOGETHER or now - incident.noticed < TOGETHER:
        return True
    is_recent = now - incident.noticed < 3600 or incident.cause.witness is not None
    return incident.is_declared and not sign.condition and is_recent


def is_chronic(sign: Sign) -> bool:
    """Whether a sign is a page that has been failing anyway, and so begins no incident."""
    return sign.was_known and not any(sign.service)


def begun_by(sign: Sign, id_: str, now: float) -> Incident:
    """A suspected incident, which a sign has yet to join."""
    lead = sign.kind.title if sign.condition else "Requests fail"
    return Incident(id_, began=sign.time, noticed=now, cause=Cause(lead, sign.kind.source))


def joined(incident: Incident, sign: Sign) -> Incident:
    """An incident with one more sign, and with news for those addresses to which that is any."""
    known, found = incident.cause.service, sign.service
    cause = replace(
        incident.cause,
        service=Service(known.product or found.product, known.address or found.address),
        witness=incident.cause.witness or sign.witness,
    )
    is_news = _is_news(incident, sign)
    hearing = [address for address in sign.addresses if is_news or address not in incident.told]
    return with_news(replace(incident, signs=_with(incident, sign), cause=cause), hearing)


def _is_news(incident: Incident, sign: Sign) -> bool:
    """Whether a sign is a raised condition, another kind, a surge, or the outage's return."""
    signs = incident.signs
    is_back = any(sign.service) and sign.time - (signs.last_error or 0) > LINGERING
    is_other = sign.kind.family not in signs.families
    return bool(sign.condition) or is_other or sign.kind.is_surge or is_back


def _with(incident: Incident, sign: Sign) -> Signs:
    """An incident's signs, with one more."""
    old, kind, condition = incident.signs, sign.kind, sign.condition
    signs = replace(
        old,
        events=old.events | {kind.source: old.events.get(kind.source, 0) + kind.events},
        families=tuple(dict.fromkeys([*old.families, kind.family]))[:_MOST_FAMILIES],
    )
    if condition:
        is_tracking = sign.witness or (any(sign.service) and kind.nature is Nature.NOTICE)
        return replace(
            signs,
            conditions=old.conditions | {condition.id: condition.subject},
            tracking=tuple({*old.tracking, condition.id}) if is_tracking else old.tracking,
            last_failure=max(old.last_failure, sign.time),
        )
    if not _prolongs(incident, sign):
        return signs
    return replace(signs, last_error=max(old.last_error or 0, sign.time), last_family=kind.family)


def _prolongs(incident: Incident, sign: Sign) -> bool:
    """Whether an error shows that an incident goes on.

    A 5xx that names no cause may be of a page that always fails. So it does only while the cause
    is known to last, or if none is known and other pages fail too.
    """
    signs = incident.signs
    if any(sign.service) or signs.last_error is None or signs.is_held:
        return True
    return not incident.cause.is_known and sign.kind.family != signs.last_family


def with_news(incident: Incident, addresses: Sequence[str]) -> Incident:
    """The incident, with something for some addresses to hear."""
    return replace(incident, news=incident.news.union(addresses))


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
