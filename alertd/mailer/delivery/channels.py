"""One way of sending for every address, be it a mailbox or a chat."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from alertd.config import Config
from alertd.mailer.delivery import smtp
from alertd.mailer.delivery.chat import Chat, Layout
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
        actions = wording.Actions.of(config)
        yield lambda mail: chat.post(
            chat_message.compose(mail, route, chat.layout, actions), _severity(mail)
        )
    else:
        async with smtp.envelope(config, route.written) as envelope:
            yield lambda mail: envelope.send(mime.compose(mail, route, config))


def chat_layout(route: Route) -> Layout | None:
    """The sizes and markups of a chat. None for a mailbox, or for a url that is not understood."""
    with suppress(NotSent):  # which sending will meet again
        if route.url:
            return Chat(route.url.get_secret_value(), route.written).layout
    return None


def _severity(mail: Mail) -> int:
    """The worst severity among a mail's entries. An all-clear counts as 0."""
    kinds = (entry.kind for entry in mail.entries)
    return max(0 if kind.nature is Nature.CLEARED else int(kind.severity) for kind in kinds)
