"""Keeping Python's pickles out of mails. They hold private data, and loading one runs its code.

A pickle is known by its first and last bytes, raw or in base64, and is never parsed.
"""

import base64
import re
import zlib

from alertd.display import CUT, to_text

HIDDEN = "(a pickle, not shown)"

_START = re.compile(rb"\x80[\x02-\x05]")  # the mark of protocols 2 to 5
_DIGIT = "[A-Za-z0-9+/]"
# Plain or compressed. It may be in lines of 76, and may have lost its middle.
_BASE64 = re.compile(
    rf"(?<!{_DIGIT})(?:gA[I-X]|eJ){_DIGIT}{{3,}}+(?:(?<={_DIGIT}{{76}})\n{_DIGIT}++)*+={{0,2}}"
    rf"(?P<cut>\n?{re.escape(CUT)}[A-Za-z0-9+/\n]*+={{0,2}})?"
)
_HEX = re.compile(rf"\\x800[2-5][0-9a-f]++(?:{re.escape(CUT)}[0-9a-f]*+)?")  # a bytea as text


def is_pickle(value: object) -> bool:
    if isinstance(value, bytes) and _START.match(value):
        return True
    text = to_text(value)
    return text.startswith(("gA", "eJ", "\\x80")) and hide(text).strip() == HIDDEN


def hide(value: object) -> str:
    """The value as text, less any pickle that it is or has in it."""
    if isinstance(value, bytes) and _START.match(value):
        return HIDDEN
    text = _HEX.sub(HIDDEN, to_text(value))
    return _BASE64.sub(lambda found: HIDDEN if _encodes_pickle(found) else found[0], text)


def _encodes_pickle(found: re.Match[str]) -> bool:
    digits = found[0].partition(CUT)[0].replace("\n", "").rstrip("=")
    raw = base64.b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + "==")
    if _START.match(raw):
        return raw.endswith(b".") or len(digits) > 60  # a long one may have lost its end
    try:
        return bool(_START.match(zlib.decompressobj().decompress(raw, 2)))
    except zlib.error:
        return False
