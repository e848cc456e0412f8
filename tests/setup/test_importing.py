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
    path.write_bytes(raw := text.encode(errors="surrogateescape"))
    done = site.run("import", sort, path, *options, input="", expect=expect)
    assert path.read_bytes() == raw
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
    for note in ("cron ignores a file", "What su starts", "mounts of its own"):
        assert said.count(note) == 1


def test_the_same_worker_of_another_site_is_another(site):
    program = "[program:{0}]\ncommand=php artisan queue:work\ndirectory=/srv/{0}\n".format
    imported(site, "supervisor", "shop.conf", program("shop"))
    text = program("shop") + program("blog") + program("off") + "numprocs=0"
    assert "in the config already" in imported(site, "supervisor", "both.conf", text)
    assert sorted(site.config().process) == ["blog", "shop"]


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
