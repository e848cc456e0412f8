"""Monolog's lines, as Laravel and Symfony write them. Their context is JSON that spans lines."""

import json
import re
from itertools import islice

from alertd.levels import Level
from alertd.text.formats.format import ISO_TIME, Format, Sample, Wording

_CONTEXT = re.compile(r' (?:\{"[^"\n]{1,200}":|\[(?:["{\d]|null|true|false)|\[\](?= |$))')
_MOST_TRIES = 5  # places at which the context might begin
# An exception in the context: "[object] (App\Declined(code: 0): No card at /srv/a.php:6)"
_EXCEPTION = re.compile(
    r"\[(?:previous exception\] \[)?object\] \((?P<type>[^\s(]{1,300})\(code: [^)]{0,40}\): "
    r"(?P<message>(?s:.){0,8000}?) at (?P<place>(?:(?! at ).){1,500}?:\d+)\)"
)
# An exception as far as its line number, within one field of the context.
_HEADING = re.compile(r'(?:(?!","|"\}).)*?:\d+\)(?=["\n]|\\n)', re.DOTALL)
# What getTraceAsString() returns, under any name: "#0 /srv/a.php(6): Cart->total()"
_TRACE = re.compile(r"#0 (?:[^\n(]{1,500}+\(\d+\): |\[internal function\]: |\{main\})")
_DECODER = json.JSONDecoder(strict=False)
_ESCAPED = re.compile(r"\\([nrt/])")
_UNESCAPED = {"n": "\n", "r": "", "t": "\t", "/": "/"}
_ERROR_KEYS = ("error", "err", "message", "exception", "reason")


def without_context(text: str) -> str:
    """A Monolog message with its JSON context removed, but for the error in that context.

    An exception there is reworded as PHP prints one.
    """
    broken = None  # the first context that does not parse
    for context in islice(_CONTEXT.finditer(text), _MOST_TRIES):
        message, rest = text[: context.start()], text[context.start() + 1 :]
        start = rest.find('"[object] (') if rest[0] == "{" else -1
        if start >= 0 and (exception := _exception(rest[start + 1 :])):
            said = exception.partition(": ")[2].partition(" in /")[0]
            is_repeated = message.strip() in exception or (len(said) > 3 and said in message)
            return exception if is_repeated else f"{message}\n{exception}"
        try:
            fields, end = _DECODER.raw_decode(rest)
        except (ValueError, RecursionError):
            broken = broken or (context if rest[0] == "{" else None)
            continue
        if rest[end:].lstrip()[:1] in ("", "[", "{"):  # only its `extra` may follow
            return _with_error(message, fields if isinstance(fields, dict) else {})
    return _with_error(text[: broken.start()], {}) if broken else text


def _with_error(message: str, context: dict[str, object]) -> str:
    """A message, followed by the errors in its context that it does not already contain.

    A trace in the context follows too, since it tells one bug from another.
    """
    said = [message.strip()]
    for name in _ERROR_KEYS:
        if isinstance(value := context.get(name), str) and value not in message:
            said.append(value)
    text = ": ".join(filter(None, said)) or "(no message)"
    for value in context.values():
        if isinstance(value, str) and _TRACE.match(value) and value not in text:
            return f"{text}\nStack trace:\n{value.rstrip()}"
    return text


def _reword(message: str, level: Level | None) -> Wording:
    """A Monolog entry's message without its context."""
    return Wording(without_context(f" {message}"), level)  # the message itself may be empty


def _exception(escaped: str) -> str:
    """An exception as PHP prints one, from the JSON string that `escaped` begins within.

    Its frames tell one bug from another, so they are kept even if its heading cannot be read.
    """
    text = escaped.replace("\\\\", "\0").replace('\\"', "\1")
    heading = _HEADING.match(text)  # in which even an unescaped quote is part of the message
    start = heading.end() if heading else 0
    text = text[:start] + text[start:].partition('"')[0]
    text = _ESCAPED.sub(lambda found: _UNESCAPED[found[1]], text)
    text = text.replace("\0", "\\").replace("\1", '"')

    def reworded(found: re.Match[str]) -> str:
        cause = "Caused by: " if found.start() else ""
        return f"{cause}{found['type']}: {found['message']} in {found['place']}"

    text, found = _EXCEPTION.subn(reworded, text)
    if not found and "\n[stacktrace]" not in text:
        return ""
    return text.replace("\n[stacktrace]", "\nStack trace:").rstrip()


FORMATS = (
    Format(
        name="monolog",
        samples=(
            Sample(
                '[2026-03-09 07:30:05] production.ERROR: No pay {"to":"ann","error":"timeout"} []',
                "error",
                "No pay: timeout",
            ),
            Sample(
                '[2026-03-09 07:30:05] production.ERROR: No pay {"to":"ann","trace":'
                '"#0 /srv/a.php(6): App\\\\Cart->pay()\n#1 {main}"} ',
                "error",
                "No pay\nStack trace:\n#0 /srv/a.php(6): App\\Cart->pay()\n#1 {main}",
            ),
            Sample(
                '[2026-03-09T07:30:05.123456+00:00] request.CRITICAL: No card {"exception":'
                '"[object] (App\\\\Declined(code: 0): No card at /srv/a.php:6)\n[stacktrace]\n'
                '#0 {main}\n"} ',
                "critical",
                "App\\Declined: No card in /srv/a.php:6\nStack trace:\n#0 {main}",
            ),
        ),
        prefix=rf"""\[(?P<time>{ISO_TIME})\]
            \ (?P<writer>[\w.\\/-]{{0,60}})\.(?P<level>[A-Z]{{4,9}}):\ ?""",
        has_long_messages=True,
        has_own_traces=True,
        reword=_reword,
    ),
)
