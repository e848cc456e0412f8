"""Splitting a message into pieces: words, punctuation, and runs of words that may be one value.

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
from alertd.mailer.kinds.learning.vocabulary import BEFORE_VALUE, NO_VALUES, any_of
from alertd.text.parts import parts_of

_LONGEST_TEXT = 600  # characters

# Such as "O'Neil", "2-bed-flat", "1.100,00", "10:30" or "https://example.com/a".
_WORD = (
    r"""(?: [^\s,;:=()\[\]{}<>"'“”„«»‘’|.!?]++ | ['’.](?=\w) | [,:](?<=\d.)(?=\d) | :(?=//) )++"""
)
# A word that begins with a capital, a digit or a currency's sign.
_ITEM = rf"""(?: (?:Co|Dr|Mrs?|Ms|Mt|Prof|St|[A-Z])\.(?=\ [A-Z])
    | (?:next|last|this)\ [A-Z][a-z]{{2,5}}day
    | (?=[^\Wa-zß-ÿ_]|[$£€¥]|[+\#-][$£€¥]?\d) {_WORD} )"""
_NO_GRAMMAR = r"(?!(?:a|an|and|as|at|by|for|from|in|is|of|on|the|to|with)\ )"
_PARTICLE = r"(?:(?:al|am|bin|d[aeiou]|de[lnr]|dos|l[ae]|upon|van|von|&|of\ the)\ )"
_LINK = rf"(?:{_PARTICLE}|(?:and|of|the)\ )"
_COMMON = rf"{any_of(NO_VALUES)}\b"
# Two more words of the name must follow, as in "Dune: Part Two".
_COLON_IN_NAME = rf"(?<![A-Z]):(?=(?:\ (?!{_COMMON})[A-Z][a-z]++){{2}})\ "
_PIECE = re.compile(
    rf"""(?x)
      (?<!\w) ["'“„«‘] (?P<quoted> (?:[^"'“”«»‘’\n]|['’](?=\w)){{1,200}}+ ) ["'”“»’] (?!\w)
    # A file's name with spaces, where a value may begin.
    | (?: (?<=:\ ) | (?<=\ of\ ) ) (?: {_NO_GRAMMAR} [a-z]++\ ){{1,2}} {FILE_NAME}
    # A sentence's first word has a capital anyway, so only a further capital makes it a name.
    | (?: ^ | (?<=[:.!?;|\]-]\ ) ) (?: {any_of(BEFORE_VALUE)}(?![\w-]) | [A-Z][a-z]++
        (?=:\ |\ (?!(?:\d++\ )?[A-Z][^\W\d_A-Z]|[A-Z]['’]|{_PARTICLE}|[À-Þ])) )
    | (?=\w++\ (?:and|of)\ ) {_COMMON}  # "Export of Bergen" is no name
    | {_ITEM} (?: (?: ,?\ {_LINK}{{0,2}} | {_COLON_IN_NAME} ) {_ITEM} ){{0,11}}+
    | {_WORD}
    | [^\s.]  # a full stop may be part of a value, as in "Acme Co."
    """,
    re.MULTILINE,
)


class Wording(NamedTuple):
    """The text of a message in which values are looked for, and what no value can change."""

    text: str  # of a trace, what the exceptions say
    outline: str  # its common words, codes and frames, and how many pieces it has


@lru_cache(maxsize=256)
def wording_of(message: str) -> Wording | None:
    """A masked message's text and outline. None if it is cut, long, or has no frame of its own."""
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
    """A text's words, names, quotations and punctuation, in order."""
    return tuple(_PIECE.finditer(text))
