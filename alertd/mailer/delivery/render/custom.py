"""A recipient's own subject and template, in a sandboxed Jinja2."""

import logging
import socket
from dataclasses import dataclass
from pathlib import Path

from alertd import access
from alertd.display import clock_time, one_line, printable
from alertd.errors import AlertdError
from alertd.mailer.delivery.render import wording
from alertd.mailer.delivery.routing import Route
from alertd.model import Mail

log = logging.getLogger(__name__)

_LONGEST = 100_000


@dataclass(frozen=True)
class Rendered:
    subject: str | None
    body: str | None
    is_html: bool


def render_or_not(mail: Mail, route: Route) -> Rendered:
    """What the address has of its own, unless that fails."""
    try:
        if route.subject or route.template:
            return render(route.subject, route.template, mail)
    except AlertdError as error:
        log.error("the built-in template is used for %s: %s", route.written, error.cause)
    return Rendered(None, None, is_html=False)


def render(subject: str | None, template: Path | None, mail: Mail) -> Rendered:
    context, is_html = _context(mail), bool(template and template.suffix in (".html", ".htm"))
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


def _context(mail: Mail) -> dict[str, object]:
    kinds = [
        {
            "id": kind.short_id,
            "title": kind.title,
            "message": (kind.sample.message if kind.sample else "") or kind.title,
            "count": kind.count,
            "level": kind.level,
            "source": kind.source,
            "state": wording.state(entry).lower(),
            "first_time": clock_time(kind.first_time) if kind.first_time else "",
            "last_time": clock_time(kind.last_time) if kind.last_time else "",
            "values": list(kind.values),
            "fields": dict(kind.sample.fields if kind.sample else ()),
        }
        for entry, kind in ((entry, entry.kind) for entry in mail.entries)
    ]
    return {
        "subject": wording.subject(mail),
        "host": socket.gethostname(),
        "events": mail.events,
        "sources": mail.sources,
        "kind": kinds[0],
        "kinds": kinds,
    }
