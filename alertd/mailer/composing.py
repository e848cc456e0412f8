"""A letter as a mail: headers, text and HTML. The same letter always gives the same mail."""

import base64
import binascii
import logging
import re
import secrets
import socket
import textwrap
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.header import Header
from email.utils import format_datetime, formataddr
from functools import cache
from typing import TYPE_CHECKING

from alertd.config import Config
from alertd.errors import AlertdError
from alertd.mailer import custom, smtp, wording
from alertd.mailer.chat import Chat, harmless
from alertd.mailer.planning import DETAILED
from alertd.mailer.routing import Route
from alertd.state.records import Entry, Letter, Tally
from alertd.text import clip, one_line

if TYPE_CHECKING:
    from jinja2 import Environment

LARGEST_MAIL = 100_000  # bytes; Gmail hides what comes after 102 kB

log = logging.getLogger(__name__)

# SMTP doubles each dot that starts a line, and servers add headers of their own.
_ROOM = LARGEST_MAIL - 2_000
_BOUNDARY = "=_alertd"  # occurs in neither quoted-printable nor base64
# Entries with a sample, and characters for those samples together: the first pair that fits.
_SIZES = ((DETAILED, 10_000), (DETAILED, 4_000), (3, 2_000), (1, 500), (0, 0))


@dataclass(frozen=True)
class Content:
    subject: str
    text: str
    html: str


def message_id(config: Config) -> str:
    domain = smtp.sender(config.smtp).address.partition("@")[2] or smtp.mail_name()
    return f"<{secrets.token_hex(12)}@{domain}>"


def single(tally: Tally, config: Config, now: float) -> Letter:
    return Letter(message_id(config), now, (Entry(tally),))


def compose(letter: Letter, route: Route, config: Config) -> bytes:
    own = _own(letter, route)
    if own.body:
        mail = _mime(letter, _overridden(render(letter), own), route, config)
        if len(mail) <= _ROOM:
            return mail
        log.error(
            "the template for %s comes to over 100 kB, so the built-in one is used", route.written
        )
    for detailed, room in _SIZES:
        content = render(letter, detailed, room)
        mail = _mime(
            letter, replace(content, subject=own.subject or content.subject), route, config
        )
        if len(mail) <= _ROOM:
            break
    return mail


def for_chat(letter: Letter, route: Route, chat: Chat) -> tuple[str, str]:
    """A title, and a body that fits. It is empty if there is room only for the title."""
    room = chat.room
    own, total = _own(letter, route), len(letter.entries) + sum(r.kinds for r in letter.unlisted)
    title = own.subject or wording.subject(replace(letter, thread=None))
    cards = [wording.card(entry, room // 4) for entry in letter.entries]
    body = harmless(own.body) if own.body and not own.is_html else ""
    listed = min(len(cards), 30)
    while not chat.is_brief and (not body or (len(body.encode()) > room and listed)):
        single = cards if total == 1 else []
        context = {
            "cards": single,
            "overview": [] if single else cards[:listed],
            "more": total - listed,
        }
        body = harmless(
            re.sub(r"\n{3,}", "\n\n", _templates().get_template("chat.txt").render(context)).strip()
        )
        listed = listed - 1 if not single else 0
    return title, body.encode()[:room].decode(errors="ignore")


def _own(letter: Letter, route: Route) -> custom.Rendered:
    try:
        if route.subject or route.template:
            return custom.render(route.subject, route.template, letter)
    except AlertdError as error:
        log.error("the built-in template is used for %s: %s", route.written, error.cause)
    return custom.Rendered(None, None, is_html=False)


def _overridden(content: Content, own: custom.Rendered) -> Content:
    text, html = (content.text, own.body) if own.is_html else (own.body, "")
    return Content(own.subject or content.subject, text or "", html or "")


def render(letter: Letter, detailed: int = _SIZES[0][0], room: int = _SIZES[0][1]) -> Content:
    shown = max(min(detailed, len(letter.entries)), 1)
    cards = [wording.card(entry, room // shown) for entry in letter.entries]
    subject = wording.subject(letter)
    context = {
        "subject": subject,
        "summary": wording.summary(letter),
        "cards": cards[:detailed],
        "overview": cards if len(cards) > min(detailed, 2) else [],
        "unlisted": letter.unlisted,
        "several_sources": len(letter.sources) > 1,
        "host": one_line(socket.gethostname()),
    }
    text, html = (_templates().get_template(f"mail.{kind}") for kind in ("txt", "html"))
    return Content(subject, text.render(context), html.render(context))


@cache
def _templates() -> "Environment":
    import jinja2  # only now, since most days a daemon has nothing to mail

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = "{:,}".format
    return environment


def _mime(letter: Letter, content: Content, route: Route, config: Config) -> bytes:
    # By hand, because EmailMessage decodes the encoded words in what it is given, which lets
    # a row's text become a header, and encodes a long Message-ID.
    sender = smtp.sender(config.smtp)
    headers = {
        "From": formataddr((sender.name, sender.address)),
        "To": route.written,
        "Subject": _subject(content.subject),
        "Date": format_datetime(datetime.fromtimestamp(letter.written_at, UTC).astimezone()),
        "Message-ID": letter.id,
        **_references(letter),
        "Auto-Submitted": "auto-generated",
        "X-Auto-Response-Suppress": "All",
        "X-Alertd-Sources": _folded(", ".join(letter.sources)),
        "X-Alertd-Events": letter.events,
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


def _references(letter: Letter) -> dict[str, str]:
    first = letter.thread.message_id if letter.thread else None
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
