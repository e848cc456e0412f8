"""From a crontab to a drop-in."""

import re

import pytest

from tests.support.importing import imported


def test_a_crontab_with_a_user_column(site):
    text = (
        "\ufeff# m h dom mon dow user command\r\n"
        "* * * * *\tnobody cd /srv/shop/current && php artisan schedule:run >> /dev/null 2>&1\r\n"
        'MAILTO="ann@example.com, root"\r\nSHELL = /bin/bash\r\nHOME=/srv\r\n'
        "@reboot root [ -x /opt/warm.sh ] && nice -n5 /opt/warm.sh $(date +\\%F)\r\n"
        'MAILTO=""\r\n  5 4 * * sun root /opt/warm.sh  '
    )
    said = imported(site, "crontab", "cron.d/shop", text)
    config = site.config()
    assert list(config.process) == ["shop-schedule-run", "warm", "warm-2"]
    first, second, third = config.process.values()
    assert first.environment == {"SHELL": "/bin/sh", "PATH": "/usr/bin:/bin"}
    assert (first.user, first.directory, first.mail_output) == ("nobody", None, "all")
    assert second.command == (
        *("/bin/bash", "-c"),
        "[ -x /opt/warm.sh ] && nice -n5 /opt/warm.sh $(date +%F)",
    )
    assert (second.schedule, str(second.directory)) == ("@reboot", "/srv")
    assert (third.schedule, third.mail_output) == ("5 4 * * sun", "never")
    assert {r.to[0]: r.sources for name, r in config.recipient.items() if name != "ops"} == {
        "nobody@localhost": ("process.shop-schedule-run",),
        "ann@example.com": ("process.warm",),
        "root@localhost": ("process.warm",),
    }
    assert f"sudo mv {site.directory}/cron.d/shop {site.directory}/cron.d/shop.imported" in said
    assert "in the config already" in imported(site, "crontab", "cron.d/shop", text, expect=1)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("\n* * * * * /usr/bin/backup --all", "line 2: .* give --user NAME"),
        ("61 * * * * root true", 'line 1: "61" is no minute'),
        ("* * * * * cd /srv && backup", "line 1: .* give --user NAME"),
        ("# caf\udce9\n@daily root echo caf\udce9", "line 2: it is not UTF-8"),
        ("# nothing", "has no jobs"),
    ],
)
def test_a_bad_crontab_writes_nothing(site, text, complaint):
    assert re.search(complaint, imported(site, "crontab", "tab", text, expect=1))
    assert not site.config().process


def test_a_dry_run_writes_nothing(site):
    said = imported(site, "crontab", "tab", "@daily backup\n", "--user", "nobody", "--dry-run")
    assert "[process.backup]" in said
    assert "crontab -u nobody -e" in said  # since that file is not the user's own crontab
    assert not site.config().process


def test_a_user_column_is_not_taken_for_a_command(site):
    said = imported(site, "crontab", "tab", "@daily nobody backup\n", "--user", "root", expect=1)
    assert "leave out --user" in said


def test_names_and_what_is_said_of_odd_jobs(site):
    text = """MAILTO=ops@example.com # the team
30 2,14 * * * root test -x /usr/sbin/anacron || run-parts --report /etc/cron.daily
@daily root source /srv/venv/bin/activate && python manage.py clearsessions
@daily root su - postgres -c vacuumdb
@daily root PGPASSWORD=hunter2 flock /tmp/x.lck pg_dump shop
"""
    said = imported(site, "crontab", "cron.d/jobs.off", text)
    config = site.config()
    assert list(config.process) == ["cron-daily", "clearsessions", "vacuumdb", "pg_dump"]
    assert [r.to for name, r in config.recipient.items() if name != "ops"] == [("ops@example.com",)]
    dump = config.process["pg_dump"]
    assert dump.overlap
    assert "hunter2" not in " ".join(dump.command)
    assert dump.environment["SECRET_COMMAND"].startswith("PGPASSWORD=hunter2 flock")
    for note in ("cron ignores a file", "What su starts"):
        assert said.count(note) == 1


def test_cron_tz_holds_for_the_lines_after_it(site):
    text = (
        "@daily root here\nCRON_TZ=America/New_York\n30 2 * * * root abroad\n@reboot root boot\n"
        'CRON_TZ=Mars/Olympus\n@daily root lost\nCRON_TZ=""\nTZ=Asia/Tokyo\n@daily root back\n'
    )
    said = imported(site, "crontab", "tab", text)
    zones = {
        name: each.timezone and each.timezone.key for name, each in site.config().process.items()
    }
    assert zones == dict.fromkeys(["here", "boot", "lost", "back"]) | {"abroad": "America/New_York"}
    for note in ("Debian's cron ignores CRON_TZ", '"Mars/Olympus" is no', "TZ does not move"):
        assert said.count(note) == 1


@pytest.mark.parametrize(
    ("written", "schedule", "starts"),
    [
        ("0 8 * * mon-sun", "0 8 * * mon-sun", False),
        ("0 8 */2 * 6-0", "0 8 */2 * 6-0", False),
        ("0 8 * * fri-sun,mon", "0 8 * * mon", True),
        ("0 8 1 * mon-sun", "0 8 1 * *", True),
        ("0 8 28-3 * mon", "0 8 * * mon", True),
        ("0 8 24-6,*/3 * fri", "0 8 1-31/3 * fri", True),
        ("0 22-2,12 * * *", "0 12 * * *", True),
    ],
)
def test_a_range_that_runs_backwards_stays_empty(site, written, schedule, starts):
    assert "runs backwards" in imported(site, "crontab", "tab", f"{written} root backup\n")
    [job] = site.config().process.values()
    assert (job.schedule, job.autostart) == (schedule, starts)


@pytest.mark.parametrize("schedule", ["0 22-2 * * *", "0 0 1 nov-feb *", "0 0 31 2 *"])
def test_a_line_without_a_time_does_not_hold_up_the_others(site, schedule):
    said = imported(site, "crontab", "tab", f"@daily root backup\n{schedule} root old\n")
    assert re.search("left out:\n- .*line 2: .*cron never ran it", said)
    assert len(site.config().process) == 1


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("0 8 * * sunday root a\n", r"more than three letters \(sunday\), as in line 1"),
        ("\n5/10 * * * * root a\n", r"a step without a range \(5/10\), as in line 2"),
        ("@Daily root a\n", "in capitals"),
        ("-0 8 * * * root a\n", "a - before"),
        ("@daily no-such-user a\n", "unknown user"),
        (f"@daily root {'a ' * 499}a\n", "more than 998 bytes"),
        ('A="1" # one\n@daily root a\n', "closing quote"),
        ("MAILTO=\n@daily root a\n", "an empty value"),
        ("@daily root a", "no line break"),
        ("@daily root a\r\n", "Windows"),
        ("\ufeff@daily root a\n", "BOM"),
    ],
)
def test_what_keeps_debians_cron_from_a_file_is_said(site, text, fault):
    said = imported(site, "crontab", "tab", text)
    assert re.search(f"Debian's cron .*{fault}.*may not run now", said)
    assert len(site.config().process) == 1


def test_nothing_is_said_against_a_sound_file(site):
    text = 'A=""\nB = it\'s\n*/5 1-5/2 * Jan-MAR 0-7 root date +\\%F\n# no line break'
    assert "Debian's cron" not in imported(site, "crontab", "tab", text)


def test_a_bare_percent_in_a_date_is_pointed_out(site):
    text = "@daily root tar -cf /srv/$(date +%F).tar /etc\n"
    assert "ends at the first bare %" in imported(site, "crontab", "tab", text)
