"""The mails of a simulated week, and how long each real problem waits, beside release 0.2.0.

Usage: scripts/bench week [--seed NUMBER] [--mails]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from enum import Enum
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import week_logs
from benchmarks.week_logs import HOUR, PROBLEMS

RELEASE = "418db44"
ROOT = Path(__file__).parent.parent


class Mail(NamedTuple):
    time: float
    id: str
    reply_to: str | None
    subject: str
    text: str

    def tells_of(self, problem):
        return problem.is_in(self.subject) or problem.is_in(self.text)


class Use(Enum):
    """What a mail is good for. It counts as the first of these that fits."""

    SUMMARY = "The summary"
    FIRST = "The first about a problem"
    THREAD = "An outage's follow-up or all-clear, in its thread"
    REMINDER = "A reminder of a problem that goes on, an hour or more after the last"
    LATE = "The last count of a problem that is over"
    AGAIN = "Needless: about a problem that was mailed within the hour"
    NOISE = "Needless: about scanners only"


def use_of(mail, earlier):
    if "summary" in mail.subject.lower():
        return Use.SUMMARY
    uses = {_use_for(problem, mail, earlier) for problem in PROBLEMS if mail.tells_of(problem)}
    return next((use for use in Use if use in uses), Use.NOISE)


def _use_for(problem, mail, earlier):
    """What a mail is good for, as far as one of its problems goes."""
    told = [each for each in earlier if each.tells_of(problem)]
    if not told:
        return Use.FIRST
    if problem.is_outage and mail.reply_to == told[0].id:
        return Use.THREAD
    if mail.time - told[-1].time < HOUR:
        return Use.AGAIN
    return Use.REMINDER if mail.time < problem.ended else Use.LATE


def uses_of(mails):
    return [use_of(mail, mails[:number]) for number, mail in enumerate(mails)]


def wait(problem, mails):
    """The time from a problem's first entry to the first mail that tells of it."""
    told = next((mail.time for mail in mails if mail.tells_of(problem)), None)
    return "never" if told is None else f"{told - problem.began:.0f} s"


def mails_of(seed, tree):
    """The mails that the code in a tree sends in the week."""
    command = [sys.executable, ROOT / "benchmarks/week_replay.py", str(seed)]
    environment = os.environ | {"PYTHONPATH": str(tree), "TZ": "UTC"}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    return [Mail(*each) for each in json.loads(done.stdout)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mails", action="store_true", help="also list this version's mails")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as released, ThreadPoolExecutor() as pool:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-xC", released], input=archive, check=True)
        runs = list(pool.map(partial(mails_of, options.seed), [ROOT, released]))
    if options.mails:
        for mail, use in zip(runs[0], uses_of(runs[0]), strict=True):
            print(f"{datetime.fromtimestamp(mail.time, UTC):%a %X} {use.name:8} {mail.subject}")
    counts = [Counter(uses_of(mails)) for mails in runs]
    print(f"{len(week_logs.entries(options.seed)):,} entries.\n")
    _table(
        "Mails",
        [(use.value, *(each[use] for each in counts)) for use in Use] + [("All", *map(len, runs))],
    )
    _table("Wait", [(each.name, *(wait(each, mails) for mails in runs)) for each in PROBLEMS])


def _table(heading, rows):
    print(f"| {heading} | Now | 0.2.0 |\n|---|---|---|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")
    print()


if __name__ == "__main__":
    main()
