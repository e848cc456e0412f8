"""Grouping against labelled logs. Takes a folder of CSV files with EventId and Content.

Accuracy is the share of messages whose kind holds exactly the messages of their label, averaged
over the files. A label is hidden if it is never the first message of a kind.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

from alertd.mailer.kinds.counting import count
from alertd.mailer.kinds.origin import Origin
from alertd.model import Event, SourceName
from benchmarks.measuring import table


def kind_of(message):
    [found] = count(Origin(SourceName("watch.logs"), "logs"), [Event(message, key=1)], 0)
    return found.id


def score(file):
    with file.open(newline="", encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    kinds, labels = defaultdict(list), defaultdict(list)
    for number, row in enumerate(rows):
        kinds[kind_of(row["Content"])].append(number)
        labels[row["EventId"]].append(number)
    right = sum(len(kind) for kind in kinds.values() if kind == labels[rows[kind[0]]["EventId"]])
    told = {rows[kind[0]]["EventId"] for kind in kinds.values()}
    return right / len(rows), len(labels) - len(told), len(labels)


if __name__ == "__main__":
    scores = {file.stem: score(file) for file in sorted(Path(sys.argv[1]).glob("*.csv"))}
    accuracy, hidden, labels = map(sum, zip(*scores.values(), strict=True))
    scores["All"] = (accuracy / len(scores), hidden, labels)
    table(*((name, f"accuracy {a:.3f}, {h} of {n} hidden") for name, (a, h, n) in scores.items()))
