import logging
import ssl

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from alertd.mailer.delivery.checking import check_delivery


@pytest.fixture
def secure(site, smtp):
    """Restarts the server with TLS and a login, and returns the passwords that it gets."""
    logging.getLogger("mail.log").setLevel(logging.CRITICAL)
    authority = trustme.CA()
    authority.cert_pem.write_to_path(site.directory / "ca.pem")
    (site.directory / "password").write_bytes("\ufeffpäss word\r\n".encode())
    site.set("smtp", username="me", password_file="password", ca_file="ca.pem")
    site.set("smtp", **{"from": "me@example.com"})
    seen = []

    def authenticate(server, session, envelope, mechanism, login):
        seen.append(login.password.decode())
        return AuthResult(success=seen[-1] == "päss word", handled=False)

    def secure(mode, name="127.0.0.1"):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(name).configure_cert(context)
        tls = {"tls": {"ssl_context": context}, "starttls": {"tls_context": context}, "none": {}}
        smtp.stop()
        smtp.start(authenticator=authenticate, auth_require_tls=False, **tls[mode])
        site.set("smtp", tls=mode)
        return seen

    return secure


async def verdict(site):
    [finding] = await check_delivery(site.config(), send=True)
    return f"{finding.verdict}: {finding.text}. {finding.fix}"


@pytest.mark.parametrize("mode", ["none", "starttls", "tls"])
async def test_each_mode_with_a_login(site, smtp, secure, mode):
    seen = secure(mode)
    assert (await verdict(site)).startswith("ok")
    assert seen == ["päss word"]
    assert smtp.subjects() == ["[alertd] Test mail from alertd"]


@pytest.mark.parametrize("mode", ["starttls", "tls"])
@pytest.mark.parametrize("fault", ["another name", "unknown authority"])
async def test_a_certificate_is_always_verified(site, secure, mode, fault):
    seen = secure(mode, "other.example.com" if fault == "another name" else "127.0.0.1")
    if fault == "unknown authority":
        site.set("smtp", ca_file=None)
    assert "trust it with ca_file" in await verdict(site)
    assert seen == []


async def test_the_password_is_not_sent_when_starttls_is_not_offered(site, secure):
    seen = secure("none")
    site.set("smtp", tls="starttls")
    assert "STARTTLS" in await verdict(site)
    assert seen == []


async def test_a_local_server_with_a_self_signed_certificate_works_by_default(site, secure):
    secure("starttls", "self-signed.example.com")
    site.set("smtp", tls=None, ca_file=None, username=None, password_file=None)
    assert (await verdict(site)).startswith("ok")


async def test_a_refused_login_keeps_the_mail_until_the_file_is_mended(
    site, smtp, secure, sqlite, bench
):
    secure("starttls")
    sqlite.create_errors()
    sqlite.log("kept")
    site.watch(sqlite)
    (site.directory / "password").write_text("hunter2")
    await bench.turn(failing="mail.ops@example.com")
    trouble = bench.jobs["mail.ops@example.com"].outage
    assert "refused the login: 535" in trouble
    assert "hunter2" not in trouble
    (site.directory / "password").write_text("päss word")
    await bench.turn()
    assert smtp.subjects() == ["[errors] kept"]


async def test_a_server_that_waits_for_tls(site, secure, monkeypatch):
    monkeypatch.setattr("alertd.mailer.delivery.smtp._TIMEOUT", 0.2)
    secure("tls")
    site.set("smtp", tls="starttls")
    assert 'try [smtp] tls = "tls"' in await verdict(site)


def test_at_most_three_connections_are_open_at_once(site, smtp, sqlite):
    site.set("recipient.ops", to=[f"{name}@example.com" for name in "abcdefg"])
    sqlite.create_errors()
    sqlite.log("It failed")
    site.watch(sqlite)
    smtp.delay = 0.2
    site.run("test-mail")
    site.once()
    assert len(smtp.mails) == 14
    assert smtp.most_at_once <= 3
