"""Telling which events are the same error.

Hiding a new error behind an old one is far worse than splitting one in two, so only what plainly
varies is left out: ids, numbers, times and addresses. Status and error codes stay. The rules look
at one message at a time and learn nothing, so a kind is the same on every host and after every
restart. Each runs in time linear in the message.
"""

import hashlib

from alertd.mailer.kinds.grouping import sql, traces, words
from alertd.mailer.kinds.grouping.shortcuts import Shortcuts
from alertd.mailer.kinds.grouping.traces import exception_in

__all__ = ["exception_in", "kind_id", "shape"]

# Part of every kind's id. Raise it when a change to the rules could give an old id a new meaning.
VERSION = 1


def by_the_rules(message: str) -> str:
    """What the messages of one kind have in common."""
    prose, place = traces.split(message)
    return words.shape(sql.without_values(prose)) + place


shape = Shortcuts(by_the_rules).shape


def kind_id(*parts: str) -> str:
    digest = hashlib.blake2b("\0\0".join(parts).encode(errors="replace"), digest_size=10)
    return f"{digest.hexdigest()}.{VERSION}"
