"""An application's .env, against the readers that the frameworks use."""

import json
import subprocess

import pytest

from alertd.setup import dotenv
from alertd.setup.dotenv import DotEnv

READERS = {
    dotenv.LARAVEL: 'require "Dotenv/autoload.php"; $all = Dotenv\\Dotenv::parse($argv[1]);',
    dotenv.SYMFONY: 'require "Symfony/Component/Dotenv/autoload.php";'
    "$all = (new Symfony\\Component\\Dotenv\\Dotenv())->parse($argv[1]);",
}
VALUES = [
    *"abc#note a$B a${B}c pa$$1 a${NONE}c a$NONE a%40b a=b a\\b #note a\\$B".split(),
    *("abc #note", '"a#b" # note', "'a${B}\\n'", '"a\\"b\\\\c"', '"a\\${B}"', '"${B} $B"', ""),
    *('"a\\tb"', '"one\\ntwo"', '"one\ntwo"', "${NONE:-other}", "${B:-other}"),
]


@pytest.mark.parametrize("dialect", READERS, ids=["laravel", "symfony"])
def test_values_are_read_as_the_framework_reads_them(dialect):
    text = "B=x\n" + "".join(f"V{number}={value}\n" for number, value in enumerate(VALUES))
    php = ["php", "-r", f"{READERS[dialect]} echo json_encode($all);", "--", text]
    assert dotenv.parse(text, dialect, {}) == json.loads(subprocess.check_output(php))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("A=b#c # comment", "b#c"),
        ("DB_CONNECTION=mysql\nA=b#c", "b"),
        ("\ufeffexport A = 'b $c \\'\r\n", "b $c \\"),
        ('B=x\nA="${B} \\"q\\" \\${B}"', 'x "q" ${B}'),
        ("#A=b", None),
        ("A=aa\n" + "A=$A$A\n" * 99, "a" * 4096),
    ],
    ids=range(6),
)
def test_files_as_people_save_them(tmp_path, text, value):
    (tmp_path / ".env").write_bytes(text.encode())
    assert DotEnv.read(tmp_path / ".env").values.get("A") == value


def test_symfonys_parameters_and_overrides(tmp_path):
    url = "sqlite:///%kernel.project_dir%/var/data_%kernel.environment%.db"
    (tmp_path / ".env").write_text(f'APP_ENV=dev\nDATABASE_URL="{url}"')
    (tmp_path / ".env.local").write_text("APP_ENV=prod")
    assert DotEnv.read(tmp_path / ".env").url == f"sqlite:///{tmp_path}/var/data_prod.db"
    (tmp_path / ".env.prod.local").write_text("DATABASE_URL=mysql://app:a%%40b@db/shop")
    assert DotEnv.read(tmp_path / ".env").url == "mysql://app:a%40b@db/shop"
