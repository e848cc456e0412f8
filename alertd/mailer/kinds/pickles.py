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
# Base64 that begins as a pickle does, plain or compressed, such as gAJLAS4= for the number 1.
_BASE64 = re.compile(
    rf"(?<!{_DIGIT})(?:gA[I-X]|eJ){_DIGIT}{{3,}}+"  # its first line
    rf"(?:(?<={_DIGIT}{{76}})\n{_DIGIT}++)*+={{0,2}}"  # more lines, after full ones of 76
    rf"(?P<cut>\n?{re.escape(CUT)}[A-Za-z0-9+/\n]*+={{0,2}})?"  # its end, if its middle is cut
)
_HEX = re.compile(rf"\\x800[2-5][0-9a-f]++(?:{re.escape(CUT)}[0-9a-f]*+)?")  # a bytea as text


def is_pickle(value: object) -> bool:
    """Whether a whole value is a Python pickle: raw, in base64 or in hex."""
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
    """Whether a match of base64 decodes to a pickle, plain or compressed."""
    digits = found[0].partition(CUT)[0].replace("\n", "").rstrip("=")
    whole = digits[:-1] if len(digits) % 4 == 1 else digits  # one digit alone is no byte
    raw = base64.b64decode(whole + "==")
    if _START.match(raw):
        return raw.endswith(b".") or len(digits) > 60  # a long one may have lost its end
    try:
        return bool(_START.match(zlib.decompressobj().decompress(raw, 2)))
    except zlib.error:
        return False
