"""Which errors and conditions may be signs of an outage, and of which."""

from functools import lru_cache
from typing import NamedTuple

from alertd.conditions import Condition
from alertd.incidents import Witness
from alertd.mailer.kinds.sightings import Noted
from alertd.model import KindCount, Nature, Sample
from alertd.text import services
from alertd.text.formats.requests import is_failed_request
from alertd.text.services import Service
from alertd.text.traces.exceptions import type_in

_CHRONIC = 3600.0  # seconds


class Sign(NamedTuple):
    """A count or a raised condition that may come from an outage."""

    kind: KindCount
    time: float  # when it last happened
    addresses: tuple[str, ...]  # that hear of it
    service: Service = Service()  # that it has failed to reach, if it says which
    condition: Condition | None = None
    was_known: bool = False  # it has also happened in the hour before
    witness: Witness | None = None  # if it is the death of that service's unit


def of_error(noted: Noted, addresses: tuple[str, ...]) -> Sign | None:
    """The sign that a count is, if it is a failure to reach something or a 5xx answer."""
    kind = noted.kind
    if kind.nature is not Nature.ERROR or not kind.sample:
        return None
    service = _unreached(kind.sample)
    if service is None and not is_failed_request(kind.sample.message):
        return None
    was_known = noted.time - noted.time_before < _CHRONIC
    return Sign(kind, noted.time, addresses, service or Service(), was_known=was_known)


def of_condition(
    kind: KindCount, condition: Condition, time: float, addresses: tuple[str, ...]
) -> Sign | None:
    """The sign that a raised condition is, unless it has died of an exception of its own."""
    sign, sample = Sign(kind, time, addresses, condition=condition), kind.sample or Sample("")
    if product := services.product_of(condition.subject):
        how = condition.reason.partition(": ")[0]
        return sign._replace(
            service=Service(product), witness=Witness(condition.subject, how, time)
        )
    if (service := _unreached(sample)) is not None:
        return sign._replace(service=service)
    return None if type_in(dict(sample.fields).get("Last output", "")) else sign


def names_service(kind: KindCount) -> bool:
    """Whether a count's sample says which service could not be reached."""
    return bool(kind.sample and any(_unreached(kind.sample) or ()))


@lru_cache(maxsize=256)  # a storm has the same sample in batch after batch
def _unreached(sample: Sample) -> Service | None:
    """The service that a sample says could not be reached, in its message or in a field."""
    texts = (sample.message, *(value for _, value in sample.fields))
    upstream = dict(sample.fields).get("upstream", "")
    said = (services.unreached_in(text, upstream) for text in texts)
    found = [service for service in said if service is not None]
    return max(found, key=lambda service: sum(map(bool, service)), default=None)
