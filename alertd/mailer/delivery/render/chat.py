"""A mail as a message in a chat."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from alertd.display import clip, plural
from alertd.mailer.delivery.chat import Layout, Message
from alertd.mailer.delivery.markup import Plain
from alertd.mailer.delivery.render import custom, subjects, wording
from alertd.mailer.delivery.routing import Route
from alertd.model import SUMMARY, Mail


class _Part(NamedTuple):
    """A line or a block of a body, with the function that puts it into the chat's markup.

    The text is kept apart from its markup, so that cutting it leaves none open.
    """

    marked: Callable[[str], str]
    text: str


def compose(mail: Mail, route: Route, layout: Layout, actions: wording.Actions) -> Message:
    """A mail as a message that fits a chat's layout.

    For a brief chat the body is empty, unless the recipient has a template. What that makes is
    sent as plain text.
    """
    own = custom.for_route(mail, route)
    if own.body and not own.is_html:
        plain = Plain()
        body = plain.text(own.body).encode()[: layout.body_room].decode(errors="ignore")
        return Message(_title(mail, own, plain, layout.title_room), body, plain.body_format)
    title = _title(mail, own, layout.title_markup, layout.title_room)
    body = "" if layout.is_brief else _body(mail, layout, actions, has_own_title=bool(own.subject))
    return Message(title, body, layout.body_markup.body_format)


def _title(mail: Mail, own: custom.Rendered, markup: Plain, room: int) -> str:
    """The recipient's own subject or else the built-in one, in markup, in `room` characters."""
    unthreaded = replace(mail, thread=None)
    cut = partial(clip, own.subject) if own.subject else partial(subjects.subject, unthreaded)
    titles = (markup.text(cut(length)) for length in range(room, 0, -1))
    return next((title for title in titles if len(title) <= room), markup.text(cut(room)))


def _body(mail: Mail, layout: Layout, actions: wording.Actions, *, has_own_title: bool) -> str:
    """The built-in body: any incident's words, then one kind in full or a list that fits."""
    markup, room = layout.body_markup, layout.body_room
    heads = list(_head_parts(mail, markup, is_titled=not has_own_title))
    if wording.has_list(mail):
        cards = wording.cards(mail, actions, sample_room=0, report_room=0)
        kinds = len(cards) + sum(rest.kinds for rest in mail.unlisted)
        choices = (
            _list_parts(cards[:listed], kinds - listed, markup, actions)
            for listed in range(len(cards), -1, -1)
        )
    else:
        # Markup can make a sample longer, so it may have to be shortened more than once.
        sized = (
            wording.cards(mail, actions, sample_room=share, report_room=3 * share)
            for share in (room // 4, room // 8, room // 16)
        )
        choices = (_card_parts(cards, markup, with_title=bool(heads)) for cards in sized)
    fullest = None
    for choice in choices:
        parts = [*heads, *choice]
        fullest = fullest or parts
        if len((body := _joined(parts, markup)).encode()) <= room:
            return body
    return _cut(fullest or heads, markup, room)


def _head_parts(mail: Mail, markup: Plain, *, is_titled: bool) -> Iterator[_Part]:
    """Yields the words about a mail's incidents.

    `is_titled` says that the message's title is the built-in subject, which is not said again.
    """
    for number, head in enumerate(wording.heads(mail)):
        if not (is_titled and number == 0 and mail.entries[0].kind.is_head):
            yield _Part(markup.text, head.title)
        yield from _lines(f"{head.text}\n", markup)


def _list_parts(
    cards: Sequence[wording.Card], more: int, markup: Plain, actions: wording.Actions
) -> Iterator[_Part]:
    """Yields a line for each card, and one that counts `more` kinds which have none."""
    for card in cards:
        yield _Part(markup.text, f"• {card.title} ({card.headline})")
        if card.source == SUMMARY:  # which no later message would make up for
            yield from _lines(f"{card.prose}\n", markup)
    if more:
        yield _Part(markup.text, f"And {plural(more, 'more kind')}. See: {actions.command} alerts")


def _card_parts(
    cards: Sequence[wording.Card], markup: Plain, *, with_title: bool
) -> Iterator[_Part]:
    """Yields all that a chat shows of each card: its facts, its long values and its commands."""
    for card in cards:
        if with_title:
            yield _Part(markup.text, card.title)
        yield _Part(markup.text, card.headline)
        yield from _lines(f"{card.prose}\n", markup)
        for name, value in card.facts:
            yield _Part(markup.text, f"{name}: {value}")
        for _, pieces in card.blocks:
            yield _Part(markup.block, "\n".join(text for text, _ in pieces))
        for _, command in card.commands:
            yield _Part(markup.code, command)
        if card.link:
            yield _Part(markup.link, card.link)


def _lines(text: str, markup: Plain) -> list[_Part]:
    """A part for each line of a text. One that is empty throughout has none."""
    return [_Part(markup.text, line) for line in text.split("\n")] if text.strip() else []


def _joined(parts: Sequence[_Part], markup: Plain) -> str:
    """Some parts as one body in a markup."""
    body = markup.newline.join(part.marked(part.text) for part in parts)
    return body.removesuffix(markup.newline)


def _cut(parts: Sequence[_Part], markup: Plain, room: int) -> str:
    """A body of the first parts that fit `room` bytes, and the start of the next."""
    kept: list[_Part] = []
    for part in parts:
        if len(_joined([*kept, part], markup).encode()) > room:
            for length in range(min(len(part.text), room), 0, -20):
                body = _joined([*kept, part._replace(text=clip(part.text, length))], markup)
                if len(body.encode()) <= room:
                    return body
            break
        kept.append(part)
    return _joined(kept, markup)
