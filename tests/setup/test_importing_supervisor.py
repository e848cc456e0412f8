"""From Supervisor's config to a drop-in, against Supervisor's own reading of it."""

import re
import shlex
import signal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from supervisor.datatypes import dict_of_key_value_pairs
from supervisor.options import ServerOptions

from alertd.setup.importing import supervisor
from alertd.setup.importing.supervisor_config import Section
from tests.support.importing import imported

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
    assert list(processes) == ["api", "laravel-worker"]
    api, worker = processes["api"].instances()[1], processes["laravel-worker"]
    assert api.command == ("serve", "--port=8004", "--name", "web 100%", "--more")
    assert api.environment.pop("PATH").startswith("/opt:/usr/local/sbin:")
    assert api.environment == {"ALL": "1", "A": "x,y", "B": "4"}
    assert (api.user, api.directory, api.stop_signal) == ("root", site.directory, "QUIT")
    assert (api.autostart, api.restart, api.stop_timeout) == (False, "on-failure", 10)
    assert worker.command[-1] == "--max-time=3600"
    assert (worker.count, worker.restart, worker.stop_timeout) == (8, "always", 3600)
    assert (api.umask, api.stop_as_group, worker.stop_as_group) == ("002", False, True)
    assert worker.placeholder is None
    assert re.search(r"left out:\n- \[eventlistener:crashmail\]", said)
    assert "# and remove [group:web], remove [program:api]\n" in said
    assert f"sudo mv {site.directory}/conf.d/worker.conf " in said


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ("command=run %(ENV_SECRET)s", "only supervisord knows %(ENV_SECRET)s; write its value"),
        ('environment=A="%(ENV_SECRET)s"', "write its value in environment"),
        ('numprocs="2"', 'numprocs="2" too; write a whole number, without quotes'),
        ("stopwaitsecs=10s", "write a whole number"),
        ("umask=u=rwx", "write an octal number"),
        ("autorestart=always", "write true or false"),
        ("stopsignal=99", "write a signal's name or number"),
        ("command=date +%F", "has to be written %%"),
        ("command=say 'hi", "a quote that is not closed"),
        ("environment=URL=db://ann:hunter2@host/a", "put each value in quotes"),
        ("environment=a.b=1", "alertd cannot take its environment"),
        ("numprocs=2\ncommand=run %(process_num)x", "write the number as"),
        ("numprocs=999", "alertd cannot take its count"),
    ],
)
def test_a_program_that_cannot_be_imported_stays_with_supervisor(site, keys, reason):
    bad = f"[program:bad]\ncommand=run\n{keys}\n"
    assert reason in imported(site, "supervisor", "bad.conf", bad, expect=1)
    others = "[program:good]\ncommand=sleep 9\nstdout_logfile=%(ENV_LOGS)s\n"
    said = imported(site, "supervisor", "all.conf", f"{bad}{others}[group:g]\nprograms=bad,good")
    assert list(site.config().process) == ["good"]
    assert reason in said
    assert "hunter2" not in said
    assert "# and remove [program:good], take those programs out of [group:g]\n" in said


def test_what_holds_for_all_programs(site):
    text = (
        '[supervisord]\numask=027\nminfds=65535\nenvironment=A="1";B="%(ENV_B)s"\n'
        "[include]\nfiles=%(ENV_MORE)s/*.conf\n"
        "[program:a]\ncommand=run a\n[program:b]\ncommand=run b\numask=0\n"
        "[program:c]\ncommand=run %(ENV_B)s\n"
    )
    said = imported(site, "supervisor", "supervisord.conf", text)
    found = [(p.umask, p.open_files, p.environment) for p in site.config().process.values()]
    assert found == [("027", 65535, {"A": "1"}), ("000", 65535, {"A": "1"})]
    for note in ("B of [supervisord] is not set", "%(ENV_MORE)s;", "in the foreground"):
        assert note in said


def test_a_signal_that_is_no_stop_signal_is_sent_by_a_command(site):
    imported(site, "supervisor", "a.conf", "[program:a]\ncommand=apache2\nstopsignal=winch")
    assert site.config().process["a"].stop_command == ("sh", "-c", "kill -s WINCH $MAINPID")


def test_a_program_that_reads_its_name_from_supervisor(site):
    text = (
        "[program:a]\ncommand=sh -c 'run $SUPERVISOR_PROCESS_NAME'\nnumprocs=2\n"
        "process_name=%(program_name)s_%(process_num)02d"
    )
    imported(site, "supervisor", "a.conf", text)
    instances = site.config().process["a"].instances()
    assert [each.environment["SUPERVISOR_PROCESS_NAME"] for each in instances] == ["a_00", "a_01"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"Ab1=,; \n'\"/:#@\\é", 'A="1"', "B=x", "C='y z'"])).map("".join))
@example('A="1";B="2"')
@example('A="1",\nB="x,y",')
def test_an_environment_is_read_as_supervisor_reads_it(written):
    def outcome(parse):
        try:
            return parse()
        except ValueError:
            return "refused"

    ours = outcome(Section({"environment": written}).variables)
    assert ours == outcome(lambda: dict_of_key_value_pairs(written))


SETTINGS = {
    "command": [
        "run --port=80%(process_num)02d {n} '%(program_name)s %(process_num)s' %%(process_num)d",
        "run %(ENV_ALL)s %(numprocs)d ${HOME} %(here)s/x ; why",
    ],
    "environment": [
        "",
        'A="1";B=w%(process_num)03d',
        "ALL='%(ENV_ALL)s {nn}',\n  C=%(group_name)s",
    ],
    "directory": ["/srv", "/srv/%(process_num)i", "%(here)s"],
    "numprocs": ["1", "3", "%(ENV_ALL)s"],
    "numprocs_start": ["0", "9"],
    "stopsignal": ["15", "2", "sigquit", "Usr1", "SIGKILL"],
    "stopasgroup": ["On", "0"],
    "stopwaitsecs": ["600", "%(ENV_ALL)s"],
    "autostart": ["yes", "FALSE"],
    "umask": ["2", "0o27", "0077"],
}


@settings(max_examples=60, deadline=None)
@given(st.fixed_dictionaries({key: st.sampled_from(each) for key, each in SETTINGS.items()}))
def test_each_instance_is_what_supervisor_would_start(tmp_path_factory, keys):
    path = tmp_path_factory.mktemp("supervisor") / "supervisord.conf"
    lines = [f"{key}={value}\n" for key, value in keys.items()]
    path.write_text(
        "[supervisord]\nenvironment=ALL=2\n[include]\nfiles=*.ini\n"
        "[DEFAULT]\nprocess_name=%(process_num)d\n[program:a]\nnumprocs=7\n" + "".join(lines[:3])
    )
    path.with_name("more.ini").write_text("[program:a]\n" + "".join(lines[3:]))
    options = ServerOptions()
    options.here = str(path.parent)
    [group] = options.read_config(str(path)).process_group_configs
    [job] = supervisor.read(path).jobs
    started = sorted(group.process_configs, key=lambda each: int(each.name))
    for ours, theirs in zip(job.process().instances(), started, strict=True):
        assert list(ours.command) == shlex.split(theirs.command)
        assert (ours.environment, str(ours.directory)) == (theirs.environment, theirs.directory)
        assert signal.Signals[f"SIG{ours.stop_signal}"] == theirs.stopsignal
        assert (ours.stop_as_group, ours.stop_timeout) == (theirs.stopasgroup, theirs.stopwaitsecs)
        assert (ours.autostart, int(ours.umask, 8)) == (theirs.autostart, theirs.umask)
