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
from typing import NamedTuple

from alertd.config import Config
from alertd.display import clip, one_line
from alertd.mailer.delivery import smtp
from alertd.mailer.delivery.listing import DETAILED
from alertd.mailer.delivery.render import custom, subjects, templates, wording
from alertd.mailer.delivery.routing import Route
from alertd.model import LONGEST_REPORT, KindCount, Listed, Mail

LARGEST_MAIL = 100_000  # bytes; Gmail hides what comes after 102 kB

log = logging.getLogger(__name__)

# SMTP doubles each dot that starts a line, and servers add headers of their own.
_ROOM = LARGEST_MAIL - 2_000
_BOUNDARY = "=_alertd"  # occurs in neither quoted-printable nor base64


class Detail(NamedTuple):
    """How much of its samples a mail shows."""

    samples: int  # the number of kinds that show theirs
    sample_room: int  # characters for those together
    report_room: int  # characters for each report


# A mail gets the first of these with which it fits.
_DETAILS = (
    Detail(DETAILED, sample_room=10_000, report_room=LONGEST_REPORT + 1_000),
    Detail(DETAILED, sample_room=4_000, report_room=LONGEST_REPORT + 1_000),
    Detail(3, sample_room=2_000, report_room=LONGEST_REPORT + 1_000),
    Detail(1, sample_room=500, report_room=4_000),
    Detail(0, sample_room=0, report_room=0),
)


@dataclass(frozen=True)
class Content:
    """A mail's subject, and its body as text and as HTML. `html` may be empty."""

    subject: str
    text: str
    html: str


def message_id(config: Config) -> str:
    """A new, random Message-ID in the sender's domain."""
    domain = smtp.sender(config.smtp).address.partition("@")[2] or smtp.mail_name()
    return f"<{secrets.token_hex(12)}@{domain}>"


def single(kind: KindCount, config: Config, now: float) -> Mail:
    """A new mail whose only entry is the given count."""
    return Mail(message_id(config), now, (Listed(kind),), host=config.state.host_name)


def compose(mail: Mail, route: Route, config: Config) -> bytes:
    """The MIME message of a mail to one address, with as much detail as fits the largest mail."""
    own = custom.for_route(mail, route)
    if own.body:
        message = _mime(mail, _overridden(render(mail, config), own), route, config)
        if len(message) <= _ROOM:
            return message
        log.error(
            "the template for %s comes to over 100 kB, so the built-in one is used", route.written
        )
    for detail in _DETAILS:
        content = render(mail, config, detail)
        content = replace(content, subject=own.subject or content.subject)
        message = _mime(mail, content, route, config)
        if len(message) <= _ROOM:
            break
    return message


def _overridden(content: Content, own: custom.Rendered) -> Content:
    """The built-in content, with a recipient's own subject and body in their places."""
    text, html = (content.text, own.body) if own.is_html else (own.body, "")
    return Content(own.subject or content.subject, text or "", html or "")


def render(mail: Mail, config: Config, detail: Detail = _DETAILS[0]) -> Content:
    """A mail's subject and bodies, by the built-in templates."""
    heads = wording.heads(mail)
    kinds = len(mail.entries) - len(heads)
    cards = wording.cards(
        mail,
        wording.Actions.of(config),
        sample_room=detail.sample_room // max(min(detail.samples, kinds), 1),
        report_room=detail.report_room,
    )
    # A head is among the entries that keep their samples.
    samples = detail.samples - len(heads)
    subject = subjects.subject(mail)
    context = {
        "subject": subject,
        "heads": heads,
        "totals": wording.totals(mail),
        "cards": [
            card
            for number, card in enumerate(cards)
            if number < samples or (card.is_whole and detail.report_room)
        ],
        "overview": cards if kinds > min(samples, 2) else [],
        "unlisted": mail.unlisted,
        "several_sources": len(mail.sources) > 1,
        "host": one_line(socket.gethostname()),
    }
    text, html = (templates.get(f"mail.{kind}") for kind in ("txt", "html"))
    return Content(subject, text.render(context), html.render(context))


def _mime(mail: Mail, content: Content, route: Route, config: Config) -> bytes:
    """The bytes of a MIME message with this content, as SMTP sends them."""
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
    bodies = {"plain": content.text}
    if content.html:
        bodies["html"] = content.html
    for subtype, body in bodies.items():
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
    """The headers that put a mail into its thread, if it continues one."""
    first = mail.thread.message_id if mail.thread else None
    return {"In-Reply-To": first, "References": first} if first else {}


def _subject(text: str) -> str:
    """A subject as the value of its header: on one line, and encoded unless it is ASCII."""
    text = clip(one_line(text), 250).replace("=?", "= ?")  # so that no reader decodes it
    return text if text.isascii() else Header(text, "utf-8", header_name="Subject").encode()


def _folded(text: str) -> str:
    """A header's value, folded into lines that SMTP allows."""
    return "\n ".join(textwrap.wrap(text, 900, break_on_hyphens=False))


def _encode(body: bytes) -> tuple[str, bytes]:
    """The name of a transfer encoding, and a body in it: quoted-printable or base64.

    The shorter is chosen. Both keep lines within SMTP's limit.
    """
    quoted, packed = binascii.b2a_qp(body), base64.encodebytes(body)
    return ("quoted-printable", quoted) if len(quoted) <= len(packed) else ("base64", packed)
