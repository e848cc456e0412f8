"""What is wrong with jobs, workers and units is mailed, is shown, and is cleared."""

import re

from tests.support.site import toml
from tests.system.machine import sh


def wrong(host):
    status = host.json("alertd status", expect=None)
    assert status["healthy"] == (not status["conditions"])
    return {each["subject"]: each["reason"] for each in status["conditions"]}


def test_jobs_that_do_not_run_and_workers_that_do_not_stay(host):
    host.configure(toml({"recipient.dev": {"repeat_after": "1h"}}), "zz")
    host.write("/srv/work.sh", "exec sleep infinity")
    tick = {"command": "true", "schedule": "*:*:0/4"}
    stuck = {"command": sh("[ -e /srv/mended ] || sleep infinity"), "schedule": "*:*:0/4"}
    jobs = dict.fromkeys(("off", "masked", "stopped", "paused"), tick)
    workers = {"php": {"command": "sh /srv/work.sh"}, "batch": {"command": "true"}}
    host.apply(**jobs, **workers, pile={**stuck, "overlap": True})
    host.write("/srv/work.sh", "echo No database")
    held_back = "[Unit]\nConditionPathExists=/srv/mended"
    host.write("/etc/systemd/system/alertd-masked.service.d/a.conf", held_back)
    host.run("""
        systemctl stop alertd-off.timer; alertd stop stopped; alertd pause paused
        systemctl daemon-reload; sleep 1; systemctl restart alertd-php@1 || true
    """)
    assert wrong(host)["process.off"] == "no longer runs: its timer is off"
    for words in (
        "php keeps ending at once",
        "off no longer runs",
        "masked has missed",
        "pile hangs",
    ):
        host.await_mail(words, "dev", timeout=90)
    troubled = ["masked", "off", "php", "pile"]
    assert sorted(wrong(host).keys() - {"incident"}) == [f"process.{name}" for name in troubled]
    assert host.run("alertd status", expect=1).endswith("Unhealthy. Paused: paused\n")

    host.write("/srv/work.sh", "exec sleep infinity")
    host.run("touch /srv/mended; alertd start off; systemctl stop 'alertd-pile@*'")
    host.until(lambda: not wrong(host))
    host.until(lambda: sum(mail.events for mail in host.mails("dev")) == 2 * len(troubled))
    said = "".join(mail.text for mail in host.mails("dev"))
    assert sorted(set(re.findall(r"(\w+) (?:works|keeps to its schedule) again", said))) == troubled
    assert not re.search(r"process\.(stopped|paused|batch)", said)


def test_a_unit_that_comes_back_and_a_config_that_is_not_in_force(host):
    host.configure('[journal.web]\nunits = ["web"]\npriority = "error"', "journal")
    assert wrong(host) == {"mailer": "The config has changed, and is not in force: [journal.web]"}
    host.write("/srv/web.sh", "echo ERROR No port >&2; exit 1")
    host.write("/etc/systemd/system/web.service", "[Service]\nExecStart=sh /srv/web.sh")
    host.run("alertd reload mailer; systemctl start web")
    host.await_mail("web.service exited with status 1")
    assert list(wrong(host)) == ["web.service"]
    host.write("/srv/web.sh", "exec sleep infinity")
    host.run("systemctl start web")
    host.await_mail("web.service works again")
    assert (wrong(host), len(host.mails())) == ({}, 2)

    host.apply(a={"command": "sleep infinity"})
    host.configure(toml({"process.a": {"count": 2}}), "zz")
    host.run("alertd reload mailer")
    assert wrong(host)["process.a"] == "It has changed since it was applied"
    host.run("alertd apply; alertd status; systemctl disable alertd@mailer")
    assert wrong(host) == {"mailer": "It would not start at boot"}
    assert "will start at boot" in host.run("alertd start mailer; alertd status")
