"""Filling in a message that is stored as a template, with its values beside it."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from alertd.display import MASK

# Drupal's @name, %name, :name and !name, and the {name} of PSR-3 and Serilog.
_PLACE = re.compile(r"[@%:!]\w+|\{[@$]?([\w.]+)(?:[:,][^{}]{0,20})?\}")
_SERIALIZED = re.compile(rb's:(\d{1,8}):"|[idb]:([^;]{1,40});|(N);|([aO]):[^{]{1,300}\{|(\})')


def has_places(message: str) -> bool:
    """Whether a message has placeholders, such as {name} or @name."""
    return bool(_PLACE.search(message))


def filled(
    template: str, values: dict[str, Any], room: int, is_secret: Callable[[str], bool]
) -> str:
    """A template with its placeholders replaced by their values, and secret ones masked.

    Replacing stops once the values have used up `room` characters. That keeps a long value in many
    places from making a huge message.
    """

    def fill(place: re.Match[str]) -> str:
        nonlocal room
        name = place[1] or place[0]
        if room < 0 or name not in values or isinstance(values[name], dict | list):
            return place[0]
        value = MASK if is_secret(name) else str(values[name])
        room -= len(value)
        return value

    return _PLACE.sub(fill, template)


def values_in(stored: str | bytes) -> dict[str, Any]:
    """The values for a template, from JSON or from PHP's serialize."""
    raw = stored if isinstance(stored, bytes) else stored.encode(errors="replace")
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
