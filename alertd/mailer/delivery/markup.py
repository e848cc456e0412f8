"""Writing text in a chat's markup, so that it arrives as written: with no style, link or ping.

Slack, Google Chat and Zulip have no character that escapes another. So a word that could be taken
for markup is set as code, which every chat but Teams has.
"""

import html
import re
from itertools import groupby

# Finds what a chat could take for markup in a word, as in __init__.py, :smile: or example.com.
_MARKUP = re.compile(
    r"""
    [*_~`|\\<>#@$]        # styles, code, tables, escapes, tags, headings, mentions, formulas
    | \][(\[:]            # the middle of a link, or of its definition
    | &\w+;               # an entity
    | :[\w+-]*[^\W\d][\w+-]*:  # an emoji, but not a time
    | :// | \w\.[^\W\d]{2}  # a URL or a domain, which would become a link
    | ^/\w                # a bot's command in Telegram
    | ^[-=+]{2,}$         # a rule, or the line under a heading
    """,
    re.VERBOSE,
)
_BREAK = "\u200b"  # a zero-width space


class Plain:
    """The way to write for a service that shows text as it is. Each markup is a subclass.

    `body_format` is what Apprise is told of a body. With None it passes the body on unchanged.
    """

    body_format: str | None = "text"
    newline = "\n"

    def text(self, line: str) -> str:
        """Text that is to be shown as it is. In a markup it has to be one line."""
        return _without_pings(line)

    def code(self, line: str) -> str:
        """One line of text, to be shown as code."""
        return _without_pings(line)

    def block(self, text: str) -> str:
        """Any number of lines, to be shown as a block of code."""
        return f"\n{_without_pings(text)}\n"

    def link(self, url: str) -> str:
        """A URL from the config, to be shown as a link."""
        return url


class _WithCode(Plain):
    """A markup that has code, in which it shows the words that it could take for markup."""

    def text(self, line: str) -> str:
        pieces = []
        for is_code, words in groupby(line.split(), lambda word: bool(_MARKUP.search(word))):
            piece = " ".join(words)
            if is_code:
                code = piece.rstrip(".,:") or piece
                pieces.append(self.code(code) + piece[len(code) :])
            else:
                pieces.append(self._words(piece))
        return " ".join(pieces)

    def _words(self, words: str) -> str:
        """Some words that hold no markup, as they are to be sent."""
        return words


class Markdown(_WithCode):
    """Markdown with fenced code, as Discord, Mattermost, Zulip and ntfy take it."""

    body_format: str | None = None

    def code(self, line: str) -> str:
        line = _without_fences(_without_pings(line))
        return f"`` {line} ``" if "`" in line else f"`{line}`"

    def block(self, text: str) -> str:
        return f"```\n{_without_fences(_without_pings(text))}\n```"


class SimpleMarkdown(Markdown):
    """Markdown whose code within a line can hold no backtick, as in Google Chat and Rocket.Chat."""

    def code(self, line: str) -> str:
        return super().code(line.replace("`", "\N{MODIFIER LETTER GRAVE ACCENT}"))


class SlackMarkdown(SimpleMarkdown):
    """Slack's mrkdwn. Told that it is Markdown, Apprise escapes `&`, `<` and `>` in it."""

    body_format = "markdown"


class CardMarkdown(Plain):
    """The Markdown of an Adaptive Card in Teams, which has escapes but no code."""

    body_format = None
    newline = "\n\n"  # a single one is a space there

    def text(self, line: str) -> str:
        line = re.sub(r":(?=//)|(?<=www)\.|\{(?=\{)", f"\\g<0>{_BREAK}", line)  # links, {{DATE()}}
        return re.sub(r"[\\`*_~\[\]<>#&|]|^[-=+](?! )", r"\\\g<0>", _without_pings(line.strip()))

    def code(self, line: str) -> str:
        return self.text(line)

    def block(self, text: str) -> str:
        return self.newline.join(self.text(line) for line in text.splitlines() if line.strip())


class Html(_WithCode):
    """The HTML that Telegram and Matrix take."""

    body_format = "html"
    newline = "<br>"

    def code(self, line: str) -> str:
        return f"<code>{self._words(line)}</code>"

    def block(self, text: str) -> str:
        return f"<pre>{self._words(text)}</pre>"

    def link(self, url: str) -> str:
        return f'<a href="{html.escape(url)}">{html.escape(url)}</a>'

    def _words(self, words: str) -> str:
        return html.escape(_without_pings(words), quote=False)


def _without_pings(text: str) -> str:
    """The text with a zero-width space in each mention, such as @here, <!channel> or <at>."""
    return re.sub(r"@(?!\u200b)|<(?=[^\s\u200b])", f"\\g<0>{_BREAK}", text)


def _without_fences(text: str) -> str:
    """The text with a zero-width space between any two backticks, so that none ends its code."""
    return re.sub("`(?=`)", f"`{_BREAK}", text)
