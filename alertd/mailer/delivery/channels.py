"""The way to an address, be it by mail or by chat."""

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
    """Goes as far as it can without sending, and gives what sends one mail."""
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
    """Bytes for the body of a message, if it is a chat. 0 if it has only a title."""
    with suppress(NotSent):  # which sending will meet again
        if route.url:
            chat = Chat(route.url.get_secret_value(), route.written)
            return 0 if chat.is_brief else chat.room
    return None


def _severity(mail: Mail) -> int:
    return max(e.kind.severity * (e.kind.nature is not Nature.CLEARED) for e in mail.entries)
