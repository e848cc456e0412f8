"""Grouping against labelled logs. Takes a folder of CSV files with EventId and Content, or of JSON
Lines files with runtime, bug and message.

Accuracy is the share of messages whose kind holds exactly the messages of their label, and exact is
the share of such labels. A label is hidden if it is never the first message of a kind.
"""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

from alertd.mailer.kinds.counting import count
from alertd.mailer.kinds.origin import Origin
from alertd.model import Event, SourceName
from benchmarks.measuring import table


def kind_of(source, message):
    [found] = count(Origin(SourceName.of("watch", source), "logs"), [Event(message, key=1)], 0)
    return found.id


def labelled(file):
    """Each message's label and kind."""
    with file.open(newline="", encoding="utf-8") as stream:
        if file.suffix == ".csv":
            return [(r["EventId"], kind_of("logs", r["Content"])) for r in csv.DictReader(stream)]
        return [(r["bug"], kind_of(r["runtime"], r["message"])) for r in map(json.loads, stream)]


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
