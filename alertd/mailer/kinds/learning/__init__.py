"""Learning values from the log: kinds that differ only where three values have stood become one.

They must have the same source, level and codes, and with a trace the same frames. They go on under
the first's id, and so do later values in those places. What has been learnt is in the state, as a
few examples of each kind, and changes in the same commit as the counts.

What a person has resolved, muted, ignored or made an error covers what it covered then. Such a kind
counts as one of the three, but joins no other. It takes in new values only if it already did.
"""

from collections.abc import Sequence
from dataclasses import replace

from alertd.mailer.kinds import grouping, merging
from alertd.mailer.kinds.learning.comparing import ENOUGH, values_among
from alertd.mailer.kinds.learning.wording import wording_of
from alertd.model import KindCount, Nature, family_of
from alertd.state import examples, kinds, mutes
from alertd.state.examples import Example
from alertd.state.store import Transaction

_MOST_COMPARED = 20  # examples, for one message


def fold(
    tx: Transaction, kind: KindCount, peers: str, now: float
) -> tuple[KindCount, dict[str, str]]:
    """A count under the id of the kind that it folds into, and the kinds that have just joined it.

    Those are given by id, each with its values. Only kinds with the same `peers` are compared: it
    is an id of all that makes a kind besides its message.
    """
    if not (new := _example_of(kind, peers)):
        return kind, {}
    own = examples.of_kind(tx, kind.id)
    is_learnt = any(each.is_learnt for each in own)
    is_wanted = len(own) < ENOUGH and all(each.message != new.message for each in own)
    if not (is_learnt or is_wanted):
        return kind, {}
    others = examples.with_outline(tx, new.outline, _MOST_COMPARED)
    if not (own or _is_triaged(tx, kind.id, now) or kinds.history(tx, kind.id)):
        for target in dict.fromkeys(each.kind for each in others if each.is_learnt):
            if values := _values(new, [each for each in others if each.kind == target]):
                return replace(kind, id=target, values=(values[kind.id],)), {}
    if is_wanted:
        examples.add(tx, kind.source, outline=new.outline, kind=kind.id, message=new.message)
    if not is_learnt and all(each.kind == kind.id for each in others):
        return kind, {}
    return _learn(tx, kind, _values(new, others), now)


def _example_of(kind: KindCount, peers: str) -> Example | None:
    """A count's sample as an example, or None if no values can be learnt from it.

    Like an id, its outline may end in a host.
    """
    if not (peers and kind.sample and kind.nature is Nature.ERROR):
        return None
    try:
        wording = wording_of(kind.sample.message)
    except Exception:  # no event may stop the others, so this one stays a kind of its own
        return None
    if not wording:
        return None
    peers, slash, host = peers.partition("/")
    outline = grouping.kind_id(peers, wording.outline) + slash + host
    return Example(outline, number=0, kind=kind.id, message=wording.text, is_learnt=False)


def _values(new: Example, others: Sequence[Example]) -> dict[str, str]:
    """The values of each kind that differs from `new` only in values, by id. `new`'s is last."""
    try:
        values = values_among(new.message, tuple(each.message for each in others))
    except Exception:  # no event may stop the others
        return {}
    if not values:
        return {}
    in_order = sorted(others, key=lambda each: each.number)
    alike = (each for each in in_order if each.message in values and each.kind != new.kind)
    return {each.kind: values[each.message] for each in [*alike, new]}


def _learn(
    tx: Transaction, kind: KindCount, values: dict[str, str], now: float
) -> tuple[KindCount, dict[str, str]]:
    """Merges the kinds in `values` into the oldest, except those that a person has triaged.

    Returns the count under its id after that, and the merged kinds with their values.
    """
    free = {id_: value for id_, value in values.items() if not _is_triaged(tx, id_, now)}
    if len(free) < 2:
        return merging.with_value(kind, values.get(kind.id, "")), {}
    seen = {each.kind.id: each.first_seen for each in kinds.histories(tx, list(free))}
    first = min(free, key=lambda id_: seen.get(id_, now))
    merging.merge(tx, kind.source, first, free)
    examples.learn(tx, first)
    if kind.id in free:
        kind = replace(kind, id=first, values=(free[kind.id],))
    return kind, free


def _is_triaged(tx: Transaction, kind: str, now: float) -> bool:
    """Whether a person has resolved, muted or ignored that very kind, or made it an error."""
    return mutes.is_decided(tx, family_of(kind), now) or bool(kinds.resolved_at(tx, kind))
