"""What is mailed of labelled logs, each read as a file with nothing configured.

Takes a folder in which each NAME.log has a NAME.json with `problems` and `optional`. Each of those
is a list of objects with a `count` of failures, and `words`, any one of which names the problem.

A problem is right if one kind has its count, and one of its words in the title. It is hidden if no
mailed kind has such a word anywhere. A kind is needless if it has no word of any label.
"""

import asyncio
import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from alertd.mailer import preview
from alertd.model import SourceName
from alertd.state import stores
from benchmarks.measuring import table
from tests.support.site import Site


def mailed(log):
    with tempfile.TemporaryDirectory() as directory:
        os.utime(shutil.copy(log, Path(directory, "app.log")), (0, 0))  # nobody writes to it
        site = Site(Path(directory), 1)
        site.set("file.app", path="app.log")
        config = site.config()
        with closing(stores.of(config, create=False)) as store:
            kinds = asyncio.run(preview.kinds(SourceName("file.app"), config, store, lambda _: 0))
    return kinds.errors


def names(text, label):
    return any(word.lower() in text.lower() for word in label["words"])


def all_text(kind):
    sample = (kind.sample.message, repr(kind.sample.fields)) if kind.sample else ()
    return "\n".join((kind.title, *sample, repr(kind.variants)))


def paired(problems, kinds):
    """For as many kinds as can be, the problem that each gets right. Labels may share words."""
    problem_of = {}

    def pair(problem, tried):
        for kind in kinds:
            if (
                kind.id not in tried
                and kind.count == problem["count"]
                and names(kind.title, problem)
            ):
                tried.add(kind.id)
                if kind.id not in problem_of or pair(problem_of[kind.id], tried):
                    problem_of[kind.id] = problem
                    return True
        return False

    for problem in problems:
        pair(problem, set())
    return problem_of


def score(log):
    labels, kinds = json.loads(log.with_suffix(".json").read_text()), mailed(log)
    problems, texts = labels["problems"], list(map(all_text, kinds))
    allowed = problems + labels.get("optional", [])
    return Counter(
        Logs=1,
        Problems=len(problems),
        Right=len(paired(problems, kinds)),
        Hidden=sum(not any(names(text, problem) for text in texts) for problem in problems),
        Needless=sum(not any(names(text, label) for label in allowed) for text in texts),
    )


if __name__ == "__main__":
    totals = Counter()
    for log in sorted(Path(sys.argv[1]).glob("*.log")):
        totals.update(score(log))
    table(*((name, str(count)) for name, count in totals.items()))
