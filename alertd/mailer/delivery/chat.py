"""Posting to a chat or a webhook, through Apprise. Its URL is a secret, and is in no message."""

import logging
import os
import re
import ssl
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from alertd.levels import Level
from alertd.mailer.delivery import markup
from alertd.mailer.delivery.failures import ContentRefused, DeliveryFailure, MaybeSent, NotSent
from alertd.threads import in_thread

if TYPE_CHECKING:
    from alertd.mailer.delivery.http_outcomes import Outcome

_LONGEST = 3_500  # bytes; more is no pleasure in a chat, and ntfy would make a file of it
_LONGEST_IN_BLOCK = 2_800  # bytes; a section of Slack's blocks takes 3,000 characters
_LONGEST_TITLE = 150  # characters
_FOR_TITLE = 200  # characters of the body, into which some services put it
_LEAST_BODY = 100  # with less room beside the title, as in an SMS, the title is the message
_CHECK = "Check its url."

# By Apprise's name for a service: the markup of its bodies, and whether titles are in that too.
# Apprise itself escapes plain text for any other service that it knows to take markup.
_MARKUPS: dict[str, tuple[markup.Plain, bool]] = {
    "Discord": (markup.Markdown(), True),
    "Google Chat": (markup.SimpleMarkdown(), True),
    "Matrix": (markup.Html(), False),
    "Mattermost": (markup.Markdown(), True),
    "Power Automate / Workflows (for MSTeams)": (markup.CardMarkdown(), True),
    "Rocket.Chat": (markup.SimpleMarkdown(), True),
    "Slack": (markup.SlackMarkdown(), False),
    "Telegram": (markup.Html(), True),
    "Zulip": (markup.Markdown(), False),
    "ntfy": (markup.Markdown(), False),
}
_OPTIONAL_MARKUP = ("Slack", "ntfy")  # their urls' `format` says whether they show Markdown


class Layout(NamedTuple):
    """The sizes and the markups that a service has for a message's title and body."""

    title_room: int  # characters
    body_room: int  # bytes
    is_brief: bool  # it has too little room for both, so the title is the message
    title_markup: markup.Plain
    body_markup: markup.Plain


class Message(NamedTuple):
    """A message that is ready to be posted to a chat."""

    title: str
    body: str
    body_format: str | None  # as in `markup.Plain`


class Chat:
    """A chat or webhook to which messages can be posted.

    A url that Apprise does not understand raises `NotSent`.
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
        if self._service.service_name == "Discord":
            self._service.fields = False  # or Apprise would split a trace at PHP's "#0"
        self.layout = _layout(self._service)

    async def post(self, message: Message, severity: int) -> None:
        """Posts one message that fits the layout. Raises a `DeliveryFailure` if that fails."""
        if self.layout.is_brief:
            title = "alertd" if self._service.title_maxlen else ""
            message = message._replace(title=title, body=message.body or message.title)
        await in_thread(partial(self._post, message, self._type(severity)))

    def _type(self, severity: int) -> str:
        """Apprise's type of notification for a severity.

        It is never "success", on which pagers close an alert instead of showing the message.
        """
        if severity >= Level.ERROR:
            return "failure"
        # Opsgenie and Jira add this to an alert that they have, and else drop it.
        drops_info = getattr(self._service, "mapping", {}).get("info") == "note"
        return "warning" if severity >= Level.WARNING or drops_info else "info"

    def _post(self, message: Message, type_: str) -> None:
        """Has Apprise post a message, blocking, and raises unless the service has taken it."""
        import apprise

        from alertd.mailer.delivery import http_outcomes

        with http_outcomes.recorded() as outcomes:
            took = apprise.Apprise(self._service).notify(
                body=message.body,
                title=message.title,
                notify_type=type_,
                body_format=message.body_format,
            )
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


def _layout(service: Any) -> Layout:
    """The sizes and markups of the service behind one of Apprise's plugins."""
    longest, plain = int(service.body_maxlen), markup.Plain()
    if longest < _FOR_TITLE + _LEAST_BODY:
        return Layout(
            title_room=min(longest, _LONGEST_TITLE),
            body_room=longest,
            is_brief=True,
            title_markup=plain,
            body_markup=plain,
        )
    name = str(service.service_name)
    body_markup, is_in_title = _MARKUPS.get(name, (plain, False))
    if name in _OPTIONAL_MARKUP and service.resolve_format("markdown") != "markdown":
        body_markup = plain
    most = _LONGEST_IN_BLOCK if getattr(service, "use_blocks", False) else _LONGEST
    return Layout(
        title_room=min(service.title_maxlen or _LONGEST_TITLE, _LONGEST_TITLE),
        body_room=min(longest - _FOR_TITLE, most),
        is_brief=False,
        title_markup=body_markup if is_in_title else plain,
        body_markup=body_markup,
    )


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
