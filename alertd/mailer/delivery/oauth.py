"""Access tokens for SMTP, by OAuth 2: Microsoft's client credentials, or Google's refresh token."""

import http.client
import json
import threading
import time
import urllib.error
import urllib.request
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeGuard
from urllib.parse import urlencode, urlsplit

from alertd.config import schema
from alertd.config.secrets import read_password
from alertd.display import clip, one_line
from alertd.mailer.delivery.failures import NotSent
from alertd.mailer.delivery.refresh_tokens import RefreshToken
from alertd.threads import in_thread

_MARGIN = 120.0  # seconds before its end at which a token is no longer used
_LARGEST_ANSWER = 100_000

_tokens: dict[schema.Smtp, tuple[str, float]] = {}  # each with the time until which it is used
_fetching = threading.Lock()  # some servers take a refresh token only once


async def access_token(config: schema.Smtp, state_directory: Path) -> str:
    """An access token for the SMTP login: the cached one, or a new one if that is about to end."""
    return await in_thread(partial(_access_token, config, state_directory))


def forget(config: schema.Smtp) -> None:
    """Drops the cached access token, so that the next login fetches a new one."""
    _tokens.pop(config, None)


def _access_token(config: schema.Smtp, state_directory: Path) -> str:
    with _fetching:
        token, until = _tokens.get(config, ("", 0))
        if _uptime() >= until:
            token, lasts = _fetch(config, state_directory)
            _tokens[config] = token, _uptime() + lasts - _MARGIN
        return token


def _fetch(config: schema.Smtp, state_directory: Path) -> tuple[str, float]:
    """Asks the token server for an access token. Returns it, and the seconds for which it lasts."""
    assert config.oauth_client_secret_file
    form = {
        "client_id": config.oauth_client_id,
        "client_secret": read_password(config.oauth_client_secret_file),
    }
    refresh = None
    if config.oauth_refresh_token_file:
        refresh = RefreshToken(read_password(config.oauth_refresh_token_file), state_directory)
        form |= {"grant_type": "refresh_token", "refresh_token": refresh.newest()}
    else:
        form |= {"grant_type": "client_credentials", "scope": config.oauth_scope}
    server = f"the token server {urlsplit(config.token_url).hostname}"
    try:
        status, answer = _post(config.token_url, form)
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = one_line(str(getattr(error, "reason", error)))
        raise NotSent(f"cannot reach {server}: {reason}") from None
    token, lasts = answer.get("access_token"), str(answer.get("expires_in"))
    if status == 200 and _is_token(token):
        if refresh and _is_token(returned := answer.get("refresh_token")):
            refresh.keep(returned)
        return token, int(lasts) if lasts.isdecimal() else 0
    said = ": ".join(str(answer[key]) for key in ("error", "error_description") if key in answer)
    for secret in ("client_secret", "refresh_token"):
        said = said.replace(form.get(secret) or secret, secret)
    raise NotSent(
        f"{server} gave no token: {clip(one_line(said), 300) or f'HTTP {status}'}",
        "Check the oauth_ keys in [smtp], and whether the secret has expired.",
        for_good=status in (400, 401, 403),
    )


def _is_token(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and value != "" and value.isascii() and value.isprintable()


def _post(url: str, form: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    """Posts a form, and returns the HTTP status and the answer's JSON object, or an empty one."""
    try:
        response = urllib.request.urlopen(url, urlencode(form).encode(), timeout=15)
    except urllib.error.HTTPError as error:
        response = error
    with response, suppress(ValueError, RecursionError):
        if isinstance(answer := json.loads(response.read(_LARGEST_ANSWER)), dict):
            return response.status, answer
    return response.status, {}


def _uptime() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)
