"""Schedules and imported programs, beside the real cron and Supervisor."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.site import toml
from tests.system.machine import sh


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param(1, 2, ["every", "skipped", "skipped-and-next"], id="spring"),
        pytest.param(2, 1, ["every", "starred"], id="autumn"),
    ],
)
def test_jobs_run_as_under_cron_when_the_clock_changes(machine, before, after, expected):
    """Zones that are about to change are made for it, so the time itself is left alone."""

    def ran(by):
        """The jobs that have run since the change."""
        lines = machine.run(f"touch /tmp/{by}; cat /tmp/{by}").splitlines()
        return sorted(name for name, at in map(str.split, lines) if int(at) >= change.timestamp())

    def job(name, by):
        return f"echo {name} $(date -u +%s) >> /tmp/{by}"

    def add_zone(name, shift):
        rules = (
            f"Zone {name} {before + shift} - AAA {change:%Y %b %d %H:%M}u\n{after + shift} - BBB"
        )
        machine.run(f"echo '{rules}' | zic -d /usr/share/zoneinfo -")

    def schedules(shift):
        # The first reading that is skipped or shown again, and the first after those.
        first, last = (change + timedelta(hours=hours + shift) for hours in (1, 2))
        return {
            "every": "* * * * *",
            "skipped": f"{first.minute} {first.hour} * * *",
            "skipped-and-next": f"{first.minute} {first.hour},{last.hour} * * *",
            "starred": f"* {first.hour} * * *" if before > after else "* * 1 7 *",
        }

    change = datetime.fromtimestamp((time.time() + 85) // 60 * 60, UTC)
    add_zone("Test/Host", 0)
    add_zone("Test/Abroad", 5)
    crontab = "".join(f"{at} root {job(name, 'cron')}\n" for name, at in schedules(0).items())
    machine.write("/etc/cron.d/test", crontab.replace("%", r"\%"))
    machine.run("ln -sf /usr/share/zoneinfo/Test/Host /etc/localtime; systemctl restart cron")
    sections = {}
    for by, shift, keys in (("host", 0, {}), ("abroad", 5, {"timezone": "Test/Abroad"})):
        for name, at in schedules(shift).items():
            process = {"user": "root", "command": sh(job(name, by)), "schedule": at}
            sections[f"process.{by}-{name}"] = process | keys
    machine.configure(toml(sections))
    machine.run("alertd apply")
    assert time.time() < change.timestamp()

    machine.until(lambda: set(ran("cron")) == set(expected), timeout=130)
    machine.until(lambda: ran("host") == ran("abroad") == expected)
    # One more firing, for which cron has no run, would start nothing.
    condition = machine.run("systemctl cat alertd-host-skipped | sed -n 's/^ExecCondition=//p'")
    assert machine.run(f"TRIGGER_UNIT=timer {condition}", expect=1) == ""
    time.sleep(2)
    assert ran("host") == ran("abroad") == expected


PROGRAMS = """\
[program:worker]
command=sh -c 'echo %(process_num)02d $A $B $(umask) $(ulimit -n) $PWD >> /tmp/out; exec sleep 999'
process_name=%(program_name)s_%(process_num)d
numprocs=2
user=www-data
environment=A="1";B=w%(process_num)d
umask=027
stopsignal=15

[program:graceful]
command=sh -c 'trap "echo asked > /tmp/winch; exit" WINCH; sleep 998 & wait'
stopsignal=WINCH
stopasgroup=true

[program:stays]
command=sleep 997 %(ENV_SYSTEMD_EXEC_PID)s
"""


def test_imported_programs_run_as_under_supervisor(machine):
    def outcome():
        machine.until(lambda: machine.run("cat /tmp/out", expect=None).count(" 0027 ") == 2)
        return machine.run("sort /tmp/out; rm /tmp/out")

    machine.write("/etc/supervisor/conf.d/shop.conf", PROGRAMS)
    machine.run("sed -i '/^.supervisord.$/a minfds=4000' /etc/supervisor/supervisord.conf")
    machine.run("systemctl restart supervisor")
    by_supervisor = outcome()
    assert by_supervisor == "00 1 w0 0027 4000 /\n01 1 w1 0027 4000 /\n"
    said = machine.run("alertd import supervisor /etc/supervisor/supervisord.conf")
    assert "# and remove [program:worker], remove [program:graceful]\n" in said
    machine.run("systemctl stop supervisor; rm /tmp/winch; alertd apply")
    assert outcome() == by_supervisor
    machine.run("alertd restart worker")
    assert outcome() == by_supervisor
    assert machine.run("alertd stop graceful >/dev/null; cat /tmp/winch") == "asked\n"
