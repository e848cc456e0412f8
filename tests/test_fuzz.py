"""alertd's own parsers, on anything at all: each gives a result or its own error, never a crash."""

import re
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from alertd import config
from alertd.config.schema import NAMED, SINGLE
from alertd.config.urls import DatabaseUrl
from alertd.display import CUT
from alertd.errors import ConfigError
from alertd.mailer.kinds.alike import by_the_rules
from alertd.mailer.kinds.masking import mask
from alertd.processes import environment
from alertd.setup.dotenv import DotEnv
from alertd.systemd import unitfile
from alertd.times import UNIX_UNITS, instant, strict_seconds, to_time
from tests.support.site import toml

PIECES = (
    "\" ' \\ ( ) [ ] { } : = , ; / . - _ @ # $ % ? & < > * 0 7 404 2026-02-28 T 23:59 :59 +01 Z "
    "é \0 min days password token select from at File user sqlite:// postgresql:// mysql:// a"
)
texts = st.lists(st.sampled_from([*PIECES.split(), " ", "\n"]), max_size=12).map("".join)
values = st.recursive(texts | st.integers(-9, 10**12) | st.booleans(), st.lists, max_leaves=3)
KEYS = [
    (kind + ".a" * (kind in NAMED), field.alias or name)
    for kind, model in (SINGLE | NAMED).items()
    for name, field in model.model_fields.items()
]
many = settings(max_examples=600)


@many
@given(st.dictionaries(st.sampled_from(KEYS), values, max_size=6), texts)
def test_configs(settings, tail):
    sections, path = {}, Path("/nowhere/alertd.conf")
    for (section, key), value in settings.items():
        sections.setdefault(section, {})[key] = value
    for text in (toml(sections), toml(sections) + tail):
        try:
            problems = config.load(path, {path: text}) and ()
        except ConfigError as error:
            problems = error.problems
        assert all(problem.startswith(str(path)) and "\n" not in problem for problem in problems)


@settings(max_examples=300)
@given(st.sampled_from(["postgresql://", "mysql://", "sqlite:///"]), texts)
def test_a_url_that_is_written_back_means_the_same(scheme, rest):
    try:
        url = DatabaseUrl.parse(scheme + rest, Path("/"))
    except ValueError:
        reject()
    assert DatabaseUrl.parse(url.without_password(), Path("/")) == replace(url, password="")


times = st.builds(
    "{:%Y-%m-%d}{}{}{}".format,
    st.dates(date(1971, 1, 1), date(2285, 1, 1)),
    st.sampled_from(["T", " "]),
    st.sampled_from(["23:59", "00:00:00", "07:32:48.8", "07:32:48,123", "12:00:00.123456789"]),
    st.sampled_from(
        ["", "Z", " UTC", "+01", "-0530", " +14:00", " -0300 -03", " +0000 UTC m=+1.5"]
    ),
) | st.builds(
    lambda n, unit: str(n * unit), st.integers(7 * 10**8, 9 * 10**9), st.sampled_from(UNIX_UNITS)
)


@many
@given(times)
def test_the_two_readers_of_times_agree(text):
    assert strict_seconds(text, 0, 0) == pytest.approx(
        instant(to_time(text, None)), abs=1e-5, rel=0
    )


@many
@given(texts)
def test_the_strict_reader_takes_no_more_than_the_lenient_one(text):
    assert to_time(text, None) or strict_seconds(text, 0, 0) is None


@many
@given(texts)
def test_masking_and_grouping(text):
    assert "hunter2" not in mask(f"password=hunter2 {text}")
    assert not re.search("98765432", by_the_rules(f"order 98765432 {text}"))


@given(texts)
def test_env_files(tmp_path, text):
    (tmp_path / ".env").write_text(f"FIRST=1\nDB_CONNECTION={text}\nDB_HOST={text}")
    env = DotEnv.read(tmp_path / ".env")
    assert (env.values["FIRST"], type(env.url)) == ("1", str)


SQL = (
    "' \" ` \\ ( ) [ ] { } , = ; $$ * 5 a select from insert into values update set where and in "
    "like near LINE 1: (SQL: params: Failing row contains A->b( #0 /reset/ session [...]"
)
statements = st.lists(st.sampled_from([*SQL.split(), " ", " ", "\n", CUT]), max_size=25).map(
    "".join
)


@many
@given(statements, statements)
def test_a_value_in_a_statement_is_masked_whatever_is_around_it(before, after):
    text = f"{before.replace(CUT, '')}\nTraceback (most\nupdate t set a = 'hunter2' {after}"
    assert "hunter2" not in mask(f"{text} ")


@many
@given(st.lists(st.text("ab1 ,()'=\n?", max_size=9), min_size=1, max_size=4))
def test_no_binding_of_laravels_shows(values):
    bound = [f"{value}hunter2{value}" for value in values]
    changes = ", ".join(f"`c` = {each}" for each in bound)
    for sql in (f"insert into `t` (`c`) values ({', '.join(bound)})", f"update `t` set {changes}"):
        assert "hunter" not in mask(f"Failed (Connection: mysql, SQL: {sql}) at /srv/a.php:1")


@many
@given(st.lists(st.one_of(texts, st.text('$%\\"x41 \n'))))
def test_a_units_command_reads_back_as_it_was_written(arguments):
    assert unitfile.arguments(unitfile.command(arguments)) == arguments


@many
@given(st.dictionaries(st.from_regex("[A-Z]{1,3}", fullmatch=True), texts), texts)
def test_environment_files(variables, tail):
    parsed = environment.parse(f"{unitfile.environment_file(variables)}#{tail}".encode())
    assert {name: parsed[name.encode()].decode() for name in variables} == variables
