"""Who gets the stop signal, and when; and what a signal from elsewhere leads to."""

import time

from tests.system.machine import sh

TASKS = """
import pathlib, time
from celery import Celery

app = Celery(broker="filesystem://")
app.conf.broker_transport_options = {"data_folder_in": "queue", "data_folder_out": "queue"}

@app.task(name="bake")
def bake():
    pathlib.Path("began").touch()
    while not pathlib.Path("../go").exists():
        time.sleep(0.1)
    pathlib.Path("finished").touch()
"""
CELERY = "celery --app tasks worker --concurrency 1 --without-mingle --without-gossip"

# Notes each signal that it gets, and leaves a second after the first.
WORKER = """
import os, signal, time

def note(what):
    with open(f"/tmp/{os.environ['ALERTD_PROCESS']}", "a") as notes:
        print(what, file=notes)

asked = []
for each in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1):
    signal.signal(each, lambda number, _: asked.append(note(signal.Signals(number).name)))
note("ready")
while not asked:
    time.sleep(0.05)
time.sleep(1)
note("finished")
"""
WORK = "python3 /srv/worker.py"


def bash(script):
    return ["bash", "-c", script]


def notes(host, name):
    return host.run(f"cat /tmp/{name} 2>&-", expect=None).split()


def test_celery_finishes_its_running_task(host):
    ways = {
        "plain": {"command": CELERY},
        "wrapped": {"command": sh(f"{CELERY}; echo over")},
        "group": {"command": CELERY, "stop_as_group": True},
    }
    for name in ways:
        host.write(f"/srv/{name}/tasks.py", TASKS)
        host.run(f"mkdir /srv/{name}/queue; chown -R nobody /srv/{name}")
    host.apply(**{name: keys | {"directory": f"/srv/{name}"} for name, keys in ways.items()})
    for name in ways:
        host.run(f"cd /srv/{name}; sudo -u nobody celery --app tasks call bake")
    host.until(lambda: len(list(host.root.glob("srv/*/began"))) == len(ways))

    host.run("systemctl stop --no-block 'alertd-*@1.service'")
    host.until(lambda: host.run("alertd logcat -n 999").count("Warm shutdown") == len(ways))
    host.run("sleep 1; touch /srv/go; timeout 60 alertd stop plain wrapped")
    assert host.run("cd /srv; ls */finished").split() == ["plain/finished", "wrapped/finished"]


def test_the_worker_behind_any_wrapper_is_asked_once_and_finishes(host):
    host.write("/srv/worker.py", WORKER)
    wrappers = {
        "dash": {"command": sh(f"{WORK}; echo over")},
        "nested": {"command": bash(f"flock /tmp/lock sh -c '{WORK}; echo over'; echo over")},
        "background": {"command": sh(f"{WORK} & wait")},
        "detached": {"command": sh(f"setsid --fork {WORK}; exec sleep infinity")},
        "trapping": {"command": bash(f"trap 'echo tidying' TERM; {WORK}; echo over")},
        "ignoring": {"command": sh(f"trap '' TERM; {WORK}; echo over")},
        "forwarding": {"command": bash(f"trap 'kill -USR1 $!; wait' TERM; {WORK} & wait")},
        "interrupted": {"command": bash(f"{WORK}; echo over"), "stop_signal": "INT"},
        "quitting": {"command": bash(f"{WORK}; echo over"), "stop_signal": "QUIT"},
        "asked": {"command": sh(f"{WORK}; echo over"), "stop_command": "kill $MAINPID"},
        "overruled": {"command": sh(f"{WORK}; echo over")},
        "su": {"command": ["su", "-s", "/bin/sh", "-c", f"exec {WORK}", "nobody"], "user": "root"},
        "job": {"command": sh(f"{WORK}; echo over"), "schedule": "@yearly"},
    }
    signals = {"interrupted": "SIGINT", "quitting": "SIGQUIT"}
    signals |= {"forwarding": "SIGUSR1", "overruled": "SIGUSR1"}
    drop_in = "/etc/systemd/system/alertd-overruled@.service.d/override.conf"
    host.write(drop_in, "[Service]\nKillSignal=SIGUSR1\n")
    host.apply(**{name: keys | {"stop_timeout": "1h"} for name, keys in wrappers.items()})
    host.run("systemctl start alertd-job@1")
    host.until(lambda: all(notes(host, name) for name in wrappers))
    host.run(f"timeout 60 alertd stop {' '.join(wrappers)}")
    host.run("pgrep -u nobody -f 'worker.py|sleep'", expect=1)
    assert {name: notes(host, name) for name in wrappers} == {
        name: ["ready", signals.get(name, "SIGTERM"), "finished"] for name in wrappers
    }
    assert "Traceback" not in host.run("alertd logcat -n 999")


def test_children_are_left_alone_until_the_parent_has_gone_or_its_time_is_over(host):
    host.write("/srv/worker.py", WORKER)
    deaf = "import os, signal; signal.signal(signal.SIGTERM, lambda *_: None); os.system('{}')"
    task = "echo ready > /tmp/loop; until [ -e /tmp/go ]; do sleep 0.1; done; echo done > /tmp/loop"
    host.apply(
        loop={"command": sh(f"trap exit TERM; while :; do sh -c '{task}'; done")},
        deaf={"command": ["python3", "-c", deaf.format(f"exec {WORK}")], "stop_timeout": "4s"},
    )
    host.until(lambda: notes(host, "loop") and notes(host, "deaf"))
    began = time.monotonic()
    host.run("systemctl stop --no-block alertd-loop@1 alertd-deaf@1")
    host.until(lambda: "SIGTERM" in notes(host, "deaf"))
    assert time.monotonic() - began >= 4
    host.run("touch /tmp/go; alertd stop loop deaf; ! pgrep -u nobody")
    assert notes(host, "deaf") == ["ready", "SIGTERM", "finished"]
    assert notes(host, "loop") == ["done"]


def test_on_failure_restarts_after_any_deadly_signal_but_not_after_success_or_a_stop(host):
    signals = ("TERM", "HUP", "INT", "PIPE", "KILL")
    worker = {"command": "sleep infinity", "restart": "on-failure"}
    host.apply(a=worker | {"count": len(signals)}, done=worker | {"command": "true"}, b=worker)
    host.run("alertd stop b")
    for number, name in enumerate(signals, 1):
        host.run(f"kill -{name} {host.show(f'alertd-a@{number}', 'MainPID')}")
    host.until(lambda: host.show("'alertd-a@*'", "NRestarts").split() == ["1"] * len(signals))
    host.until(lambda: host.run("pgrep -cx sleep", expect=None) == f"{len(signals)}\n")
    assert host.show("alertd-done@1 alertd-b@1", "ActiveState").split() == ["inactive"] * 2
    host.await_mail("a was killed by SIG")
