"""The values in a URL's query or fragment, and in a form that is encoded like one."""

import re

from alertd.display import MASK

_NAME = r"[\w.%\[\]+$:-]{1,200}+"
# An apostrophe within a value is not encoded, and one that closes a string is not followed by more.
_VALUE = r"""(?:[^\s&"'<>`\\]|'(?=[\w%&'+-])|\\(?![nr"']))*+"""
_AND = r"&(?:amp;)?"
# A URL's query or fragment, as in /pay?card=4111, or else a form of two or more fields: a=1&b=2
_QUERY = re.compile(
    rf"""(?x) (?<=[\w/*\]}}-])[?\#] (?=(?:{_NAME}&)?{_NAME}=) {_VALUE} (?:{_AND}{_VALUE})*+
    | (?<![^\s"'=:(\[]) (?={_NAME}=[^\s&=]{{0,500}}+{_AND}{_NAME}=) {_VALUE} (?:{_AND}{_VALUE})++"""
)
# As in /download?9f3c1e7a5b, but not /service?wsdl.
_NAMELESS = re.compile(r"\?(?<=[\w/]\?)(?=[a-z_-]{0,40}+[A-Z\d])[\w.%+~-]{8,}+(?![=\[])")
# What follows a URL in a sentence or a browser's frame, and is no part of it.
_AFTER = re.compile(r"(?::\d{1,7}:\d{1,7})?[)\]},;:.]{0,4}\Z")


def hidden(text: str) -> str:
    """The text with the values masked in its URLs' queries and fragments, and in encoded forms."""
    if "?" in text:
        text = _NAMELESS.sub(f"?{MASK}", text)
    if "=" not in text:
        return text
    return "\n".join(map(_hide_in_line, text.split("\n")))


def _hide_in_line(line: str) -> str:
    if "=" in line and ("?" in line or "&" in line or "#" in line):
        return _QUERY.sub(_hide_query, line)
    return line


def _hide_query(query: re.Match[str]) -> str:
    """A URL's query with each value masked, and any punctuation after it kept."""
    after = _AFTER.search(query[0], max(len(query[0]) - 20, 0))
    assert after
    first, *others = query[0][: after.start()].split("&")
    pairs = [_hide_pair(first) if "=" in first else first, *map(_hide_pair, others)]
    return "&".join(pairs) + after[0]


def _hide_pair(pair: str) -> str:
    """One "name=value" of a query with its value masked."""
    name, sign, value = pair.partition("=")
    if not sign:  # a flag, or the rest of a value whose & was not encoded
        return pair if re.fullmatch("[a-z_;]*", pair) else MASK
    return f"{name}={MASK}" if value else pair
