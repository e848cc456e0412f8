"""Logging in by OAuth 2, with a token server and a mail server on loopback."""

import base64
import json
from urllib.parse import parse_qsl

import pytest
from aiosmtpd.smtp import AuthResult

from alertd.errors import ConfigError
from alertd.mailer.delivery.checking import check_delivery

MICROSOFT = {"oauth_tenant": "example.onmicrosoft.com"}
GOOGLE = {"oauth_refresh_token_file": "refresh"}


@pytest.fixture
def valid(site, smtp, web):
    """The tokens that the mail server takes."""
    tokens = {"first"}

    async def log_in(server, arguments):
        taken = {f"user=ops@example.com\1auth=Bearer {token}\1\1" for token in tokens}
        if base64.b64decode(arguments[1]).decode() in taken:
            return AuthResult(success=True)
        await server.challenge_auth('{"status": "401"}')
        return AuthResult(success=False, handled=False)

    smtp.stop()
    smtp.auth_XOAUTH2 = log_in
    smtp.start(auth_require_tls=False, auth_required=True, authenticator=lambda *_: False)
    (site.directory / "secret").write_text("s3+cret\n")
    (site.directory / "refresh").write_text("1//refresh\n")
    site.set("smtp", username="ops@example.com", **{"from": "ops@example.com"})
    site.set("smtp", oauth_client_id="app", oauth_client_secret_file="secret")
    site.set("smtp", oauth_token_url=f"http://{web.host}/token")
    grant(web, "first")
    return tokens


def grant(web, token, lasts=3599):
    web.status, web.answer = 200, json.dumps({"access_token": token, "expires_in": lasts}).encode()


async def send(site):
    [finding] = await check_delivery(site.config(), send=True)
    return finding.text


@pytest.mark.parametrize(
    ("keys", "form", "url"),
    [
        (
            MICROSOFT,
            {"grant_type": "client_credentials", "scope": "https://outlook.office365.com/.default"},
            "https://login.microsoftonline.com/example.onmicrosoft.com/oauth2/v2.0/token",
        ),
        (
            GOOGLE,
            {"grant_type": "refresh_token", "refresh_token": "1//refresh"},
            "https://oauth2.googleapis.com/token",
        ),
    ],
)
async def test_one_token_serves_many_mails(site, smtp, web, valid, keys, form, url):
    site.set("smtp", **keys)
    await send(site), await send(site)
    [(_, body)] = web.requests
    assert dict(parse_qsl(body)) == {"client_id": "app", "client_secret": "s3+cret", **form}
    assert len(smtp.mails) == 2
    site.set("smtp", oauth_token_url=None)
    assert site.config().smtp.token_url == url


async def test_a_token_that_is_refused_or_runs_out_is_replaced(site, smtp, web, valid):
    await send(site)
    valid.clear()
    assert "refused the token: 535" in await send(site)
    for token in ("second", "third"):
        valid.clear(), valid.add(token)
        grant(web, token, lasts=60)
        assert "took a test mail" in await send(site)


async def test_a_refresh_token_that_is_returned_is_kept(site, web, valid):
    def used(returned=None):
        web.answer = json.dumps({"access_token": "first", "refresh_token": returned}).encode()
        site.run("test-mail")
        return dict(parse_qsl(web.requests[-1][1]))["refresh_token"]

    site.set("smtp", **GOOGLE)
    assert [used("2//next"), used("3//last"), used(), used()] == [
        *("1//refresh", "2//next", "3//last", "3//last")
    ]
    assert not any(b"//last" in file.read_bytes() for file in site.state.iterdir())
    (site.directory / "refresh").write_text("4//granted-anew")
    assert used() == "4//granted-anew"


async def test_addresses_that_are_mailed_at_once_share_a_token(site, smtp, web, valid):
    site.set("recipient.ops", to=["a@example.com", "b@example.com", "c@example.com"])
    await check_delivery(site.config(), send=True)
    assert (len(web.requests), len(smtp.mails)) == (1, 3)


async def test_a_refusal_gives_the_reason_and_no_secret(site, web, valid):
    web.status = 401
    web.answer = b'{"error": "invalid_client", "error_description": "s3+cret has expired"}'
    assert (await send(site)).endswith("no token: invalid_client: client_secret has expired")


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"oauth_token_url": "http://login.example.com/"}, 'begins with "https://"'),
        ({"oauth_token_url": None}, "oauth_tenant: add this for Microsoft 365"),
        ({"oauth_client_id": None}, "oauth_client_id: this is required"),
        ({"password": "old"}, "password: the oauth_ keys take its place"),
    ],
)
def test_half_a_config(site, valid, keys, problem):
    site.set("smtp", **keys)
    with pytest.raises(ConfigError, match=problem):
        site.config()
