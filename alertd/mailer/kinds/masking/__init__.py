"""Hiding secrets and private data in text, before it is stored or sent.

Text is masked for its position (`text/values`), for its name, for its form, and by the user's own
patterns. Every built-in pattern runs in linear time.
"""

import re
from collections.abc import Sequence

from alertd.config.patterns import Pattern
from alertd.display import CUT, MASK, printable, without_colours
from alertd.mailer.kinds.masking import forms, names
from alertd.text.values import hidden
from alertd.text.values.secret_names import is_count, is_secret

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
    hides = text and is_secret(name) and not is_count(name, text)
    return MASK if hides else shown(text, patterns)


def mask(text: str, patterns: Sequence[Pattern] = ()) -> str:
    head, *tails = without_colours(text).split(CUT)
    parts = [head]
    for tail in tails:
        parts[-1] = _BEFORE_CUT.sub("", parts[-1])
        parts.append(_AFTER_CUT.sub("", tail))
    # The user's patterns come first, since they were written for the text as it is.
    text = hidden(CUT.join(_redact(part, patterns) for part in parts))
    return CUT.join(map(mask_secrets, text.split(CUT)))


def mask_secrets(text: str, patterns: Sequence[Pattern] = ()) -> str:
    """The text without what a name or a form gives away, wherever it stands."""
    return names.mask(forms.mask(_redact(without_colours(text), patterns)))


def _redact(text: str, patterns: Sequence[Pattern]) -> str:
    for pattern in patterns:
        text = pattern.replace(text, MASK)
    return text
