"""When a schedule is due, as systemd has it."""

import re
import subprocess
from datetime import UTC, datetime

from alertd.config import schedules
from alertd.errors import Outage

_ELAPSE = re.compile(r"(?:Next elapse|\(in UTC\)): \w+ ([-\d]+ [:\d]+) UTC$", re.MULTILINE)


def next_time(schedule: str, after: float) -> float:
    """Raises an `Outage` if there is none."""
    if not (calendars := schedules.calendars(schedule)):
        raise Outage(f'"{schedule}" names no time; write a schedule such as "0 8 * * *"')
    command = ["systemd-analyze", "calendar", f"--base-time=@{int(after)}", "--"]
    try:
        done = subprocess.run([*command, *calendars], capture_output=True, text=True)
    except FileNotFoundError:
        raise Outage("a schedule takes systemd, which is not installed") from None
    if done.returncode:
        raise Outage(
            f'"{schedule}" is no schedule; write crontab\'s five fields, like "*/5 * * * *", or a '
            'calendar expression, like "Mon 08:00"'
        )
    if not (times := _ELAPSE.findall(done.stdout)):
        raise Outage(f'"{schedule}" never comes; correct the date')
    return datetime.fromisoformat(min(times)).replace(tzinfo=UTC).timestamp()
