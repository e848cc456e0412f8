import re
from pathlib import Path

import pytest

from alertd.systemd.sandbox import settings
from tests.system.test_sandbox import follow_advice

LOGS = (
    "CREATE TABLE logs AS SELECT now() - n * interval '20 days' AS at FROM generate_series(1, 4) n"
)
CLEAN = '[clean.logs]\ntable = "logs"\nkeep = "1 month"\narchive = "/var/lib/alertd/archive"\n'


def test_both_units_have_one_sandbox():
    units = Path(__file__).parents[2] / "packaging/systemd"
    daemon, oneshot = (
        [line for line in settings((units / name).read_text(), "") if "ALERTD_SANDBOX" not in line]
        for name in ("alertd@.service", "alertd-cleaner.service")
    )
    assert daemon == oneshot


def test_untouched_it_deletes_nothing_and_then_cleans_as_a_daemon(shop):
    shop.sql(LOGS)
    shop.run("systemctl start alertd.target alertd-cleaner.service")
    assert "Nothing to clean" in shop.show("alertd@cleaner", "StatusText")
    shop.configure(CLEAN)
    shop.run("alertd reload --all")
    shop.await_mail("GRANT SELECT, DELETE ON public.logs TO alertd;", timeout=120)
    follow_advice(shop, 1)
    shop.run("systemctl reload alertd@cleaner")
    shop.until(lambda: "deleted 3 rows" in shop.run("journalctl -u alertd@cleaner"))
    assert shop.run("zcat /var/lib/alertd/archive/*.gz | wc -l") == "3\n"
    assert "deleted 0 rows" in shop.run("alertd clean")


def test_the_timer_catches_up_after_downtime(shop):
    shop.sql(f"{LOGS}; GRANT SELECT, DELETE ON logs TO alertd")
    shop.configure(CLEAN)
    shop.write(
        "/etc/systemd/system/alertd-cleaner.timer.d/a.conf", "[Timer]\nRandomizedDelaySec=0\n"
    )
    shop.run("systemctl enable --now alertd-cleaner.timer alertd@mailer")
    assert "the cleaner starts at boot" in shop.run("alertd check")
    shop.run("systemctl stop alertd-cleaner.timer")
    shop.run("touch -d '3 days ago' /var/lib/systemd/timers/stamp-alertd-cleaner.timer")
    shop.reboot()
    shop.until(lambda: "deleted 3 rows" in shop.run("journalctl -u alertd-cleaner"))
    shop.until(lambda: re.search(r"cleaner +timer +- +in \d", shop.run("alertd status", None)))
    shop.run("alertd restart --all")
    assert shop.show("alertd@cleaner", "ActiveState") == "inactive"
    shop.run("alertd stop cleaner")
    assert shop.show("alertd-cleaner.timer", "ActiveState") == "inactive"
    shop.run("apt-get purge --yes alertd")
    assert shop.run("find /etc /var/lib -name '*alertd*'") == "/var/lib/alertd\n"  # the archive


@pytest.mark.parametrize("unit", ["alertd@cleaner", "alertd-cleaner"])
def test_a_sqlite_file_of_another_user(shop, unit):
    def as_deploy(sql):
        code = f"import sqlite3; sqlite3.connect('/srv/app/app.db').executescript('''{sql}''')"
        shop.run(f'sudo -u deploy python3 -c "{code}"')

    shop.run("useradd deploy; install -d -o deploy -g deploy /srv/app")
    as_deploy("PRAGMA journal_mode = WAL; CREATE TABLE logs (at); INSERT INTO logs VALUES (1e9);")
    shop.configure(
        f'{CLEAN}[database.app]\nurl = "sqlite:////srv/app/app.db"\n[watch.errors]\nenabled = false'
    )
    if unit == "alertd@cleaner":  # running, though not enabled
        shop.run(f"systemctl start {unit}")
    follow_advice(shop, 4)
    shop.run(f"systemctl restart {unit}")
    shop.until(lambda: "deleted 1 row" in shop.run(f"journalctl -u {unit}"))
    as_deploy("INSERT INTO logs VALUES (2e9);")
