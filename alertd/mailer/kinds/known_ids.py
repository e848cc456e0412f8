"""The ids by which people know kinds, which may be those of others that they have joined."""

from collections.abc import Callable
from dataclasses import replace

from alertd import lazy
from alertd.mailer.kinds.sightings import Sighting
from alertd.model import KindCount, Nature, sequel_id
from alertd.state import aliases, kinds
from alertd.state.store import Transaction


class KnownIds:
    """Finds the ids by which people know a batch's kinds: those of aliases or of earlier kinds."""

    def __init__(self, tx: Transaction, now: float) -> None:
        self._tx = tx
        self._now = now
        # For each source that still has kinds of an earlier release, what finds their successors.
        self._successions: dict[str, Callable[[Sighting], KindCount] | None] = {}

    def of(self, seen: Sighting) -> KindCount:
        """A sighting's count, under the id by which its kind is known."""
        tx, kind = self._tx, seen.kind
        if kind.nature in (Nature.REMINDER, Nature.CLEARED):  # these go with their failure
            target = aliases.target_of(tx, kind.id.rpartition("/")[0])
            return replace(kind, id=sequel_id(target, kind.nature)) if target else kind
        if kind.nature is not Nature.ERROR:
            return kind
        if (is_earlier := kinds.is_earlier(tx, kind.id)) is not None:
            aliases.forget_guesses(tx, kind.id)
        elif target := aliases.target_of(tx, kind.id):
            kind, is_earlier = replace(kind, id=target), kinds.is_earlier(tx, target) or False
        if is_earlier is not False and (succeed := self._succession(kind.source)):
            return succeed(replace(seen, kind=kind))
        return kind

    def _succession(self, source: str) -> Callable[[Sighting], KindCount] | None:
        """The function that gives a source's kinds the ids that an earlier release gave them.

        It is None if the source has no such kinds left.
        """
        if source not in self._successions:
            self._successions[source] = None
            if earlier := kinds.earlier(self._tx, source):
                succession = lazy.load("alertd.upgrade.succession:Succession")
                self._successions[source] = succession(self._tx, earlier, self._now).known
        return self._successions[source]
