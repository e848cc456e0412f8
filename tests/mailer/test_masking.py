import re

import pytest

from alertd.mailer.masking import mask
from alertd.text import CUT


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("postgres://app:hun@ter2@db/shop", "postgres://app:***@db/shop"),
        ("redis://:hunter2@cache", "redis://:***@cache"),
        ("host=db password=hunter2 user=app", "host=db password=*** user=app"),
        ("DB_PASSWORD='hun ter2' next", "DB_PASSWORD='***' next"),
        ("GET /a?access_token=abc&page=2", "GET /a?access_token=***&page=2"),
        ("Pwd=hunter2;", "Pwd=***;"),
        ('{"apiKey": "a\\"b", "n": 1}', '{"apiKey": "***", "n": 1}'),
        ('{"pin": 1234, "n": 1}', '{"pin": ***, "n": 1}'),
        ('{"pin":1234,"n":1}', '{"pin":***,"n":1}'),
        ('{"credentials": {"a": ["}"]}, "n": 1}', '{"credentials": ***, "n": 1}'),
        ('{"tokens": ["abc"], "n": 1}', '{"tokens": ***, "n": 1}'),
        (r'"{\"password\":\"hunter2\",\"n\":1}"', r'"{\"password\":***,\"n\":1}"'),
        ("['password' => 'hunter2']", "['password' => '***']"),
        ("[password] => hunter2", "[password] => ***"),
        ('s:8:"password";s:7:"hunter2";', 's:8:"password";s:7:"***";'),
        ("<password>hunter2</password>", "<password>***</password>"),
        ("Authorization: Digest abc def\nHost: a", "Authorization: ***\nHost: a"),
        ("Cookie: a=b; c=d", "Cookie: ***"),
        ("sent Bearer abc123def456", "sent Bearer ***"),
        ("jwt eyJhbGciOiJIUzI1.eyJzdWIi.c2ln", "jwt ***"),
        ("key AKIA" + "A1" * 8, "key AKIA***"),
        ("key sk_live_" + "a1" * 12, "key sk_live_***"),
        ("CREATE USER a IDENTIFIED BY 'it''s'", "CREATE USER a IDENTIFIED BY ***"),
        ("mysqldump -u app -phunter2 shop", "mysqldump -u app -p*** shop"),
        ("run --db-password hunter2 -v", "run --db-password *** -v"),
        ("-----BEGIN RSA PRIVATE KEY-----\nabc", "-----BEGIN RSA PRIVATE KEY-----***"),
        (f"at mysql://app:hun{CUT}ter2@db now", f"at {CUT} now"),
    ],
)
def test_secrets_are_masked(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Invalid token: expired",
        "Unexpected token: <",
        "max_tokens=4096",
        "password authentication failed for user app",
        "PasswordResetError: link is too old",
        "TokenMismatchException: CSRF token mismatch",
        "Access denied for user 'app'@'db' (using password: YES)",
        "App\\Auth::login() bypass=1 author=me",
        "Basic authentication is off, no bearer given",
        "https://example.com:8443/a?mail=me@example.com",
    ],
)
def test_what_only_speaks_of_secrets_stays(text):
    assert mask(text) == text


def test_the_users_own_patterns():
    patterns = [re.compile(r"DE\d{20}"), re.compile("x*")]
    assert mask("IBAN DE89370400440532013000.", patterns) == "IBAN ***."
