import json

MAILER = "alertd@mailer"


def test_the_journal_filters_by_priority(shop):
    shop.sql("REVOKE ALL ON errors FROM alertd")
    shop.run(f"systemctl start {MAILER}")
    errors = shop.until(lambda: shop.run(f"journalctl -q -o cat -u {MAILER} -p err"))
    assert "GRANT SELECT ON public.errors TO alertd;" in json.loads(errors)["message"]
    assert "Watching 1 table and the journal" in shop.run(f"journalctl -u {MAILER}")
    shop.until(lambda: "GRANT SELECT" in shop.run(f"systemctl status {MAILER} -n0"))


def test_a_hung_daemon_is_restarted_and_a_killed_one_comes_back(shop):
    shop.write(f"/etc/systemd/system/{MAILER}.service.d/a.conf", "[Service]\nWatchdogSec=8\n")
    shop.run(f"systemctl start {MAILER}")
    for restarts, name in enumerate(["STOP", "KILL"], 1):
        shop.run(f"kill -{name} {shop.show(MAILER, 'MainPID')}")
        shop.log(f"after {name}")
        shop.await_mail(f"after {name}")
        assert shop.show(MAILER, "NRestarts") == str(restarts)
    assert "Watchdog timeout" in shop.run(f"journalctl -u {MAILER}")


def test_a_bad_config_fails_a_reload_and_does_not_loop(shop):
    shop.run(f"systemctl enable --now {MAILER}")
    pid = shop.show(MAILER, "MainPID")
    shop.configure("[smtp]\nprot = 25")
    shop.run(f"systemctl reload {MAILER}", expect=1)
    assert "did you mean port?" in shop.show(MAILER, "StatusText")
    assert "did you mean port?" in shop.run("alertd restart mailer", expect=78)
    assert shop.json("alertd status", expect=1)["daemons"][0]["state"] == "running"
    shop.log("still here")
    shop.await_mail("still here")

    shop.configure("[smtp]\nport = 25")
    shop.run(f"systemctl reload {MAILER}; alertd status")
    assert shop.show(MAILER, "MainPID") == pid

    shop.configure("[smtp]\nprot = 25")
    shop.run(f"systemctl restart {MAILER}", expect=1)
    assert shop.show(MAILER, "SubState") == "failed"  # and not auto-restart
    assert shop.show(MAILER, "ExecMainStatus") == "78"
    assert "did you mean port?" in shop.json("alertd status", expect=1)["daemons"][0]["error"]


def test_it_returns_after_a_reboot_with_the_database_late(shop):
    assert "would not start at boot" in shop.run("alertd check")
    shop.run(f"systemctl enable {MAILER}; systemctl disable postgresql")
    assert "starts at boot" in shop.run("alertd check")
    shop.log("from before")
    shop.reboot()
    shop.until(lambda: "cannot connect" in shop.show(MAILER, "StatusText"))
    shop.run("systemctl start postgresql")
    shop.await_mail("from before", timeout=90)
    assert shop.show(MAILER, "NRestarts") == "0"


def test_the_control_panel(shop):
    assert "systemctl enable --now" in shop.run("alertd status", expect=1)
    shop.run("alertd start --all; alertd pause mailer; alertd restart mailer")
    shop.log("while paused")
    status = shop.json("alertd status")
    assert (status["daemons"][0]["state"], status["sources"][0]["backlog"]) == ("paused", 1)
    shop.run("alertd resume mailer")
    shop.await_mail("while paused")
    assert "Use sudo" in shop.run("sudo -u nobody alertd stop mailer", expect=1)
    shop.run("alertd stop mailer")
    assert shop.show(MAILER, "ActiveState") == "inactive"
    shop.run("systemctl start alertd.target")
    assert shop.show(MAILER, "ActiveState") == "active"
    shop.run("alertd preview errors; alertd test-mail; systemctl stop alertd.target")
    shop.until(lambda: shop.show(MAILER, "ActiveState") == "inactive")
    shop.run("alertd run mailer --once")
    assert shop.run("find /var/lib/alertd ! -user alertd") == ""
