"""Telling which events are the same error.

Hiding a new error behind an old one is far worse than splitting one in two, so only what plainly
varies is left out. With a stack trace, the code decides (`bugs`); without, the words do (`words`).
The rules look at one message at a time and learn nothing, so a kind is the same on every host and
after every restart. Each runs in time linear in the message. `shortcuts` only makes them quicker.
"""

import hashlib

from alertd.mailer.kinds.grouping import bugs, words
from alertd.text.parts import parts_of

# Part of every kind's id. Raise it when a change to the rules could give an old id a new meaning.
VERSION = 1


def shape(message: str) -> str:
    """The text that a message has in common with all the others of its kind."""
    parts = parts_of(message)
    if parts.has_trace:
        return bugs.shape(parts)
    said = words.shape(parts.before)
    return f"{said}\0{bugs.place_of(parts.place)}" if parts.place else said


def kind_id(*parts: str) -> str:
    """The id of the kind that some texts define: their checksum, and the rules' version."""
    digest = hashlib.blake2b("\0\0".join(parts).encode(errors="replace"), digest_size=10)
    return f"{digest.hexdigest()}.{VERSION}"
