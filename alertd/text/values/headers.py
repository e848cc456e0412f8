"""The values of HTTP headers that are written as lines. Those in brackets are dumps."""

import re

from alertd.display import MASK
from alertd.text.values import keys
from alertd.text.values.trace_lines import begins_trace

_BREAK = r"[\n\\](?:(?<=\n)|(?<=\\)(?:r\\)?n)"  # also as it stands in a string
_MARGIN = r"[ \t]{0,20}+(?:[<>] )?"  # curl's shows the direction
_NAME = r"[A-Za-z][A-Za-z0-9-]{0,60}+"
_VALUE = r"(?:[^\n\\]|\\(?![rn]))*+"
_HEADER = re.compile(rf"(?P<lead>{_BREAK}{_MARGIN})(?P<name>{_NAME}): ++(?P<value>{_VALUE})")
_LINE = rf"{_BREAK}{_MARGIN}{_NAME}: (?!['\"{{\[]){_VALUE}"  # which is not a line of a dump
_BLOCK = re.compile(rf"{_LINE}(?:{_LINE})*+")
# One of these shows that the lines around it are headers too.
_WELL_KNOWN = re.compile(
    r"""(?ix) x-.+ | (?:accept|content|sec|if)-.+ | accept | host | user-agent | referer
    | (?:set-)?cookie | (?:proxy-)?authorization | cache-control"""
)
_AFTER_FIRST_LINE = re.compile(r"(?:HTTP/[\d.]{1,3}(?: \d{3}[\w ]{0,40})?|(?i:headers):?) ?\Z")
# Within a line, as in curl -H 'X-Shop: 9f3c1e7a5b'.
_IN_LINE = re.compile(r"""(?P<name>-(?<=\b[Xx]-)[\w-]{1,60}+: ?)(?P<value>[^\s"',\\]++)""")


def hidden(text: str) -> str:
    """The text with the values of its HTTP headers masked."""
    if "\n" in text or "\\n" in text:
        text = _BLOCK.sub(_hide_block, text)
    return _IN_LINE.sub(_hide_in_line, text) if "X-" in text or "x-" in text else text


def _hide_block(block: re.Match[str]) -> str:
    """Some lines of the form "Name: value", with the values masked if they are HTTP headers."""
    names = (header["name"] for header in _HEADER.finditer(block[0]))
    is_announced = _AFTER_FIRST_LINE.search(block.string, max(block.start() - 60, 0), block.start())
    if is_announced or any(map(_WELL_KNOWN.fullmatch, names)):
        return _HEADER.sub(_hide_header, block[0])
    return block[0]


def _hide_header(header: re.Match[str]) -> str:
    """One header's line with its value masked, unless that may stay or begins a trace."""
    if keys.stays(header["name"], header["value"]) or begins_trace(header[0], len(header["lead"])):
        return header[0]
    return header[0].removesuffix(header["value"]) + MASK


def _hide_in_line(header: re.Match[str]) -> str:
    """An "X-Name: value" within a line, with its value masked.

    A value that is a word stays, since it may be the sentence that goes on.
    """
    return header[0] if keys.is_name(header["value"]) else header["name"] + MASK
