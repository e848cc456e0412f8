"""A kind that was known under earlier rules keeps its id, and so its mute, thread and mailings.

Earlier kinds that today's rules make one are merged. One that is only like a new kind lends it its
id, until events come that have that id by today's rules too.
"""

from contextlib import suppress
from dataclasses import replace

from alertd.mailer.kinds import merging
from alertd.mailer.kinds.likeness import Likeness, Portrait, likeness
from alertd.model import KindCount, Nature
from alertd.state import aliases, kinds, mutes
from alertd.state.kinds import History
from alertd.state.store import Transaction


class Succession:
    """Finds the ids by which the kinds of one batch are known."""

    def __init__(self, tx: Transaction, now: float) -> None:
        self._tx = tx
        self._now = now
        self._earlier: dict[str, dict[str, set[str]]] = {}  # keys, by source and id

    def known(self, kind: KindCount) -> KindCount:
        """The count, under the id by which its kind is known."""
        tx = self._tx
        if kind.nature in (Nature.REMINDER, Nature.CLEARED):  # these go with their failure
            failure, _, suffix = kind.id.rpartition("/")
            target = aliases.target_of(tx, failure)
            return replace(kind, id=f"{target}/{suffix}") if target else kind
        if kind.nature is not Nature.ERROR:
            return kind
        if (is_earlier := kinds.is_earlier(tx, kind.id)) is not None:
            aliases.forget_guesses(tx, kind.id)
        elif target := aliases.target_of(tx, kind.id):
            kind, is_earlier = replace(kind, id=target), kinds.is_earlier(tx, target) or False
        if is_earlier is False or not self._keys_by_id(kind.source):
            return kind
        return self._succeed(kind, has_history=bool(is_earlier))

    def _succeed(self, kind: KindCount, *, has_history: bool) -> KindCount:
        tx = self._tx
        alike = self._alike(kind)
        same = [old for old, how in alike if how is Likeness.SAME and old.kind.id != kind.id]
        if has_history:
            same += kinds.histories(tx, [kind.id])
        if not (same or alike):
            return kind
        kept = self._chosen(kind, same or _likest(alike, kind.level))
        if same[1:]:
            self._merge(kept, same)
        kinds.settle(tx, kept.kind.id)
        if has_history:
            return replace(kind, id=kept.kind.id)
        aliases.add(tx, kind.id, kind.source, kept.kind.id, is_guess=True)
        # A process's source takes the new wording of a cause for a new cause.
        cleared = kinds.history(tx, f"{kept.kind.id}/{Nature.CLEARED.value}")
        was_over = bool(cleared and cleared.last_seen >= kept.last_seen)
        return replace(kind, id=kept.kind.id, is_news=kind.is_news and was_over)

    def _alike(self, kind: KindCount) -> list[tuple[History, Likeness]]:
        """The earlier kinds that are like a new one, and still have no successor."""
        keys = set[str]()
        with suppress(Exception):  # no event may stop the others, so this one is simply new
            keys = (new := Portrait(kind)).keys_as_new()
        ids = sorted(id_ for id_, its in self._keys_by_id(kind.source).items() if its <= keys)
        found = []
        for old in kinds.histories(self._tx, ids):
            how = Likeness.NONE
            if kinds.is_earlier(self._tx, old.kind.id):
                with suppress(Exception):
                    how = likeness(Portrait(old.kind), new)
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
        """Makes earlier kinds one, which is resolved if none has happened since one of them was."""
        tx, target = self._tx, kept.kind.id
        resolved = {old.kind.id: kinds.resolved_at(tx, old.kind.id) or 0 for old in olds}
        last_open = max((old.last_at for old in olds if not resolved[old.kind.id]), default=0)
        merging.merge(tx, kept.kind.source, target, dict.fromkeys(resolved, ""))
        if max(resolved.values()) > last_open:
            kinds.resolve(tx, [target], max(resolved.values()))
        elif resolved[target]:
            kinds.reopen(tx, target, None)

    def _keys_by_id(self, source: str) -> dict[str, set[str]]:
        """A source's earlier kinds, each with the keys that a new kind must have to be like it."""
        if source not in self._earlier:
            earlier = kinds.earlier(self._tx, source)
            unread = [id_ for id_, keys in earlier.items() if not keys]
            for old in kinds.histories(self._tx, unread):
                earlier[old.kind.id] = _keys(old.kind)
                kinds.note_likeness(self._tx, old.kind.id, earlier[old.kind.id])
            self._earlier[source] = {id_: set(keys) for id_, keys in earlier.items() if keys}
        return self._earlier[source]


def _likest(alike: list[tuple[History, Likeness]], level: str) -> list[History]:
    """The earlier kinds that fit best, and of these, those with that level if there are any."""
    best = max((how, old.kind.level == level) for old, how in alike)
    return [old for old, how in alike if (how, old.kind.level == level) == best]


def _keys(kind: KindCount) -> list[str]:
    if kind.nature is Nature.ERROR:
        with suppress(Exception):  # a sample that cannot be read must not stop its source
            return sorted(Portrait(kind).keys_as_old())
    return []
