"""The journal's position up to format 8, which had the text of entries yet to be counted."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from alertd.mailer.sources.journal import deaths, failing
from alertd.mailer.sources.journal.batches import CarriedLine, JournalPosition
from alertd.mailer.sources.journal.failing import Failing
from alertd.model import SourceName
from alertd.state import sources
from alertd.state.store import Transaction
from alertd.stored import from_json, to_json


def convert(tx: Transaction) -> None:
    """Rewrites each host's position in the journal."""
    for key, stored in sources.positions(tx).items():
        if key.partition("@")[0] == "journal":
            sources.advance(tx, key, to_json(position_of(stored)))


def position_of(stored: str) -> JournalPosition:
    """Today's position for one that an older release has stored."""
    position = from_json(JournalPosition, stored)
    states = {name: _failing(state) for name, state in position.failing.items()}
    return replace(position, failing=states, carried=tuple(_carried(json.loads(stored))))


def _failing(old: Failing) -> Failing:
    """The failures with their cause as today's rules word it, lest the next one seem to differ.

    The last death keeps its own, which makes the id that its mails have had.
    """
    last = old.last
    cause = deaths.cause_of(last.title, last.output)
    causes = tuple(cause if each == last.cause else each for each in old.causes)
    proof = failing.proof_after(last.time - last.began, is_first=False)
    return replace(old, causes=causes, proof=proof, events=0 if old.is_lasting else old.count)


def _carried(old: dict[str, Any]) -> Iterator[CarriedLine]:
    """The entries that were held back whole, and then those that were still open."""
    blocks = [("", block) for block in old.get("held", ())]
    blocks += ((key.rpartition(" ")[2], block) for key, block in old.get("open_blocks", {}).items())
    for stream, block in blocks:
        source = SourceName(block["source"])
        yield CarriedLine(
            source, block["unit"], stream, block["priority"], block["time"], block["text"]
        )
