"""Trying templates and the way to each address, for `check`, `test-mail` and the heartbeat."""

import asyncio
import time
from collections.abc import Iterator

from alertd.config import Config
from alertd.errors import AlertdError, Outage
from alertd.findings import Finding
from alertd.levels import Level
from alertd.mailer import notices
from alertd.mailer.delivery import channels, routing
from alertd.mailer.delivery.render import custom, mime
from alertd.mailer.delivery.routing import Route
from alertd.model import KindCount, Listed, Mail, Sample, SourceName


def check_templates(config: Config) -> Iterator[Finding]:
    """Yields a failure for each recipient whose own subject or template cannot be rendered.

    Each is tried with an error, a notice and a digest, since a template may treat them differently.
    """
    error = KindCount(
        id="kind",
        source=SourceName("watch.errors"),
        place="errors",
        title="It failed",
        severity=Level.ERROR,
        count=2,
        sample=Sample("It failed"),
    )
    kinds = [error, notices.for_test_mail([], "", 0)]
    mails = [Mail("", 0, tuple(map(Listed, some))) for some in (kinds[:1], kinds[1:], kinds)]
    for name, recipient in config.recipient.items():
        try:
            for mail in mails if recipient.subject or recipient.template else ():
                custom.render(recipient.subject, recipient.template, mail)
        except AlertdError as problem:
            yield Finding.failure(f"recipient.{name}", problem)


async def check_delivery(config: Config, *, send: bool) -> list[Finding]:
    """Tries to reach every address, and returns a finding for each.

    With `send`, each gets a test mail. Without, it goes only as far as the mail server's acceptance
    of the address, or the parsing of a chat's url.
    """

    async def check_route(route: Route) -> Finding:
        subject = route.written if route.url else "smtp"
        try:
            async with channels.opened(route, config) as deliver:
                if send:
                    await deliver(_test_mail(route, config))
        except Outage as error:
            return Finding.failure(subject, error)
        if route.url:
            return Finding(
                subject, "ok", "took a test message" if send else "its url is understood"
            )
        did = "took a test mail for" if send else "accepts mail for"
        return Finding(
            subject, "ok", f"{config.smtp.host}:{config.smtp.chosen_port} {did} {route.written}"
        )

    return await asyncio.gather(*map(check_route, routing.routes(config)))


def _test_mail(route: Route, config: Config) -> Mail:
    now = time.time()
    sources = [source for source in config.sources if route.threshold(source) is not None]
    notice = notices.for_test_mail(sources, " and ".join(map(str, route.limits)), now)
    return mime.single(notice, config, now)
