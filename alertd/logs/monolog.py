"""The context that Monolog writes after a message. It looks like JSON, but spans lines."""

import json
import re
from contextlib import suppress
from itertools import islice

_CONTEXT = re.compile(r' (?:\{"[^"\n]{1,200}":|\[["{\d]|\[\](?= |$))')
_PREFIX = re.compile(r"\A\[[^\]]{10,40}\] [\w.-]{1,60}\.[A-Z]{4,9}: ")  # if a whole line was stored
_MOST_TRIES = 5  # places at which it might begin
_EXCEPTION = re.compile(
    r"\[(?:previous exception\] \[)?object\] \((?P<type>[^\s(]{1,300})\(code: [^)]{0,40}\): "
    r"(?P<message>(?s:.){0,8000}?) at (?P<place>[^\s:]{1,500}:\d+)\)"
)
_UNESCAPED = {"n": "\n", "r": "", "t": "\t"}
_TELLING = ("error", "err", "message", "exception", "reason")


def without_context(text: str) -> str:
    """Its exception comes to read as PHP prints one. The rest may be private, and is left out."""
    for context in islice(_CONTEXT.finditer(text), _MOST_TRIES):
        message, rest = text[: context.start()], text[context.start() + 1 :]
        start = rest.find('"[object] (') if rest[0] == "{" else -1
        if start >= 0 and (exception := _exception(rest[start + 1 :])):
            is_said = _PREFIX.sub("", message) in exception
            return exception if is_said else f"{message}\n{exception}"
        with suppress(ValueError, RecursionError):
            fields, end = json.JSONDecoder(strict=False).raw_decode(rest)
            if rest[end:].lstrip()[:1] in ("", "[", "{"):  # only its `extra` may follow
                told = [fields.get(name) for name in _TELLING] if isinstance(fields, dict) else []
                return (
                    ": ".join(t for t in (message, *told) if t and isinstance(t, str))
                    or "(no message)"
                )
    return text


def _exception(escaped: str) -> str:
    string = re.match(r'[^"\\]*+(?:\\.[^"\\]*+)*+', escaped, re.DOTALL)
    text = (string[0] if string else "").replace("\\\\", "\0")
    text = re.sub(r'\\([nrt"/])', lambda m: _UNESCAPED.get(m[1], m[1]), text).replace("\0", "\\")

    def reworded(found: re.Match[str]) -> str:
        cause = "Caused by: " * bool(found.start())
        return f"{cause}{found['type']}: {found['message']} in {found['place']}"

    text, found = _EXCEPTION.subn(reworded, text)
    return text.replace("\n[stacktrace]", "\nStack trace:").rstrip() if found else ""
