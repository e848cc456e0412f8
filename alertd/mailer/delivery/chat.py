"""Posting to a chat or a webhook, through Apprise. Its URL is a secret, and is in no message."""

import logging
import os
import re
import ssl
from functools import partial
from typing import TYPE_CHECKING, Any

from alertd.display import clip
from alertd.levels import Level
from alertd.mailer.delivery.failures import ContentRefused, DeliveryFailure, MaybeSent, NotSent
from alertd.threads import in_thread

if TYPE_CHECKING:
    from alertd.mailer.delivery.http_outcomes import Outcome

_LONGEST = 3_500  # bytes; more is no pleasure in a chat, and ntfy would make a file of it
_LONGEST_TITLE = 150
_FOR_TITLE = 200  # of the body, into which some services put it
_LEAST_BODY = 100  # with less room beside the title, as in an SMS, the title is the message
_CHECK = "Check its url."


class Chat:
    """A chat or webhook to which messages can be posted.

    `room` is the size that a body may have. `is_brief` says that the service has too little room
    for both a title and a body. A url that Apprise does not understand raises `NotSent`.
    """

    def __init__(self, url: str, name: str) -> None:
        self._service = _service(url)
        self._name = name
        if self._service is None:
            raise NotSent(
                f"Apprise does not understand the url of {name}",
                'Write it like "slack://TokenA/TokenB/TokenC", "ntfy://host/topic" or "jsons://host/path".',
                for_good=True,
            )
        longest = int(self._service.body_maxlen)
        self.is_brief = longest < _FOR_TITLE + _LEAST_BODY
        self.room = longest if self.is_brief else min(longest - _FOR_TITLE, _LONGEST)

    async def post(self, title: str, body: str, severity: int) -> None:
        """Posts one message, cut to the service's size.

        Raises a `DeliveryFailure` if that fails.
        """
        title = clip(title, _LONGEST_TITLE)
        if self.is_brief:
            body = body or title
            title = "alertd" if self._service.title_maxlen else ""
        await in_thread(partial(self._post, title, body[: self.room], self._type(severity)))

    def _type(self, severity: int) -> str:
        """Apprise's type of notification for a severity.

        It is never "success", on which pagers close an alert instead of showing the message.
        """
        if severity >= Level.ERROR:
            return "failure"
        # Opsgenie and Jira add this to an alert that they have, and else drop it.
        drops_info = getattr(self._service, "mapping", {}).get("info") == "note"
        return "warning" if severity >= Level.WARNING or drops_info else "info"

    def _post(self, title: str, body: str, type_: str) -> None:
        """Has Apprise post a message, blocking, and raises unless the service has taken it."""
        import apprise

        from alertd.mailer.delivery import http_outcomes

        with http_outcomes.recorded() as outcomes:
            took = apprise.Apprise(self._service).notify(body, title, type_, "text")
        statuses = [getattr(outcome, "status_code", 0) for outcome in outcomes]
        if took and not set(statuses) & set(http_outcomes.LOSSY_REDIRECTS):
            return
        if not outcomes:
            raise MaybeSent(f"{self._name} did not confirm the message")
        failed = [o for o, status in zip(outcomes, statuses, strict=True) if status // 100 != 2]
        failure = self._failure((failed or outcomes)[-1])
        if len(outcomes) > max(len(failed), 1):  # of several channels, some may have it
            raise MaybeSent(failure.cause, failure.fix, for_good=failure.for_good)
        raise failure

    def _failure(self, outcome: "Outcome") -> DeliveryFailure:
        """The delivery failure that an HTTP response or a connection error amounts to.

        It quotes nothing but a code, since errors and answers alike may hold the token.
        """
        from alertd.mailer.delivery.http_outcomes import never_connected

        if isinstance(outcome, Exception):
            if not never_connected(outcome):
                return MaybeSent(f"{self._name} did not confirm the message")
            is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(outcome)
            what = "its certificate is not trusted" if is_untrusted else "no connection"
            return NotSent(f"cannot reach {self._name}: {what}", "Check the host in its url.")
        status, cause = outcome.status_code, f"{self._name} answered HTTP {outcome.status_code}"
        if status < 300:
            code = re.search(r'"error": ?"([a-z]{1,20}(?:_[a-z]{1,20}){0,5})"', outcome.text)
            said = f": {code[1]}" if code else ""
            return NotSent(f"{self._name} did not take the message{said}", _CHECK, for_good=True)
        if status < 400:
            fix = "Write the address that it redirects to as its url."
            return NotSent(f"{cause}, a redirect", fix, for_good=True)
        if status in (400, 413, 422):
            return ContentRefused(self._name, f"HTTP {status}")
        if status < 500 and status not in (408, 429):
            return NotSent(cause, _CHECK, for_good=True)
        return MaybeSent(cause) if status == 504 else NotSent(cause)


def _service(url: str) -> Any:
    """Apprise's plugin for a chat's url, or None if Apprise does not understand the url."""
    if authorities := ssl.get_default_verify_paths().cafile:
        os.environ.setdefault("REQUESTS_CA_BUNDLE", authorities)  # rather than a copy of its own
    import apprise  # only now, since it is large

    logging.getLogger("apprise").disabled = True  # it would log the URL
    asset = apprise.AppriseAsset(
        app_id="alertd", app_desc="alertd", image_url_mask="", image_url_logo="", async_mode=False
    )
    # It knows the web URLs of Slack, Teams and others. Any other is a webhook for JSON.
    base, mark, query = url.partition("?")
    passed_on = "&".join(f"-{pair}" for pair in query.split("&") if pair)  # rather than for Apprise
    spellings = (url, re.sub("^http", "json", base) + mark + passed_on)
    return next(
        filter(None, (apprise.Apprise.instantiate(each, asset) for each in spellings)), None
    )
