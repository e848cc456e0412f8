import re
from pathlib import Path

import pytest

from alertd import config
from alertd.config import reference
from alertd.errors import ConfigError

ROOT = Path(__file__).parents[2]
WHOLE = """
[database.app]
url = "postgresql:///shop"

[watch.errors]
table = "errors"

[recipient.ops]
to = ["ops@example.com"]
"""


@pytest.fixture
def load(tmp_path):
    def load(text, **drop_ins):
        path = tmp_path / "alertd.conf"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        (tmp_path / "alertd.conf.d").mkdir(exist_ok=True)
        for name, content in drop_ins.items():
            (tmp_path / "alertd.conf.d" / name.replace("_", ".")).write_text(content)
        return config.load(path)

    return load


@pytest.fixture
def problems(load, tmp_path):
    def problems(*arguments, **drop_ins):
        with pytest.raises(ConfigError) as caught:
            load(*arguments, **drop_ins)
        return [problem.replace(f"{tmp_path}/", "") for problem in caught.value.problems]

    return problems


def test_defaults(load):
    loaded = load(WHOLE)
    assert loaded.watch["errors"].database == "app"
    assert loaded.watch["errors"].late_window == 600
    assert str(loaded.recipient["ops"].limit) == "10/1h"
    assert loaded.state.directory == Path("/var/lib/alertd")


def test_drop_ins_win_key_by_key_in_name_order(load):
    loaded = load(
        WHOLE,
        b_conf='[recipient.ops]\nlimit = "2/hour"',
        a_conf='[recipient.ops]\nlimit = "1/hour"\nrepeat_after = "2h"',
        c_conf_orig="not read",
        d_conf="[watch.errors]\nenabled = false",
    )
    ops = loaded.recipient["ops"]
    assert (ops.to, ops.limit.count, ops.repeat_after) == (("ops@example.com",), 2, 7200)
    assert loaded.watch == {}


def test_all_problems_come_at_once_with_their_file_and_the_fix(problems):
    assert problems(
        WHOLE + "[smpt]\n[smtp]\nport = '25'\nusername = 'me'\npassword = 'x'",
        a_conf='[watch.errors]\ntabel = "x"\ndatabase = "ap"\nlate_window = "10m"\n[recipient.dev]',
    ) == [
        "alertd.conf: [smpt]: there is no such section; did you mean smtp?",
        "alertd.conf: [smtp] port: write a whole number, without quotes",
        'alertd.conf.d/a.conf: [watch.errors] late_window: "10m" could be minutes or months; '
        'write "10min" or "10 months"',
        "alertd.conf.d/a.conf: [watch.errors] tabel: there is no such key; did you mean table?",
        "alertd.conf: [smtp] from: this is required with a username; "
        "write an address it may send as",
        'alertd.conf.d/a.conf: [watch.errors] database: no database "ap" is enabled; '
        "write one of app",
        "alertd.conf.d/a.conf: [recipient.dev] to: write either this, "
        'like to = ["ops@example.com"], or a url',
    ]


@pytest.mark.parametrize(
    ("extra", "advice"),
    [
        ('[watch]\ntable = "x"', r"write \[watch.NAME\]"),
        ('[watch."a b"]\ntable = "x"', "letters, digits"),
        ('[database.two]\nurl = "sqlite:///x"', "several databases"),
        ('[recipient.ops]\nto = "a@x.org, b@x.org"', r'\["a@example.com", "b@example.com"\]'),
        ('[recipient.ops]\nto = "a@x.org\\nBcc: b@x.org"', "no mail address"),
        ("[recipient.ops]\nto = []", "empty"),
        ('[recipient.ops]\nsources = "errors"', "watch.errors"),
        ('[recipient.ops]\nmin_level = "bad"', "warning, error"),
        ('[watch.errors]\nwhere = "a) OR (b"', "parentheses"),
        ('[watch.errors]\nwhere = "a; DROP TABLE b"', "one SQL expression"),
        ("[watch.errors]\nwhere = \"a = E'\\\\'' ) OR (''\"", "quote"),
        ('[watch.errors]\nredact = "("', "regular expression"),
        ('[watch.errors]\nredact = "a{99999999999999}"', "regular expression"),
        ('[database.app]\nurl = "postgresql://db/shop?application_name=%00"', "cannot be read"),
        ('[watch.errors]\nredact = "\\d"', "single quotes"),
        ('[watch.errors]\ntimezone = "Mars"', "Europe/Berlin"),
        ('[smtp]\nhost = "mail:25"', "port"),
        ("[smtp]\nhost = mail", "line 2.*quotes"),
        ('host = "mail"', r"before any \[section\]"),
    ],
)
def test_mistakes_get_advice(problems, extra, advice):
    [problem] = problems(WHOLE, a_conf=extra)
    assert re.search(advice, problem)


@pytest.mark.parametrize(
    "text",
    [
        '[database.app]\nurl = "postgre://me:hunter2@db/shop"',
        '[database.app]\nurl = "postgresql://me:hunter2/x@db/shop"',
        '[smtp]\npasword = "hunter2"',
        '[smtp]\npassword = ["hunter2"]',
        "[smtp]\npassword = hunter2",
        '[smtp]\nhost = "smtp://me:hunter2@mail"',
    ],
)
def test_no_problem_shows_a_password(problems, text):
    assert "hunter2" not in str(problems(text))


def test_a_file_as_windows_saves_it_reads_the_same(load):
    messy = "\ufeff" + WHOLE.replace('"errors"', '" errors " ').replace("\n", " \r\n")
    assert dict(load(messy), checksums={}) == dict(load(WHOLE), checksums={})


def test_files_that_cannot_be_configs_are_refused(problems):
    assert "save it as UTF-8" in problems(WHOLE.encode("utf-16"))[0]
    assert "larger than 1 MiB" in problems("#" * 2_000_000)[0]
    assert "nested too deeply" in problems("a = " + "[" * 10_000)[0]


@pytest.mark.parametrize(
    ("keys", "port", "tls"),
    [
        ("", 25, "none"),
        ('host = "::1"', 25, "none"),
        ('host = "mail.example.com"', 587, "starttls"),
        ('host = "mail.example.com"\nport = 25', 25, "starttls"),
        ('host = "mail.example.com"\nport = 465', 465, "tls"),
        ('host = "mail.example.com"\ntls = "tls"', 465, "tls"),
    ],
)
def test_smtp_is_encrypted_unless_it_stays_on_this_host(load, keys, port, tls):
    smtp = load(f"[smtp]\n{keys}").smtp
    assert (smtp.chosen_port, smtp.chosen_tls) == (port, tls)


def test_generated_files_are_in_step_with_the_schema():
    advice = "run scripts/generate"
    assert (ROOT / "etc/alertd.conf").read_text() == reference.sample_config(), advice
    assert (ROOT / "docs/configuration.md").read_text() == reference.markdown(), advice


def test_every_setting_in_the_sample_is_valid_once_uncommented(load):
    sample = re.sub(
        r"(?m)^#(?=\S)(?!(password|oauth_\w+|call|placeholder|first_number|schedule|timeout) ="
        r"|interval = .10min|url = .ntfy|timezone = .America)",
        "",
        (ROOT / "etc/alertd.conf").read_text(),
    )
    assert load(sample).watch["errors"].table == "errors"


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ('command = "a | b"', '"sh", "-c"'),
        ('command = "a >/dev/null 2>&1"', '"sh", "-c"'),
        ('command = "KEY=hunter2 a"', "under `environment`"),
        ('command = "a \'b"', "closing quotation"),
        ("", "exactly one"),
        ('call = "jobs.py:tick"', "go together"),
        ('command = "a"\nschedule = "daily"\ncount = 2', "one command at a time"),
        ('command = "a"\ntimezone = "UTC"', "set TZ in `environment`"),
        ('command = "a"\nschedule = "@daily"\ntimezone = "Mars"', "no time zone"),
        ('command = "a"\nmemory_limit = 512', '"512M"'),
        ('command = "a"\ndirectory = "/srv\\nUser=root"', "line break"),
        ('command = "a"\nenvironment = { "A B" = "hunter2" }', "no name of a variable"),
        ('command = "a"\numask = 22', "in quotes"),
        ('command = "a"\numask = "088"', "octal"),
        ('command = "a {n}"\nplaceholder = "{n}"', "without braces"),
        ('command = "a {N}"\nplaceholder = "n"', "write {n} in one of command"),
        ('command = "a {n}"\nfirst_number = 0', "add one"),
    ],
)
def test_mistakes_in_a_process(problems, keys, advice):
    [problem] = problems(f'[process.a]\nuser = "nobody"\n{keys}')
    assert advice in problem
    assert "hunter2" not in problem


def test_only_a_placeholder_that_is_named_is_filled_in(load):
    text = """
        [process.a]
        user = "me"
        count = 2
        command = ["a", "{n}{n:03}{n:2}", "{{n}} ${n} {m} {n:x} {} %(n)d"]
        stop_command = "b {n}"
        directory = "/srv/{n}"
        environment = { PORT = "80{n:02}" }
    """
    plain = load(text).process["a"]
    assert plain.instances() == [plain, plain]
    first, second = load(text + 'placeholder = "n"\nfirst_number = 9').process["a"].instances()
    assert first.command == ("a", "9009 9", "{9} $9 {m} {n:x} {} %(n)d")
    assert second.command[1] == "1001010"
    assert (second.stop_command, second.directory) == (("b", "10"), Path("/srv/10"))
    assert (first.environment, second.environment) == ({"PORT": "8009"}, {"PORT": "8010"})


def test_a_command_is_split_as_a_shell_would(load):
    process = load("""[process.a]\nuser = "me"\ncommand = 'a "b | c" \\; $D'""").process["a"]
    assert process.command == ("a", "b | c", ";", "$D")


@pytest.mark.parametrize(
    "text",
    [
        "[mailer]\ninterval\xa0= '1s'",
        "[mailer]\n\xa0interval = '1s'",
        "[mailer]\ninterval = '1s'\xa0# fast",
        "[smtp]\nhost = 'smtp\xa0.example.com'",
        "[watch.a]\nwhere = 'level\xa0> 3'",
        "[process.a]\ncommand = 'php\xa0artisan'",
    ],
)
def test_a_no_break_space_is_named(tmp_path, text):
    (tmp_path / "a.conf").write_text(text)
    with pytest.raises(ConfigError, match="there is a no-break space"):
        config.load(tmp_path / "a.conf")
