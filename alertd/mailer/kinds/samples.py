"""What a mail shows of one event. All of it is masked before it is clipped."""

import re

from alertd.display import clip, one_line
from alertd.mailer.kinds import pickles, titles
from alertd.mailer.kinds.excerpts import fitted, folded
from alertd.mailer.kinds.masking import MASK, is_secret, shown, shown_as
from alertd.mailer.kinds.messages import message_of
from alertd.mailer.kinds.origin import Origin
from alertd.model import LONGEST_REPORT, Event, Key, Sample

_LONGEST_SAMPLE = 4000
_MOST_FIELDS = 40
_TOO_SHORT_FOR_A_CARD = 10**12


def describe(origin: Origin, event: Event) -> tuple[str, Sample]:
    """Its title, and its sample."""
    message = shown(folded(pickles.hide(message_of(event))), origin.redact).strip()
    given = event.traces + event.codes + event.context
    fields = tuple(
        (_name(name), fitted(text, _LONGEST_SAMPLE))
        for name, value in given[:_MOST_FIELDS]
        if (text := shown_as(name, folded(pickles.hide(value)), origin.redact).strip())
    )
    withheld = [*(name for name, _ in given[_MOST_FIELDS:]), *origin.withheld][:_MOST_FIELDS]
    sample = Sample(fitted(message, _LONGEST_SAMPLE), fields, tuple(map(_name, withheld)))
    return title_of(origin, event), sample


def describe_report(origin: Origin, event: Event) -> tuple[str, Sample]:
    text = fitted(shown(pickles.hide(event.message), origin.redact), LONGEST_REPORT)
    first = next((line for line in text.split("\n") if re.search(r"[^\W_]", line)), "")
    return clip(one_line(f"{origin.source.name}: {first}"), 100), Sample(text, event.context)


def title_of(origin: Origin, event: Event) -> str:
    message = pickles.hide(message_of(event)).strip()
    traces = (pickles.hide(text) for name, text in event.traces if text and not is_secret(name))
    # A crash is named by how it ended, and not by a trace somewhere in its last output.
    texts = [message] if origin.is_urgent else [message, *traces]
    text = "\n".join(each for each in texts if each and each != pickles.HIDDEN) or message
    return titles.title_of(shown(folded(text), origin.redact))


def key(origin: Origin, value: object) -> Key:
    if is_secret(origin.key_name) and not origin.is_numbered:
        return MASK
    if type(value) is int and abs(value) < _TOO_SHORT_FOR_A_CARD and not origin.redact:
        return value
    text = value.hex() if isinstance(value, bytes) else str(value)
    masked = brief(origin, text, 64)
    return value if type(value) is int and masked == text else masked


def brief(origin: Origin, text: str, length: int) -> str:
    return clip(one_line(shown(text, origin.redact)), length)


def _name(name: str) -> str:
    return clip(one_line(name), 64)
