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
        ("['mysqldump', '-uroot', '-pHunter2', 'db']", "['mysqldump', '-uroot', '-p***', 'db']"),
        ('[["password", "Hunter2"], ["id", 1]]', '[["password", "***"], ["id", 1]]'),
        ("PDO->__construct('mysql:', 'me', 'Hunter2')", "PDO->__construct('mysql:', 'me', '***')"),
        ("HTTP_AUTHORIZATION=Token 9944b0", "HTTP_AUTHORIZATION=***"),
        ('["password"]=>\n  string(7) "Hunter2"', '["password"]=>\n  string(7) "***"'),
        ("[password] => correct horse\n[id] => 1", "[password] => ***\n[id] => 1"),
        ("DB_PASSWORD=Hun&ter2 next", "DB_PASSWORD=*** next"),
        ("Key (api_token)=(abc) already exists", "Key (api_token)=***) already exists"),
        ("/maps?key=abc&q=1", "/maps?key=***&q=1"),
        ("%22password%22%3A%22Hunter2%22", "%22password%22%3A***"),
        ("&quot;password&quot;:&quot;Hunter2&quot;", "&quot;password&quot;:***&quot;"),
        ("card 4111 1111 1111 1111, id 4111111111111112", "card ***, id 4111111111111112"),
        ("password: hunter", "password: ***"),
        ("token: 9944b09199c62bcf", "token: ***"),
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
        "PasswordBroker->sendResetLink(): refused\n#1 TokenGuard->user()",
        "List<Token>.Add failed",
        "Failed to refresh token: 401 Unauthorized",
        "Failed to refresh token: [Errno 111] Connection refused",
        "Failed to set cookie: headers already sent",
        "Unexpected token: { in config, line 3",
        "Error loading credentials: /etc/app/gcp.json not found",
        "Failed to read secret: permission denied",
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
