"""What a mail shows of one event. All of it is masked before it is clipped."""

from alertd.mailer.kinds import pickles
from alertd.mailer.kinds.masking import MASK, is_secret, shown, shown_as
from alertd.mailer.kinds.messages import message_of
from alertd.mailer.kinds.origin import Origin
from alertd.model import Event, Key, Sample
from alertd.text import clip, clip_middle, one_line

_LONGEST_TITLE = 200
_LONGEST_SAMPLE = 4000
_MOST_FIELDS = 40


def describe(origin: Origin, event: Event) -> tuple[str, Sample]:
    """Its title, and its sample."""
    message = _message(origin, event)
    given = event.traces + event.codes + event.context
    fields = tuple(
        (_name(name), clip_middle(text, _LONGEST_SAMPLE))
        for name, value in given[:_MOST_FIELDS]
        if (text := shown_as(name, pickles.hide(value), origin.redact).strip())
    )
    withheld = [*(name for name, _ in given[_MOST_FIELDS:]), *origin.withheld][:_MOST_FIELDS]
    trace = "".join(text for _, text in fields[: bool(event.traces)])
    return (
        _title(trace if trace and message in ("", pickles.HIDDEN) else message),
        Sample(clip_middle(message, _LONGEST_SAMPLE), fields, tuple(map(_name, withheld))),
    )


def title_of(origin: Origin, event: Event) -> str:
    message = _message(origin, event)
    return describe(origin, event)[0] if message == pickles.HIDDEN else _title(message)


def key(origin: Origin, value: object) -> Key:
    if is_secret(origin.key_name) and not origin.is_numbered:
        return MASK
    text = value.hex() if isinstance(value, bytes) else str(value)
    masked = brief(origin, text, 64)
    return value if type(value) is int and masked == text else masked


def brief(origin: Origin, text: str, length: int) -> str:
    return clip(one_line(shown(text, origin.redact)), length)


def _message(origin: Origin, event: Event) -> str:
    return shown(pickles.hide(message_of(event)), origin.redact).strip()


def _title(message: str) -> str:
    lines = [line for line in message.splitlines() if line.strip()]
    if lines and lines[0].startswith("Traceback (most recent call last)"):
        last_frame = max(index for index, line in enumerate(lines) if line[0] == " " or not index)
        lines = lines[last_frame + 1 :] or lines
    return clip(one_line(lines[0]), _LONGEST_TITLE) if lines else "(no message)"


def _name(name: str) -> str:
    return clip(one_line(name), 64)
