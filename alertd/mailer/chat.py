"""Posting to a chat or a webhook, through Apprise. Its URL is a secret, and is in no message."""

import logging
import os
import re
import ssl
from functools import partial
from typing import Any

from alertd.mailer.failures import AddressRefused, ContentRefused, MaybeSent, NotSent
from alertd.text import clip
from alertd.threads import aside

_LONGEST = 3_500  # bytes; more is no pleasure in a chat, and ntfy would make a file of it
_NEVER_CONNECTED = re.compile("NewConnection|NameResolution|ConnectTimeout|SSLError|ProxyError")


class Chat:
    def __init__(self, url: str, name: str) -> None:
        self._service = _service(url)
        self._name = name
        if self._service is None:
            raise NotSent(
                f"Apprise does not understand the url of {name}",
                'Write it like "slack://TokenA/TokenB/TokenC", "ntfy://host/topic" or "jsons://host/path".',
                for_good=True,
            )
        # Some services put the title into the body.
        self.room = min(int(self._service.body_maxlen) - 200, _LONGEST)

    async def post(self, title: str, body: str, type_: str) -> None:
        import apprise

        reasons = _Reasons()
        self._service.logger = logging.Logger("chat", logging.DEBUG)  # which leads nowhere else
        self._service.logger.addHandler(reasons)
        notify = apprise.Apprise(self._service).notify
        title = clip(harmless(title), 150)
        if not await aside(partial(notify, body, title, type_, apprise.NotifyFormat.TEXT)):
            raise self._failure(" ".join(reasons.lines))

    def _failure(self, said: str) -> Exception:
        """Apprise returns only true or false. Its log has the reason, and may have the token."""
        if status := re.search(r"(?:error|status|code)[=: ]+([45]\d\d)\b", said):
            code = int(status[1])
            if code in (400, 413, 422):
                return ContentRefused(self._name, f"HTTP {code}")
            fix = "Check its url." if code in (401, 403, 404, 410) else ""
            cause = f"{self._name} answered HTTP {code}"
            return (
                MaybeSent(cause) if code == 504 else AddressRefused(cause, fix, for_good=bool(fix))
            )
        if _NEVER_CONNECTED.search(said):
            what = "its certificate is not trusted" if "CERTIFICATE" in said else "no connection"
            return AddressRefused(
                f"cannot reach {self._name}: {what}", "Check the host in its url."
            )
        return MaybeSent(f"{self._name} did not confirm the message")


def harmless(text: str) -> str:
    """With a zero-width space in it, @here, <!channel> or <at> is no mention."""
    return re.sub(r"@(?!\u200b)|<(?=[^\s\u200b])", "\\g<0>\u200b", text)


class _Reasons(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        line = record.getMessage()
        if record.levelno >= logging.WARNING or "Exception" in line[:30]:
            self.lines.append(line)


def _service(url: str) -> Any:
    if authorities := ssl.get_default_verify_paths().cafile:
        os.environ.setdefault("REQUESTS_CA_BUNDLE", authorities)  # rather than a copy of its own
    import apprise  # only now, since it is large

    logging.getLogger("apprise").disabled = True  # it would log the URL
    asset = apprise.AppriseAsset(
        app_id="alertd", app_desc="alertd", image_url_mask="", image_url_logo=""
    )
    # It knows the web addresses of Slack, Teams and others. Any other is a webhook for JSON.
    address, mark, query = url.partition("?")
    passed_on = "&".join(f"-{pair}" for pair in query.split("&") if pair)  # rather than for Apprise
    spellings = (url, re.sub("^http", "json", address) + mark + passed_on)
    return next(
        filter(None, (apprise.Apprise.instantiate(each, asset) for each in spellings)), None
    )
