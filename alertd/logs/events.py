"""The event that an entry tells of."""

from alertd.display import CUT
from alertd.levels import Level
from alertd.logs import monolog, web
from alertd.logs.heads import Head
from alertd.model import Event


def event_of(head: Head, text: str) -> tuple[Event, Level | None]:
    """Also its level, which what a web server quotes may have changed."""
    if head.is_record:
        return Event(head.message, head.time, head.level and str(head.level)), head.level
    first, newline, rest = text.partition("\n")
    if CUT in head.message:  # which has the line breaks of the cut
        rest = rest.partition("\n")[2].partition("\n")[2]
    if not head.message:
        rest = _without_tags(first, rest)
    message = head.message + newline + rest
    if head.has_context:
        message = monolog.without_context(message)
    message, level, context, codes = web.unwrap(message.strip())
    level = level or head.level
    codes += (("logger", head.logger),) if head.logger else ()
    event = Event(message or text, head.time, level and str(level), codes=codes, context=context)
    return event, level


def _without_tags(first: str, rest: str) -> str:
    """Rails repeats a request's tags before each line of a message."""
    tags = first.partition(" -- : ")[2].strip()
    return (
        "\n".join(line.removeprefix(tags).removeprefix(" ") for line in rest.split("\n"))
        if tags
        else rest
    )
