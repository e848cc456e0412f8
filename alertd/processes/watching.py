"""Seeing whether instances that have just been started stay up."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from alertd.errors import AlertdError
from alertd.processes import installed
from alertd.systemd import naming, runs

_WATCH = 4.0  # seconds
_LAST_LINES = 20


def require_up(units: Sequence[str], since: float) -> None:
    """Watches just started units for a few seconds, and raises if any does not stay up.

    The error has the last output of each process that fails.
    """
    if not (names := set(filter(None, map(naming.process_of, units)))):
        return
    give_up, failed = time.monotonic() + _WATCH, dict[str, runs.Run]()
    while names - failed.keys() and time.monotonic() < give_up:
        time.sleep(0.2)
        failed = {r.process: r for r in runs.recent(names, since) if r.failure and r.unit in units}
    failed = failed or {run.process: run for run in _ended_early(names, units, since)}
    if failed:
        time.sleep(runs.LAG)
        raise AlertdError(
            "\n\n".join(map(_described, failed.values())) + "\n\nIt does not stay up",
            "Mend that; `alertd logcat` has more.",
        )


def _ended_early(names: set[str], units: Sequence[str], since: float) -> Iterator[runs.Run]:
    """Yields the runs that exited at once with 0, though the run before had stayed up.

    They count as failures, since PHP's die() exits so.
    """
    ended = {
        run.unit: replace(run, failure="ended at once", failed_at=run.ended)
        for run in runs.recent(names, since)
        if run.unit in units and run.result == "ok"
    }
    for unit, run in ended.items():
        earlier = (r for r in runs.recent([run.process], 0) if r.unit == unit and r.began < since)
        last = next(earlier, None)
        if last and last.was_stopped and (last.ended or since) - last.began > _WATCH:
            yield run


def _described(run: runs.Run) -> str:
    """A failed run in words: its instance, its failure, and its last lines of output."""
    entries = runs.output(run, installed.uids(), run.failed_at, backwards=True)
    lines = [f"  {entry['MESSAGE']}" for entry in islice(entries, _LAST_LINES)]
    heading = f"{naming.label(run.unit)} {run.failure}"
    return "\n".join([f"{heading}:", *reversed(lines)]) if lines else heading
