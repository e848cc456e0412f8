"""Seeing the HTTP requests that Apprise makes, of which it reports only true or false."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import MaxRetryError

Outcome = requests.Response | requests.RequestException

# After these a client asks again with GET, and without the message.
LOSSY_REDIRECTS = (301, 302, 303)

_outcomes: ContextVar[list[Outcome]] = ContextVar("outcomes")
_send = HTTPAdapter.send


@contextmanager
def recorded() -> Iterator[list[Outcome]]:
    """Yields a list that collects the response or the error of each HTTP request of this thread.

    Redirects that would lose the message are not followed.
    """
    outcomes: list[Outcome] = []
    token = _outcomes.set(outcomes)
    try:
        yield outcomes
    finally:
        _outcomes.reset(token)


def never_connected(error: requests.RequestException) -> bool:
    """Whether a request failed before it had a connection, so that nothing was sent."""
    return bool(error.args) and isinstance(error.args[0], MaxRetryError)


def _recording_send(adapter: HTTPAdapter, *arguments: Any, **options: Any) -> requests.Response:
    """Sends a request as `HTTPAdapter.send` does, and records its outcome for `recorded`."""
    outcomes = _outcomes.get([])
    if outcomes and getattr(outcomes[-1], "is_redirect", False):
        outcomes.pop()  # this request follows it
    try:
        response = _send(adapter, *arguments, **options)
    except requests.RequestException as error:
        outcomes.append(error)
        raise
    if response.status_code in LOSSY_REDIRECTS:
        response.headers.pop("Location", None)
    outcomes.append(response)
    return response


# Each Apprise service calls requests by itself, so there is no session to hand an adapter to.
HTTPAdapter.send = _recording_send  # type: ignore[method-assign,assignment]
