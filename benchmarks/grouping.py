"""Grouping against labelled logs. Takes a folder of CSV files with EventId and Content, or of JSON
Lines files with runtime, bug and message.

Accuracy is the share of messages whose kind holds exactly the messages of their label, and exact is
the share of such labels. A label is hidden if it is never the first message of a kind. Kinds
are taken as they are at the end, with the values that have been learnt.
"""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

from alertd.mailer.kinds import history
from alertd.mailer.kinds.counting import count
from alertd.mailer.kinds.origin import Origin
from alertd.model import Event, SourceName
from alertd.state import aliases, sqlite
from benchmarks.measuring import table

START = 1_800_000_000  # any time will do


def kinds_of(messages):
    """The kind that each of some sources' messages ends up in, as they are read one by one."""
    with sqlite.in_memory() as state:
        ids = []
        for number, (source, message) in enumerate(messages):
            origin, now = Origin(SourceName.of("watch", source), "logs"), START + number
            [noted] = history.note(state, count(origin, [Event(message, key=1)], now), now)
            ids.append(noted.kind.id)
        targets = aliases.everything(state)
    return [targets.get(id_, id_) for id_ in ids]


def labelled(file):
    """Each message's label and kind."""
    with file.open(newline="", encoding="utf-8") as stream:
        if file.suffix == ".csv":
            rows = [(r["EventId"], "logs", r["Content"]) for r in csv.DictReader(stream)]
        else:
            rows = [(r["bug"], r["runtime"], r["message"]) for r in map(json.loads, stream)]
    return list(zip((row[0] for row in rows), kinds_of(row[1:] for row in rows), strict=True))


def score(file):
    rows, kinds, labels = labelled(file), defaultdict(list), defaultdict(list)
    for number, (label, kind) in enumerate(rows):
        kinds[kind].append(number)
        labels[label].append(number)
    right = [kind for kind in kinds.values() if kind == labels[rows[kind[0]][0]]]
    hidden = len(labels) - len({rows[kind[0]][0] for kind in kinds.values()})
    return sum(map(len, right)) / len(rows), len(right) / len(labels), hidden, len(labels)


if __name__ == "__main__":
    files = sorted(
        file for file in Path(sys.argv[1]).iterdir() if file.suffix in (".csv", ".jsonl")
    )
    scores = {file.stem: score(file) for file in files}
    accuracy, exact, hidden, labels = zip(*scores.values(), strict=True)
    scores["All"] = (mean(accuracy), mean(exact), sum(hidden), sum(labels))
    form = "accuracy {:.3f}, exact {:.3f}, {} of {} hidden"
    table(*((name, form.format(*each)) for name, each in scores.items()))
