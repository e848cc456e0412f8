"""A mail as a message in a chat."""

import re
from dataclasses import replace

from alertd.mailer.delivery.render import custom, templates, wording
from alertd.mailer.delivery.routing import Route
from alertd.model import Mail


def compose(
    mail: Mail, route: Route, room: int, ways: wording.Ways, *, is_brief: bool
) -> tuple[str, str]:
    """A title, and a body of at most `room` bytes. A brief one has none, unless the user's own."""
    own = custom.render_or_not(mail, route)
    body = own.body if own.body and not own.is_html else "" if is_brief else _body(mail, room, ways)
    title = own.subject or wording.subject(replace(mail, thread=None))
    return _harmless(title), _harmless(body).encode()[:room].decode(errors="ignore")


def _body(mail: Mail, room: int, ways: wording.Ways) -> str:
    """One kind in full, or else a list of as many as fit."""
    cards = wording.cards(mail.entries, room // 4, room * 3 // 4, ways)
    kinds = len(cards) + sum(rest.kinds for rest in mail.unlisted)
    for listed in range(len(cards), 0, -1):
        single, overview = ([], cards[:listed]) if mail.is_digest else (cards, [])
        text = templates.get("chat.txt").render(
            cards=single, overview=overview, more=kinds - listed, command=ways.command
        )
        body = re.sub(r"\n{3,}", "\n\n", text).strip()
        if len(_harmless(body).encode()) <= room:
            break
    return body


def _harmless(text: str) -> str:
    """With a zero-width space in it, @here, <!channel> or <at> is no mention."""
    return re.sub(r"@(?!\u200b)|<(?=[^\s\u200b])", "\\g<0>\u200b", text)
