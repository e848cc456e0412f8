"""A mail as it is sent: headers, text and HTML. The same mail always gives the same bytes."""

import base64
import binascii
import logging
import secrets
import socket
import textwrap
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.header import Header
from email.utils import format_datetime, formataddr

from alertd.config import Config
from alertd.display import clip, one_line
from alertd.mailer.delivery import smtp
from alertd.mailer.delivery.listing import DETAILED
from alertd.mailer.delivery.render import custom, templates, wording
from alertd.mailer.delivery.routing import Route
from alertd.model import LONGEST_REPORT, KindCount, Listed, Mail

LARGEST_MAIL = 100_000  # bytes; Gmail hides what comes after 102 kB

log = logging.getLogger(__name__)

# SMTP doubles each dot that starts a line, and servers add headers of their own.
_ROOM = LARGEST_MAIL - 2_000
_BOUNDARY = "=_alertd"  # occurs in neither quoted-printable nor base64
# The first that fits, of: entries with a sample, characters for those together, and for a report.
_SIZES = (
    (DETAILED, 10_000, LONGEST_REPORT + 1_000),
    (DETAILED, 4_000, LONGEST_REPORT + 1_000),
    (3, 2_000, LONGEST_REPORT + 1_000),
    (1, 500, 4_000),
    (0, 0, 0),
)


@dataclass(frozen=True)
class Content:
    subject: str
    text: str
    html: str


def message_id(config: Config) -> str:
    domain = smtp.sender(config.smtp).address.partition("@")[2] or smtp.mail_name()
    return f"<{secrets.token_hex(12)}@{domain}>"


def single(kind: KindCount, config: Config, now: float) -> Mail:
    return Mail(message_id(config), now, (Listed(kind),))


def compose(mail: Mail, route: Route, config: Config) -> bytes:
    own = custom.render_or_not(mail, route)
    if own.body:
        message = _mime(mail, _overridden(render(mail, config), own), route, config)
        if len(message) <= _ROOM:
            return message
        log.error(
            "the template for %s comes to over 100 kB, so the built-in one is used", route.written
        )
    for size in _SIZES:
        content = render(mail, config, size)
        message = _mime(
            mail, replace(content, subject=own.subject or content.subject), route, config
        )
        if len(message) <= _ROOM:
            break
    return message


def _overridden(content: Content, own: custom.Rendered) -> Content:
    text, html = (content.text, own.body) if own.is_html else (own.body, "")
    return Content(own.subject or content.subject, text or "", html or "")


def render(mail: Mail, config: Config, size: tuple[int, int, int] = _SIZES[0]) -> Content:
    detailed, room, report_room = size
    shown = max(min(detailed, len(mail.entries)), 1)
    cards = wording.cards(mail.entries, room // shown, report_room, wording.Ways.of(config))
    subject = wording.subject(mail)
    context = {
        "subject": subject,
        "summary": wording.summary(mail),
        "cards": [c for n, c in enumerate(cards) if n < detailed or (c.is_whole and report_room)],
        "overview": cards if len(mail.entries) > min(detailed, 2) else [],
        "unlisted": mail.unlisted,
        "several_sources": len(mail.sources) > 1,
        "host": one_line(socket.gethostname()),
    }
    text, html = (templates.get(f"mail.{kind}") for kind in ("txt", "html"))
    return Content(subject, text.render(context), html.render(context))


def _mime(mail: Mail, content: Content, route: Route, config: Config) -> bytes:
    # By hand, because EmailMessage decodes the encoded words in what it is given, which lets
    # a row's text become a header, and encodes a long Message-ID.
    sender = smtp.sender(config.smtp)
    headers = {
        "From": formataddr((sender.name, sender.address)),
        "To": route.written,
        "Subject": _subject(content.subject),
        "Date": format_datetime(datetime.fromtimestamp(mail.written_at, UTC).astimezone()),
        "Message-ID": mail.id,
        **_references(mail),
        "Auto-Submitted": "auto-generated",
        "X-Auto-Response-Suppress": "All",
        "X-Alertd-Sources": _folded(", ".join(mail.sources)),
        "X-Alertd-Events": mail.events,
        "MIME-Version": "1.0",
        "Content-Type": f'multipart/alternative; boundary="{_BOUNDARY}"',
    }
    lines = [f"{name}: {value}" for name, value in headers.items()]
    for subtype, body in (("plain", content.text), ("html", content.html))[
        : 1 + bool(content.html)
    ]:
        encoding, encoded = _encode(body.encode())
        lines += [
            "",
            f"--{_BOUNDARY}",
            f"Content-Type: text/{subtype}; charset=utf-8",
            f"Content-Transfer-Encoding: {encoding}",
            "",
            encoded.decode("ascii"),
        ]
    lines += [f"--{_BOUNDARY}--", ""]
    return "\n".join(lines).replace("\n", "\r\n").encode("ascii")


def _references(mail: Mail) -> dict[str, str]:
    first = mail.thread.message_id if mail.thread else None
    return {"In-Reply-To": first, "References": first} if first else {}


def _subject(text: str) -> str:
    text = clip(one_line(text), 250).replace("=?", "= ?")  # so that no reader decodes it
    return text if text.isascii() else Header(text, "utf-8", header_name="Subject").encode()


def _folded(text: str) -> str:
    return "\n ".join(textwrap.wrap(text, 900, break_on_hyphens=False))


def _encode(body: bytes) -> tuple[str, bytes]:
    """Whichever is shorter. Both keep lines within SMTP's limit."""
    quoted, packed = binascii.b2a_qp(body), base64.encodebytes(body)
    return ("quoted-printable", quoted) if len(quoted) <= len(packed) else ("base64", packed)
