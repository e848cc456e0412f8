"""Whether grouping and masking take linear time, on texts made to provoke backtracking."""

import itertools
import timeit
from functools import partial

from alertd.mailer.kinds.alike import by_the_rules
from alertd.mailer.kinds.masking import mask
from alertd.text.whole_texts import entries_in
from benchmarks.measuring import table

ATOMS = [*"a1A./-_:=@'\"\\([{#, \n", "://", "user ", "token", "select ", "at ", "GET ", "Jan "]
ATOMS += ["`a` = ", "->a(", "values (", "params: [", ")", "session ", "Failing row contains ("]
ATOMS += ["{'a': ", "[a] => ", '["a"]=>int(', "?a=", "&", "\nX-A: ", "\n    a = ", "\\n", "#<A a="]
LEADS = ["", "select a from b ", "(SQL: insert into a values (", "(SQL: ", "A->b(", "LINE 1: "]
LEADS += ["password=", "x\n  at ", '{"msg":"', "x {'a': [", "{a=", "Array\n(\n[a] => ", "/a?b="]
LEADS += ['x\n  File "a", line 1\n    f()\n    └ ', "x {'error': '", 'i:0;s:1:"']
LENGTH = 2_000


def growth(function, lead, unit):
    """How many times longer a text of eight times the length takes, and that time."""
    texts = (lead + unit * (length // len(unit)) for length in (LENGTH, 8 * LENGTH))
    short, long = (
        min(timeit.repeat(partial(function, text), number=1, repeat=2)) for text in texts
    )
    return (long / short if long > 0.004 else 0), long, repr(lead + unit)


if __name__ == "__main__":
    pairs = map("".join, itertools.permutations(ATOMS, 2))
    cases = [*(("", unit) for unit in pairs), *itertools.product(LEADS, ATOMS)]
    rows = []
    for name, function in (
        ("Grouping", by_the_rules),
        ("Masking", mask),
        ("Reading", entries_in),
    ):
        results = [growth(function, *case) for case in cases]
        ratio, _, text = max(results)
        _, slowest, its_text = max(results, key=lambda result: result[1])
        rows.append(
            (name, f"at worst {ratio:.0f}× for {text}; {slowest * 1000:.0f} ms for {its_text}")
        )
    table(*rows)
