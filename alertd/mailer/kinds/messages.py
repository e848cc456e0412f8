"""The words of a message that is stored as JSON, as a list, or as a template."""

import json
import re
from contextlib import suppress
from typing import Any

from alertd.display import CUT, to_text
from alertd.logs import monolog
from alertd.mailer.kinds import pickles
from alertd.mailer.kinds.masking import MASK, is_secret
from alertd.model import Event

# Keys of a JSON object, in lower case and in order of preference. The rest may be private.
_MESSAGES = (
    "message",
    "msg",
    "@m",
    "renderedmessage",
    "error",
    "err",
    "event",
    "@mt",
    "title",
    "text",
)
_TRACES = (
    "exc_info",
    "stack",
    "stacktrace",
    "stack_trace",
    "traceback",
    "trace",
    "backtrace",
    "@x",
)
_NESTED = ("exception", "error", "err")
_TELLING = {*_MESSAGES, *_TRACES, *_NESTED}
_TYPES = ("class", "type", "name")
_DETAILS = ("code", "status", "status_code", "statuscode", "detail")
_DEEPEST = 40  # levels of JSON; what lies below them is left out
_STRING = r"""": ?"((?:[^"\\]|\\["\\/bfnrt]|\\u\w{4})*)"""
_CUT_CELERY = re.compile(
    r"""\{"exc_type": ?"([\w.]+)", ?"exc_message": ?\[?(?:"((?:[^"\\\n]|\\[^u\n]|\\u\w{4})*))?"""
)
# Drupal's @name, %name, :name and !name, and the {name} of PSR-3 and Serilog.
_PLACE = re.compile(r"[@%:!]\w+|\{[@$]?([\w.]+)(?:[:,][^{}]{0,20})?\}")
_SERIALIZED = re.compile(rb's:(\d{1,8}):"|[idb]:([^;]{1,40});|(N);|([aO]):[^{]{1,300}\{|(\})')


def message_of(event: Event) -> str:
    message = event.message
    if pickles.is_pickle(message):
        return pickles.HIDDEN
    if not event.variables and type(message) is str and message[:1] not in '{["':
        return _with_exception(message)
    try:
        return extract_message(message, event.variables)
    except Exception:  # no event may stop the others, so this one is shown as it is stored
        return to_text(message)


def whole_text(event: Event) -> str:
    """Its message, and then its traces."""
    traces = (pickles.hide(trace) for _, trace in event.traces if trace)
    return "\n".join([message_of(event), *traces])


def _with_exception(text: str) -> str:
    """For a line of Monolog's that has been stored as it is."""
    return monolog.without_context(text) if '"[object] (' in text else text


def extract_message(message: Any, variables: Any) -> str:
    text = to_text(message)
    if text[:1] in ("{", "[", '"'):
        text = _with_exception(_from_json(text))
    if not isinstance(variables, str | bytes):
        return text
    if _PLACE.search(text) or '"exception"' in to_text(variables):
        values = _variables(variables)
        text = _filled(text, values, room=len(text) + 2 * len(variables))
        if (exception := _words(values.get("exception"))) and exception not in text:  # Monolog's
            text += f"\n{exception}"
    return text


def _from_json(text: str) -> str:
    try:
        return _words(json.loads(text)) or text
    except (ValueError, RecursionError):
        return _from_cut_json(text) if CUT in text else text


def _from_cut_json(text: str) -> str:
    """Its middle was left out, so it does not parse. Only keys that can mean nothing else count."""
    if celery := _CUT_CELERY.match(text):
        with suppress(ValueError):
            return ": ".join(json.loads(f'"{part}"') for part in celery.groups() if part)
    for name in ("message", "msg", "error"):
        if found := re.findall(f'(?i)"{name}{_STRING}', text):
            found = found[-1:] if text[0] == "[" else found[:2]  # an exception has one of its own
            with suppress(ValueError):
                return "\n".join(json.loads(f'"{each}"', strict=False) for each in found)
    return text


def _words(value: Any, depth: int = 0) -> str:
    if not isinstance(value, list | dict) or depth > _DEEPEST:
        return value if isinstance(value, str) else ""
    if isinstance(value, list):
        if all(isinstance(item, str) for item in value):
            return "\n".join(value)
        return _words(value[-1], depth + 1)  # of a job's attempts, the last
    fields = {name.lower(): each for name, each in value.items()}
    if isinstance(fields.get("exc_type"), str) and "exc_message" in fields:
        return _celery_exception(fields["exc_type"], fields["exc_message"], depth)
    if fields.keys() == {"value"}:  # pg-boss wraps whatever is not an Error
        return _words(fields["value"], depth + 1)
    if isinstance(context := fields.get("context"), dict) and "exception" in context:  # Monolog's
        message, exception = _words(fields.get("message")), _words(context["exception"], depth + 1)
        return exception if message in exception else f"{message}\n{exception}".strip()
    if isinstance(fields.get("class"), str) and isinstance(fields.get("file"), str):
        return _php_exception(fields, depth)
    said = {name: _words(fields[name], depth + 1) for name in _TELLING & fields.keys()}
    main = next((name for name in _MESSAGES if said.get(name)), "")
    parts = [said.pop(main, "")]
    type_ = next((fields[name] for name in _TYPES if isinstance(fields.get(name), str)), "")
    if re.search("(Error|Exception)$", type_) and type_ not in parts[0]:
        parts[0] = f"{type_}: {parts[0]}".rstrip(": ")
    details = [f"{n}: {fields[n]}" for n in _DETAILS if isinstance(fields.get(n), str | int)]
    if parts[0] and details:
        parts[0] += (
            f" ({', '.join(details)})" if "\n" not in parts[0] else f"\n{', '.join(details)}"
        )
    for name in (*_NESTED, *_TRACES):
        if (more := said.get(name)) and more not in parts:
            parts.append(more)
    if parts[1:] and parts[1] in map(said.get, _NESTED) and "\n" not in parts[0] + parts[1]:
        parts[:2] = [": ".join(filter(None, parts[:2]))]  # so that a title has the cause too
    return "\n".join(filter(None, parts))


def _php_exception(fields: dict[str, Any], depth: int) -> str:
    """From Monolog's JSON, as PHP would print it."""
    trace = fields.get("trace")
    places = (
        [each.rpartition(":") for each in trace if isinstance(each, str)]
        if isinstance(trace, list)
        else []
    )
    frames = [f"#{number} {file}({line})" for number, (file, _, line) in enumerate(places)]
    first = f"{fields['class']}: {_words(fields.get('message'), depth + 1)} in {fields['file']}"
    lines = [first, "Stack trace:", *frames, f"#{len(frames)} {{main}}"]
    cause = _words(fields.get("previous"), depth + 1)
    return "\n".join([*lines, f"Caused by: {cause}"] if cause else lines)


def _celery_exception(type_: str, arguments: Any, depth: int) -> str:
    texts = (
        str(each) if isinstance(each, int | float) else _words(each, depth + 1)
        for each in (arguments if isinstance(arguments, list) else [arguments])
    )
    return ": ".join(filter(None, [type_, ", ".join(filter(None, texts))]))


def _filled(template: str, values: dict[str, Any], room: int) -> str:
    """`room` is in characters. It keeps a long value in many places from making a huge message."""

    def fill(place: re.Match[str]) -> str:
        nonlocal room
        name = place[1] or place[0]
        if room < 0 or name not in values or isinstance(values[name], dict | list):
            return place[0]
        value = MASK if is_secret(name) else str(values[name])
        room -= len(value)
        return value

    return _PLACE.sub(fill, template)


def _variables(stored: Any) -> dict[str, Any]:
    raw = stored if isinstance(stored, bytes) else to_text(stored).encode(errors="replace")
    if raw.startswith(b"a:"):
        return _unserialize(raw)
    with suppress(ValueError, RecursionError):
        if isinstance(values := json.loads(raw), dict):
            nested = values.get("Properties")  # Serilog's
            return nested if isinstance(nested, dict) else values
    return {}


def _unserialize(raw: bytes) -> dict[str, Any]:
    """The plain values at the top of an array from PHP's serialize, as far as it goes."""
    items: list[Any] = []
    depth = offset = 0
    while token := _SERIALIZED.match(raw, offset):
        length, scalar, _, opening, closing = token.groups()
        offset = token.end()
        value: Any = (scalar or b"").decode(errors="replace")
        if length:
            value = raw[offset : offset + int(length)].decode(errors="replace")
            offset += int(length) + 2
        if depth == 1 and not closing:
            items.append([] if opening else value)
        depth += bool(opening) - bool(closing)
    return {
        name: each
        for name, each in zip(items[::2], items[1::2], strict=False)
        if isinstance(name, str)
    }
