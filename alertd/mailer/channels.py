"""The way to an address, be it by mail or by chat."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from alertd.config import Config
from alertd.mailer import composing, smtp
from alertd.mailer.chat import Chat
from alertd.mailer.routing import Route
from alertd.state.records import Letter


@asynccontextmanager
async def opened(
    route: Route, config: Config
) -> AsyncIterator[Callable[[Letter], Awaitable[None]]]:
    """Goes as far as it can without sending, and gives what sends one letter."""
    if route.url:
        chat = Chat(route.url.get_secret_value(), route.written)
        yield lambda letter: chat.post(*composing.for_chat(letter, route, chat), _severity(letter))
    else:
        async with smtp.envelope(config.smtp, route.written) as envelope:
            yield lambda letter: envelope.send(composing.compose(letter, route, config))


def _severity(letter: Letter) -> int:
    return max(e.tally.severity * (e.tally.nature != "cleared") for e in letter.entries)
