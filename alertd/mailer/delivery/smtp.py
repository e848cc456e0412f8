"""Speaking SMTP. Each failure names its step, and says whether the mail may have arrived."""

import asyncio
import os
import re
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path

import aiosmtplib
from aiosmtplib import SMTPConnectError, SMTPException, SMTPResponseException

from alertd import access
from alertd.config import Config, schema
from alertd.config.secrets import read_password
from alertd.config.values import Sender, parse_address
from alertd.display import clip, one_line
from alertd.mailer.delivery.failures import AddressRefused, ContentRefused, MaybeSent, NotSent

_TIMEOUT = 15.0  # seconds, for each command
_DATA_TIMEOUT = 90.0  # servers scan the mail first, and giving up early means a second copy
_QUIT_TIMEOUT = 1.0
_MOST_CONNECTIONS = 3  # at once, which is what Microsoft 365 allows a mailbox


@cache
def mail_name() -> str:
    """This host's name in mail, found without DNS, which can hang."""
    with suppress(OSError, ValueError):
        return parse_address(f"a@{Path('/etc/mailname').read_text().strip()}")[2:]
    with suppress(ValueError):
        return parse_address(f"a@{socket.gethostname()}")[2:]
    return "localhost"


def sender(config: schema.Smtp) -> Sender:
    """The sender of alertd's mails: the configured one, or else alertd at this host."""
    return config.sender or Sender(f"alertd@{mail_name()}", f"alertd on {socket.gethostname()}")


class Envelope:
    """A connection on which the server has accepted the sender and one address."""

    def __init__(self, client: aiosmtplib.SMTP, server: str) -> None:
        self._client = client
        self._server = server

    async def send(self, mail: bytes) -> None:
        """Sends the text of a mail. Raises a `DeliveryFailure` unless the server confirms it."""
        try:
            await self._client.data(mail, timeout=_DATA_TIMEOUT)
        except SMTPResponseException as error:
            if error.code // 100 == 5:
                raise ContentRefused(self._server, _reply(error)) from None
            failure = NotSent if error.code // 100 == 4 else MaybeSent
            raise failure(f"{self._server} put the mail off: {_reply(error)}") from None
        except (SMTPException, OSError) as error:
            raise MaybeSent(f"{self._server} did not confirm the mail: {error}") from None


@asynccontextmanager
async def envelope(config: Config, address: str) -> AsyncIterator[Envelope]:
    """Opens an SMTP connection for one mail, as soon as one of the few connections is free.

    It has a single address, so that no refusal is partial.
    """
    async with (
        _connections(asyncio.get_running_loop()),
        _connected(config.smtp, address, config.state.directory) as connection,
    ):
        yield connection


@lru_cache(maxsize=1)
def _connections(_: asyncio.AbstractEventLoop) -> asyncio.Semaphore:
    """The semaphore that limits the SMTP connections of an event loop."""
    return asyncio.Semaphore(_MOST_CONNECTIONS)


@asynccontextmanager
async def _connected(
    config: schema.Smtp, address: str, state_directory: Path
) -> AsyncIterator[Envelope]:
    """Connects to the mail server, logs in, and has it accept the sender and the address."""
    server = f"the mail server {config.host}:{config.chosen_port}"
    tls, origin = config.chosen_tls, sender(config).address
    client = aiosmtplib.SMTP(
        hostname=config.host,
        port=config.chosen_port,
        local_hostname=mail_name(),
        timeout=_TIMEOUT,
        use_tls=tls == "tls",
        start_tls=False,  # left to itself, the library would go on in clear if none is offered
        tls_context=None if tls == "none" else _tls_context(config.ca_file),
    )
    unreachable = "Check that it runs, and [smtp] host and port."
    if config.is_loopback and config.port is None:
        unreachable = (
            "Start or install one (`sudo apt install postfix`), or name a relay as [smtp] host."
        )
    try:
        with _step(f"cannot connect to {server}", unreachable):
            await client.connect()
        if tls == "starttls":
            with _step(f"STARTTLS with {server} failed", "Check [smtp] tls and port."):
                await client.starttls()
        if config.oauth_client_id:
            await _log_in_by_token(client, config, server, state_directory)
        elif config.username:
            password = _password(config)
            with _step(f"{server} refused the login", "Check [smtp] username, password and tls."):
                await client.login(config.username, password)
        with _step(f"{server} refused the sender {origin}", "Check [smtp] from and username."):
            await client.mail(origin)
        with _step(f"{server} refused {address}", "Check the address, and [smtp] from."):
            await client.rcpt(address)
        yield Envelope(client, server)
        with suppress(SMTPException, OSError):  # what was accepted stays accepted
            await client.quit(timeout=_QUIT_TIMEOUT)
    finally:
        client.close()


async def _log_in_by_token(
    client: aiosmtplib.SMTP, config: schema.Smtp, server: str, state_directory: Path
) -> None:
    from alertd.mailer.delivery import oauth

    assert config.username
    token = await oauth.access_token(config, state_directory)
    fix = "Check [smtp] username, and that the application may send from that mailbox."
    try:
        with _step(f"{server} refused the token", fix):
            await client.auth_xoauth2(config.username, token)
    except NotSent:
        oauth.forget(config)  # it may have been revoked, or lack a right that is since given
        raise


@contextmanager
def _step(what: str, fix: str) -> Iterator[None]:
    """Turns an error in one step of SMTP into `NotSent`, with `what` as the start of its cause."""
    try:
        yield
    except SMTPResponseException as error:
        failure = AddressRefused if isinstance(error, aiosmtplib.SMTPRecipientRefused) else NotSent
        raise failure(f"{what}: {_reply(error)}", fix, for_good=error.code // 100 == 5) from None
    except (SMTPException, OSError, UnicodeError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            fix = "Use the name on its certificate as [smtp] host, or trust it with ca_file."
        elif isinstance(error, SMTPConnectError) and isinstance(error.__cause__, SMTPException):
            fix = 'It has sent no greeting, so it may be waiting for TLS: try [smtp] tls = "tls".'
        elif "WRONG_VERSION_NUMBER" in str(error):
            fix = 'It does not speak TLS at once: try [smtp] tls = "starttls".'
        raise NotSent(f"{what}: {_reason(error)}", fix) from None


def _reason(error: Exception) -> str:
    """The cause of a connection or TLS error, in a few words."""
    inner = error.__cause__ or error
    if isinstance(inner, ssl.SSLCertVerificationError):
        return inner.verify_message
    if isinstance(inner, OSError) and (number := re.search(r"\[Errno (\d+)\]", str(inner))):
        return os.strerror(int(number[1]))  # asyncio's own words name every address it tried
    return one_line(str(error)) or type(error).__name__


def _password(config: schema.Smtp) -> str:
    if config.password_file:
        return read_password(config.password_file)
    assert config.password  # the config was checked for one of the two
    return config.password.get_secret_value()


def _tls_context(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        fix = (ca_file and access.advice(ca_file)) or "Point [smtp] ca_file at a PEM file."
        raise NotSent(f"cannot load {ca_file}: {error.strerror}", fix) from None


def _reply(error: SMTPResponseException) -> str:
    """The server's code and message, as one short line."""
    return clip(one_line(f"{error.code} {error.message}"), 400)
