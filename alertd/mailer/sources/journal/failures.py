"""Why a unit has failed, and what it said last."""

import signal
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from alertd.mailer.sources.journal.blocks import QUIET
from alertd.systemd import naming
from alertd.systemd.journal import Entry, Journal

FAILED = "MESSAGE_ID=d9b373ed55a64feb8242e02dbe79a49c"

_STOPPING = "de5b426a63be47a7b6ac3eaac82e2f6f"
_EXITED = "98e322203f7a4ed290d09fe03c09fe15"
_LAST_LINES = 40
_RESULTS = {
    "timeout": "ran past its timeout",
    "watchdog": "hung, and was killed by the watchdog",
    "oom-kill": "ran out of memory (its memory_limit, or the machine's)",
    "start-limit-hit": "failed too often, and is not started again",
    "resources": "could not be started",
}


@dataclass(frozen=True)
class UnitFailure:
    reason: str  # follows the unit's name
    output: str


def examine(failed: Entry, uids: Mapping[str, int | None]) -> UnitFailure | None:
    """None if it only took a requested stop badly."""
    life = _life(failed)
    ends = [entry for entry in life if entry["MESSAGE_ID"] in (_STOPPING, _EXITED)]
    if ends and ends[0]["MESSAGE_ID"] == _STOPPING and failed["UNIT_RESULT"] != "start-limit-hit":
        return None
    reason = _RESULTS.get(failed["UNIT_RESULT"])
    if not reason and ends:
        status = ends[0]["EXIT_STATUS"]
        reason = f"exited with status {status}"
        if ends[0]["EXIT_CODE"] != "exited":
            reason = f"was killed by {_signal_name(status)}"
    began = life[0].time if life else failed.time
    return UnitFailure(
        reason or f"failed ({failed['UNIT_RESULT']})", last_output(failed, began, uids)
    )


def last_output(event: Entry, began: float, uids: Mapping[str, int | None]) -> str:
    """journald may take in a process's last lines after the news of its end."""
    unit, invocation = event["UNIT"], event["INVOCATION_ID"]
    process = (naming.instance_of(unit) or ("",))[0]
    matches = [[f"_SYSTEMD_UNIT={unit}"], [f"SYSLOG_IDENTIFIER={naming.identifier(process)}"]]
    fields = ("MESSAGE", "SYSLOG_IDENTIFIER", "_SYSTEMD_UNIT", "_SYSTEMD_INVOCATION_ID", "_UID")
    lines: deque[str] = deque()
    with Journal(matches) as journal:
        journal.seek_time(event.time + QUIET)
        for entry in islice(journal.entries(fields, backwards=True), 100 * _LAST_LINES):
            if entry.time < began - QUIET or len(lines) == _LAST_LINES:
                break
            its_unit, its_run = entry["_SYSTEMD_UNIT"], entry["_SYSTEMD_INVOCATION_ID"]
            is_its = its_unit == unit or (not its_unit and naming.writer(entry, uids) == process)
            if is_its and (not its_run or not invocation or its_run == invocation):
                lines.appendleft(entry["MESSAGE"][:2000])
    return "\n".join(lines)


def _life(failed: Entry) -> list[Entry]:
    """What systemd has said about this one run of the unit."""
    if not failed["INVOCATION_ID"]:
        return []
    with Journal([["_PID=1", f"INVOCATION_ID={failed['INVOCATION_ID']}"]]) as journal:
        return list(journal.entries(("MESSAGE_ID", "EXIT_CODE", "EXIT_STATUS")))


def _signal_name(number: str) -> str:
    try:
        return signal.Signals(int(number)).name
    except ValueError:
        return f"signal {number}"
