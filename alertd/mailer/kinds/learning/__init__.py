"""Learning values from the log: three kinds that differ only in one place become one.

The three must have no trace, and the same source, level and codes. They go on under the first's id,
and so do later values in that place. What has been learnt is in the state, and changes in the same
commit as the counts.

What a person has resolved, muted, ignored or made an error covers what it covered then. Such a kind
counts as one of the three, but joins no other. It takes in new values only if it already did.
"""

from dataclasses import replace

from alertd.mailer.kinds import grouping, merging
from alertd.mailer.kinds.learning.places import places_in
from alertd.model import KindCount, Nature, family_of
from alertd.state import kinds, mutes, places
from alertd.state.places import Member
from alertd.state.store import Transaction

_ENOUGH = 3  # kinds with one pattern


def fold(tx: Transaction, kind: KindCount, now: float) -> tuple[KindCount, dict[str, str]]:
    """The count under the id that it is to have, and the kinds that have just joined that one.

    Those come with their values.
    """
    if not (values := _values_by_pattern(kind)):
        return kind, {}
    members = places.members(tx, values)
    learnt = [each for each in members if each.is_learnt]
    if learnt:
        target = next((each for each in learnt if each.kind == kind.id), learnt[0])
        return _join(tx, kind, target.kind, values[target.pattern], now)
    for pattern, value in values.items():
        its = [each for each in members if each.pattern == pattern]
        if all(each.kind != kind.id for each in its):
            its.append(Member(pattern, kind.id, value, len(its), is_learnt=False))
            places.add(tx, kind.source, its[-1])
        if len({each.value for each in its}) >= _ENOUGH and (free := _free(tx, its, now)):
            return _learn(tx, kind, free)
    return kind, {}


def _values_by_pattern(kind: KindCount) -> dict[str, str]:
    """A pattern is a checksum of all but one place. Like an id, it may end in a host."""
    if not (kind.peers and kind.sample and kind.nature is Nature.ERROR):
        return {}
    peers, slash, host = kind.peers.partition("/")
    try:
        found = places_in(kind.sample.message)
    except Exception:  # no event may stop the others, so this one stays a kind of its own
        return {}
    return {grouping.kind_id(peers, rest) + slash + host: value for rest, value in found}


def _join(
    tx: Transaction, kind: KindCount, target: str, value: str, now: float
) -> tuple[KindCount, dict[str, str]]:
    """Counts some events under the kind that has learnt their place, unless they have their own."""
    joined = {}
    if kind.id != target and _is_triaged(tx, kind.id, now):
        return kind, {}
    if kind.id != target and kinds.history(tx, kind.id):
        if _is_triaged(tx, target, now):
            return kind, {}
        joined = {kind.id: value}
        merging.merge(tx, kind.source, target, joined)
    return replace(kind, id=target, values=(value,)), joined


def _learn(
    tx: Transaction, kind: KindCount, members: list[Member]
) -> tuple[KindCount, dict[str, str]]:
    """Makes the first of some kinds with one pattern stand for all its values."""
    first, values = members[0], {each.kind: each.value for each in members}
    places.learn(tx, first)
    merging.merge(tx, kind.source, first.kind, values)
    if kind.id in values:
        kind = replace(kind, id=first.kind, values=(values[kind.id],))
    return kind, values


def _free(tx: Transaction, members: list[Member], now: float) -> list[Member]:
    """The members that no person has decided on, the first to be seen first."""
    free = [each for each in members if not _is_triaged(tx, each.kind, now)]
    seen = {h.kind.id: h.first_seen for h in kinds.histories(tx, [each.kind for each in free])}
    return sorted(free, key=lambda each: (seen.get(each.kind, now), each.turn))


def _is_triaged(tx: Transaction, kind: str, now: float) -> bool:
    """Whether a person has resolved, muted or ignored that very kind, or made it an error."""
    return mutes.is_decided(tx, family_of(kind), now) or bool(kinds.resolved_at(tx, kind))
