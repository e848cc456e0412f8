"""Hiding secrets and private data in text, before it is stored or sent.

No list of names is whole, so text is masked for its position too: in an SQL statement, among its
parameters, or as a frame's argument. Every built-in pattern runs in linear time.
"""

import re
from collections.abc import Sequence

from alertd.config.patterns import Pattern
from alertd.display import CUT, MASK, printable
from alertd.mailer.kinds.masking import arguments, forms, names, sql
from alertd.mailer.kinds.masking.names import is_secret

__all__ = ["MASK", "is_secret", "mask", "mask_secrets", "shown", "shown_as"]

# What a cut runs through has lost the part that would show what it is.
_BEFORE_CUT = re.compile(r"(?<!\S)\S{1,300}+\Z")
_AFTER_CUT = re.compile(r"""\A(?:[^\n]*['"=,()\[\]{}])?\S*""")


def shown(text: str, patterns: Sequence[Pattern] = ()) -> str:
    """Fit for a mail or the state. What cannot be masked is not shown."""
    try:
        return mask(printable(text), patterns)
    except TimeoutError:
        return "(not shown: a pattern in `redact` takes too long on this text)"
    except Exception as error:
        return f"(not shown: masking this text raised {type(error).__name__})"


def shown_as(name: str, text: str, patterns: Sequence[Pattern] = ()) -> str:
    """Likewise, for the value of a column or a field of that name."""
    hides = text and is_secret(name) and not names.is_count(name, text)
    return MASK if hides else shown(text, patterns)


def mask(text: str, patterns: Sequence[Pattern] = ()) -> str:
    head, *tails = text.split(CUT)
    parts = [head]
    for tail in tails:
        parts[-1] = _BEFORE_CUT.sub("", parts[-1])
        rest = sql.after_statement(tail) if sql.ends_in_statement(parts[-1]) else tail
        parts.append(_AFTER_CUT.sub("", rest))
    # The user's patterns come first, since they were written for the text as it is.
    parts = [arguments.mask(sql.mask(_redact(part, patterns))) for part in parts]
    return CUT.join(map(mask_secrets, parts))


def mask_secrets(text: str, patterns: Sequence[Pattern] = ()) -> str:
    """Only what its name or its form gives away, wherever it stands."""
    return names.mask(forms.mask(_redact(text, patterns)))


def _redact(text: str, patterns: Sequence[Pattern]) -> str:
    for pattern in patterns:
        text = pattern.replace(text, MASK)
    return text
