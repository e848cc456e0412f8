from urllib.parse import urlsplit

import pytest
import requests


@pytest.fixture
def services(web, monkeypatch):
    """Every service's own address leads to the local server."""
    connect = requests.Session.request

    def request(session, method, url, **options):
        return connect(session, method, f"http://{web.host}{urlsplit(url).path}", **options)

    monkeypatch.setattr(requests.Session, "request", request)
