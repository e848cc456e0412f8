"""What a mail shows of one event. All of it is masked before it is clipped."""

import re

from alertd.display import clip, one_line
from alertd.mailer.kinds import pickles, titles
from alertd.mailer.kinds.excerpts import excerpt, fitted, folded
from alertd.mailer.kinds.masking import MASK, is_secret, shown, shown_as
from alertd.mailer.kinds.messages import message_of
from alertd.mailer.kinds.origin import Form, Origin
from alertd.model import LONGEST_REPORT, Event, Key, Sample
from alertd.text.parts import Parts, parts_of_masked

_LONGEST_SAMPLE = 4000
_MOST_FIELDS = 40
_TOO_SHORT_FOR_A_CARD = 10**12


def describe(origin: Origin, event: Event) -> tuple[str, Sample]:
    """An event's title and its sample, both masked."""
    message, whole = _texts(origin, event)
    parts = _masked(origin, message)
    given = event.traces + event.codes + event.context
    fields = tuple(
        (_name(name), fitted(text, _LONGEST_SAMPLE))
        for name, value in given[:_MOST_FIELDS]
        if (text := shown_as(name, folded(pickles.hide(value)), origin.redact).strip())
    )
    withheld = [*(name for name, _ in given[_MOST_FIELDS:]), *origin.rows.withheld][:_MOST_FIELDS]
    sample = Sample(excerpt(parts, _LONGEST_SAMPLE), fields, tuple(map(_name, withheld)))
    return titles.title_of(parts if whole == message else _masked(origin, whole)), sample


def describe_report(origin: Origin, event: Event) -> tuple[str, Sample]:
    """The title and the sample for the output of a scheduled run, both masked."""
    text = fitted(shown(pickles.hide(event.message), origin.redact), LONGEST_REPORT)
    first = next((line for line in text.split("\n") if re.search(r"[^\W_]", line)), "")
    return clip(one_line(f"{origin.source.name}: {first}"), 100), Sample(text, event.context)


def title_of(origin: Origin, event: Event) -> str:
    _, whole = _texts(origin, event)
    return titles.title_of(_masked(origin, whole))


def _texts(origin: Origin, event: Event) -> tuple[str, str]:
    """The event's message, and that together with the traces that its title may come from."""
    message = pickles.hide(message_of(event)).strip()
    if origin.form is Form.CRASH:  # which is named by how it ended, and not by its last output
        return message, message
    traces = [pickles.hide(text) for name, text in event.traces if text and not is_secret(name)]
    is_repeated = any(trace.lstrip().startswith(message) for trace in traces)
    texts = traces if is_repeated else [message, *traces]
    whole = "\n".join(each for each in texts if each and each != pickles.HIDDEN)
    return message, whole or message


def _masked(origin: Origin, text: str) -> Parts:
    """Masks a text as a whole, and then takes it apart. A part alone may not show its secret."""
    return parts_of_masked(shown(folded(text), origin.redact).strip())


def key(origin: Origin, value: object) -> Key:
    """A row's key as a mail may show it: masked if it is a secret, and cut if it is long."""
    if is_secret(origin.rows.key_name) and not origin.rows.is_numbered:
        return MASK
    if type(value) is int and abs(value) < _TOO_SHORT_FOR_A_CARD and not origin.redact:
        return value
    text = value.hex() if isinstance(value, bytes) else str(value)
    masked = brief(origin, text, 64)
    return value if type(value) is int and masked == text else masked


def brief(origin: Origin, text: str, length: int) -> str:
    """A text masked, on one line, and cut to `length` characters."""
    return clip(one_line(shown(text, origin.redact)), length)


def _name(name: str) -> str:
    return clip(one_line(name), 64)
