"""A message as a row of pieces: words, punctuation, and runs of words that may be one value.

A name, an address, an amount or a date is one piece however many words it has, so the messages of
one statement have their pieces in the same order. A word in lower case is a piece by itself, but in
a file's name, so it cannot pass for a part of the value beside it.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from alertd.display import CUT
from alertd.mailer.kinds.grouping import bugs, words
from alertd.mailer.kinds.grouping.values import FILE_NAME
from alertd.mailer.kinds.grouping.vocabulary import FAULTS
from alertd.mailer.kinds.learning.vocabulary import BEFORE_VALUE, NO_VALUES
from alertd.text.parts import parts_of

_LONGEST_TEXT = 600  # characters

# Such as "O'Neil", "2-bed-flat", "1.100,00", "10:30" or "https://example.com/a".
_WORD = (
    r"""(?: [^\s,;:=()\[\]{}<>"'“”„«»‘’|.!?]++ | ['’.](?=\w) | [,:](?<=\d.)(?=\d) | :(?=//) )++"""
)
_NOUN = rf"(?i:{'|'.join(sorted(BEFORE_VALUE))})(?![\w-])"
# A word that begins with a capital, a digit or a currency's sign.
_ITEM = rf"""(?: (?:Dr|Mrs?|Ms|Prof|St|[A-Z])\.(?=\ [A-Z])
    | (?:next|last|this)\ [A-Z][a-z]{{2,5}}day
    | (?=[^\Wa-zß-ÿ_]|[$£€¥]|[+\#-][$£€¥]?\d) {_WORD} )"""
_NO_GRAMMAR = r"(?!(?:a|an|and|as|at|by|for|from|in|is|of|on|the|to|with)\ )"
_PARTICLE = r"(?:(?:al|am|bin|d[aeiou]|de[lnr]|dos|l[ae]|upon|van|von|&)\ )"
_PIECE = re.compile(
    rf"""(?x)
      (?<!\w) ["'“„«‘] (?P<quoted> (?:[^"'“”«»‘’\n]|['’](?=\w)){{1,200}}+ ) ["'”“»’] (?!\w)
    # A file's name with spaces, where a value may begin.
    | (?: (?<=:\ ) | (?<=\ of\ ) ) (?: {_NO_GRAMMAR} [a-z]++\ ){{1,2}} {FILE_NAME}
    | {_NOUN}
    # A sentence's first word has a capital anyway, so only a further capital makes it a name.
    | (?: ^ | (?<=[:.!?]\ ) ) [A-Z][a-z]++ (?=\ (?![A-Z][^\W\d_A-Z]|[A-Z]['’]|{_PARTICLE}|[À-Þ]))
    | {_ITEM} (?: ,?\ {_PARTICLE}{{0,2}} {_ITEM} ){{0,11}}+
    | {_WORD}
    | \S""",
    re.MULTILINE,
)


class Wording(NamedTuple):
    """What learning needs of a message."""

    text: str  # in which values are looked for. Of a trace, it is what the exceptions say
    outline: str  # what no value can change


@lru_cache(maxsize=256)
def wording_of(message: str) -> Wording | None:
    """The wording of a masked message, unless it is cut, long, or has only libraries' frames."""
    if CUT in message:
        return None
    parts = parts_of(message)
    if parts.has_trace:
        text = "\n".join([*(f"{each.type}: {each.message}" for each in parts.thrown), parts.after])
        code = bugs.where(parts)
    else:
        text, code = parts.before, [bugs.place_of(parts.place) if parts.place else ""]
    if len(text) > _LONGEST_TEXT or not code:
        return None
    pieces = [piece[0] for piece in pieces_of(text)]
    fixed = (piece if piece in NO_VALUES or piece.lower() in FAULTS else "" for piece in pieces)
    kept_apart = words.shape(text).partition("\0")[2]  # codes, names, units and hosts
    return Wording(text, "\0".join([" ".join(fixed), kept_apart, *code]))


@lru_cache(maxsize=256)
def pieces_of(text: str) -> tuple[re.Match[str], ...]:
    return tuple(_PIECE.finditer(text))
