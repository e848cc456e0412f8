"""A recipient's own subject and template, in a sandboxed Jinja2."""

import socket
from dataclasses import dataclass
from pathlib import Path

from alertd import access
from alertd.errors import AlertdError
from alertd.mailer import wording
from alertd.state.records import Letter
from alertd.text import clock_time, one_line, printable

_LONGEST = 100_000


@dataclass(frozen=True)
class Rendered:
    subject: str | None
    body: str | None
    is_html: bool


def render(subject: str | None, template: Path | None, letter: Letter) -> Rendered:
    context, is_html = _context(letter), bool(template and template.suffix in (".html", ".htm"))
    body = None
    if template:
        try:
            source = template.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
            raise AlertdError(
                f"cannot read {template}: {reason}", access.advice(template)
            ) from None
        body = _run(source, context, str(template), escape=is_html)
    return Rendered(subject and one_line(_run(subject, context, "the subject")), body, is_html)


def _run(source: str, context: dict[str, object], name: str, *, escape: bool = False) -> str:
    from jinja2 import StrictUndefined, TemplateSyntaxError
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, autoescape=escape)
    text = ""
    try:
        for piece in environment.from_string(source).generate(context):
            text += "".join(piece)  # as plain text, since adding Markup would escape the rest
            if len(text) > _LONGEST:
                raise ValueError("it comes to over 100 kB")
    except Exception as error:  # a template can raise anything
        line = f", line {error.lineno}" if isinstance(error, TemplateSyntaxError) else ""
        raise AlertdError(f"{name}{line}: {error}", f"It can use {', '.join(context)}.") from None
    if not text.strip():
        raise AlertdError(f"{name} comes to nothing")
    return printable(text)


def _context(letter: Letter) -> dict[str, object]:
    kinds = [
        {
            "id": tally.short_id,
            "title": tally.title,
            "message": (tally.sample.message if tally.sample else "") or tally.title,
            "count": tally.count,
            "level": tally.level,
            "source": tally.source,
            "state": wording.state(entry).lower(),
            "first_time": clock_time(tally.first_time) if tally.first_time else "",
            "last_time": clock_time(tally.last_time) if tally.last_time else "",
            "fields": dict(tally.sample.fields if tally.sample else ()),
        }
        for entry, tally in ((entry, entry.tally) for entry in letter.entries)
    ]
    return {
        "subject": wording.subject(letter),
        "host": socket.gethostname(),
        "events": letter.events,
        "sources": letter.sources,
        "kind": kinds[0],
        "kinds": kinds,
    }
