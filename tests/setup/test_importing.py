"""From cron's and Supervisor's files to a drop-in."""

import re

import pytest

WORKER = """\
[program:laravel-worker]
process_name=%(program_name)s_%(process_num)02d
command=php /srv/shop/artisan queue:work sqs --sleep=3 --max-time=3600 ; a comment
autostart=true
autorestart=true
stopasgroup=true
user=nobody
numprocs=8
redirect_stderr=true
stdout_logfile=/srv/shop/worker.log
stopwaitsecs=3600
"""
OTHERS = """\
[group:web]
programs=api
[program:api]
command=serve --port=80%(process_num)02d --name "%(group_name)s 100%%"
  --more
numprocs=2
numprocs_start=3
directory=%(here)s
environment=A="x,y",B=%(process_num)d,PATH='/opt:%(ENV_PATH)s'
stopsignal=QUIT
autostart=no
umask=002
[eventlistener:crashmail]
command=crashmail
"""


def imported(site, sort, name, text, *options, expect=0):
    (path := site.directory / name).parent.mkdir(exist_ok=True)
    path.write_text(text, newline="")
    done = site.run("import", sort, path, *options, input="", expect=expect)
    assert path.read_bytes() == text.encode()
    return done.stdout + done.stderr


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
        ("# nothing", "has no jobs"),
    ],
)
def test_a_bad_crontab_writes_nothing(site, text, complaint):
    assert re.search(complaint, imported(site, "crontab", "tab", text, expect=1))
    assert not site.config().process


def test_a_dry_run_writes_nothing(site):
    said = imported(site, "crontab", "tab", "@daily backup\n", "--user", "nobody", "--dry-run")
    assert "[process.backup]" in said
    assert "crontab -u nobody -r" in said
    assert not site.config().process


def test_supervisors_programs_through_groups_and_includes(site):
    (site.directory / "conf.d").mkdir()
    (site.directory / "conf.d/worker.conf").write_text(WORKER)
    main = f"[supervisord]\nenvironment=ALL=1\n[include]\nfiles = conf.d/*.conf\n{OTHERS}"
    said = imported(site, "supervisor", "supervisord.conf", main)
    processes = site.config().process
    assert list(processes) == ["api-3", "api-4", "laravel-worker"]
    api, worker = processes["api-4"], processes["laravel-worker"]
    assert api.command == ("serve", "--port=8004", "--name", "web 100%", "--more")
    assert api.environment.pop("PATH").startswith("/opt:/usr/local/sbin:")
    assert api.environment == {"ALL": "1", "A": "x,y", "B": "4"}
    assert (api.user, api.directory, api.stop_signal) == ("root", site.directory, "QUIT")
    assert (api.autostart, api.restart, api.stop_timeout) == (False, "on-failure", 10)
    assert worker.command[-1] == "--max-time=3600"
    assert (worker.count, worker.restart, worker.stop_timeout) == (8, "always", 3600)
    for text in ("umask = 002 is not", "[eventlistener:crashmail] is not", "supervisorctl update"):
        assert text in said


def test_what_only_supervisord_knows_is_refused(site):
    text = "[program:a]\ncommand=run %(ENV_SECRET)s"
    assert "%(ENV_SECRET)s; write its value" in imported(site, "supervisor", "a", text, expect=1)
