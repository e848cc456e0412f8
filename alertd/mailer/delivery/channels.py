"""One way of sending for every address, be it a mailbox or a chat."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from alertd.config import Config
from alertd.mailer.delivery import smtp
from alertd.mailer.delivery.chat import Chat
from alertd.mailer.delivery.failures import NotSent
from alertd.mailer.delivery.render import chat as chat_message
from alertd.mailer.delivery.render import mime, wording
from alertd.mailer.delivery.routing import Route
from alertd.model import Mail, Nature


@asynccontextmanager
async def opened(route: Route, config: Config) -> AsyncIterator[Callable[[Mail], Awaitable[None]]]:
    """Prepares to send to an address, and yields a function that sends one mail there.

    For a mailbox it connects, and has the server accept the address. For a chat it checks the url.
    """
    if route.url:
        chat = Chat(route.url.get_secret_value(), route.written)
        compose = partial(
            chat_message.compose,
            route=route,
            room=chat.room,
            ways=wording.Ways.of(config),
            is_brief=chat.is_brief,
        )
        yield lambda mail: chat.post(*compose(mail), _severity(mail))
    else:
        async with smtp.envelope(config, route.written) as envelope:
            yield lambda mail: envelope.send(mime.compose(mail, route, config))


def chat_room(route: Route) -> int | None:
    """The bytes that a chat has for a message's body.

    It is 0 for a chat that takes only a title. It is None for a mailbox, or for a url that is not
    understood.
    """
    with suppress(NotSent):  # which sending will meet again
        if route.url:
            chat = Chat(route.url.get_secret_value(), route.written)
            return 0 if chat.is_brief else chat.room
    return None


def _severity(mail: Mail) -> int:
    """The worst severity among a mail's entries. An all-clear counts as 0."""
    kinds = (entry.kind for entry in mail.entries)
    return max(0 if kind.nature is Nature.CLEARED else int(kind.severity) for kind in kinds)
