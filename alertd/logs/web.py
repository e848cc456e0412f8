"""What web servers put around a message: the request after it, and quotes around PHP's own."""

import re
from typing import NamedTuple

from alertd.levels import Level
from alertd.logs.heads import PHP, PHP_LEVELS
from alertd.model import Fields

_REQUEST = re.compile(r", client: \S+, server: |, referer:? \S*$")
_DETAIL = re.compile(r', (request|upstream|host): "((?:[^"\\]|\\.)*+)"')
_PHP_MESSAGE = re.compile(r"(?:; |\s)?PHP message: ")
_QUOTED = re.compile(r"""FastCGI sent in stderr: "(?=PHP )|AH\d+: Got error '(?=PHP )""")
_CLOSING = re.compile(r"""(?:" while [a-z ]+|')\s*$""")


class Unwrapped(NamedTuple):
    message: str
    level: Level | None = None  # PHP's, which knows better than the server
    context: Fields = ()
    codes: Fields = ()


def unwrap(text: str) -> Unwrapped:
    details = {}
    if ", " in text and (request := _REQUEST.search(text)):
        text, details = text[: request.start()], dict(_DETAIL.findall(text, request.start()))
    upstream = re.match(r"\w+://(?:[^/@]*@)?(unix:[^:]*|[^/]*)", details.pop("upstream", ""))
    context = tuple(details.items())
    if not (quoted := _QUOTED.match(text)):
        text = _unescaped(text) if text.startswith("PHP ") else text
        return Unwrapped(text, None, context, (("upstream", upstream[1]),) if upstream else ())
    inner = _unescaped(_CLOSING.sub("", text[quoted.end() :]))
    messages = [each.strip() for each in _PHP_MESSAGE.split(inner) if each.strip()]
    worst = max(messages, key=_level, default=text)
    others = "\n".join(each for each in messages if each is not worst)
    return Unwrapped(worst, _level(worst), (*context, ("PHP also said", others)))


def _level(message: str) -> Level:
    return PHP_LEVELS[found["level"]] if (found := PHP.match(message)) else Level.ERROR


def _unescaped(text: str) -> str:
    """Apache keeps a message on one line."""
    if "\\nStack trace:" not in text and "\\nPHP message: " not in text:
        return text
    return re.sub(r"\\([n\\])", lambda found: "\n" if found[1] == "n" else "\\", text)
