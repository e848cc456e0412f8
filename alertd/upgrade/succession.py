"""Letting a kind from an earlier release keep its id, and so its mute, thread and mailings.

Earlier kinds that today's rules make one are merged. One that is only like a new kind lends it its
id, until events come that have that id by today's rules too.
"""

from contextlib import suppress
from dataclasses import replace

from alertd.mailer.kinds import merging
from alertd.mailer.kinds.sightings import Sighting
from alertd.model import KindCount, Nature
from alertd.state import aliases, kinds, mutes
from alertd.state.kinds import History
from alertd.state.store import Transaction
from alertd.upgrade.likeness import ComparedKind, Likeness, likeness


class Succession:
    """Gives the kinds of one batch the ids that an earlier release gave to the same errors.

    `earlier` has the ids of one source's earlier kinds, each with its keys if they have been worked
    out.
    """

    def __init__(self, tx: Transaction, earlier: dict[str, list[str]], now: float) -> None:
        self._tx = tx
        self._now = now
        for old in kinds.histories(tx, [id_ for id_, keys in earlier.items() if not keys]):
            earlier[old.kind.id] = _keys(old.kind)
            kinds.note_likeness(tx, old.kind.id, earlier[old.kind.id])
        # The keys that a new kind must have to be like each.
        self._keys_by_id = {id_: set(keys) for id_, keys in earlier.items() if keys}

    def known(self, seen: Sighting) -> KindCount:
        """A sighting's count, under the id of the earlier kind that it goes on from, if any."""
        tx, kind = self._tx, seen.kind
        has_history = bool(kinds.is_earlier(tx, kind.id))
        alike = self._alike(seen)
        same = [old for old, how in alike if how is Likeness.SAME and old.kind.id != kind.id]
        if has_history:
            same += kinds.histories(tx, [kind.id])
        if not (same or alike):
            return kind
        kept = self._chosen(kind, same or _most_alike(alike, kind.level))
        if same[1:]:
            self._merge(kept, same)
        kinds.mark_current(tx, kept.kind.id)
        if not has_history:
            aliases.add(tx, kind.id, kind.source, kept.kind.id, is_guess=True)
        return replace(kind, id=kept.kind.id)

    def _alike(self, seen: Sighting) -> list[tuple[History, Likeness]]:
        """The earlier kinds that are like a new one, and still have no successor."""
        keys = set[str]()
        with suppress(Exception):  # no event may stop the others, so this one is simply new
            keys = (new := ComparedKind(seen)).keys_as_new()
        ids = sorted(id_ for id_, needed in self._keys_by_id.items() if needed <= keys)
        found = []
        for old in kinds.histories(self._tx, ids):
            how = Likeness.NONE
            if kinds.is_earlier(self._tx, old.kind.id):
                with suppress(Exception):
                    how = likeness(ComparedKind(Sighting(old.kind)), new)
            if how:
                found.append((old, how))
        return found

    def _chosen(self, kind: KindCount, olds: list[History]) -> History:
        """The earlier kind whose id is kept: one that a person has decided on, or the first."""
        muted, ignored = mutes.muted(self._tx, self._now), mutes.ignored(self._tx)
        resolved = kinds.resolved(self._tx, kind.source)
        return max(
            olds,
            key=lambda old: (
                old.kind.family in ignored,
                muted.get(old.kind.family, 0),
                old.kind.id in resolved,
                old.kind.id == kind.id,
                -old.first_at,
            ),
        )

    def _merge(self, kept: History, olds: list[History]) -> None:
        """Merges earlier kinds into `kept`.

        The result is resolved if one of them was, and none of the open ones has happened since.
        """
        tx, target = self._tx, kept.kind.id
        resolved = {old.kind.id: kinds.resolved_at(tx, old.kind.id) or 0 for old in olds}
        last_open = max((old.last_at for old in olds if not resolved[old.kind.id]), default=0)
        merging.merge(tx, kept.kind.source, target, dict.fromkeys(resolved, ""))
        if max(resolved.values()) > last_open:
            kinds.resolve(tx, [target], max(resolved.values()))
        elif resolved[target]:
            kinds.reopen(tx, target, None)


def _most_alike(alike: list[tuple[History, Likeness]], level: str) -> list[History]:
    """The earlier kinds that fit best, and of these, those with that level if there are any."""
    best = max((how, old.kind.level == level) for old, how in alike)
    return [old for old, how in alike if (how, old.kind.level == level) == best]


def _keys(kind: KindCount) -> list[str]:
    """The words by which an earlier kind's successor is found. Empty if it can have none."""
    if kind.nature is Nature.ERROR:
        with suppress(Exception):  # a sample that cannot be read must not stop its source
            return sorted(ComparedKind(Sighting(kind)).keys_as_old())
    return []
