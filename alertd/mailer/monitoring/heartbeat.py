"""Telling an outside service that reading and delivering both work. Its silence is the alarm."""

import math
import time
from collections.abc import Sequence
from functools import partial

from alertd import health
from alertd.config import Config
from alertd.errors import Outage
from alertd.mailer.delivery.checking import check_delivery
from alertd.runtime.jobs import Job
from alertd.state.store import Store
from alertd.threads import in_thread

# Seconds. With no mail to send, only trying shows that delivery works; but servers count logins.
_PROBE_EVERY = 600.0


class Heartbeat:
    """The job that requests `heartbeat_url` at intervals, for as long as all is well."""

    def __init__(self, config: Config, store: Store, jobs: Sequence[Job]) -> None:
        self._config = config
        self._store = store
        self._jobs = jobs
        self._pinged = self._probed = -math.inf

    async def step(self) -> None:
        """Pings if that is due, every job works, and no errors can be going unread or unmailed."""
        mailer, now = self._config.mailer, time.monotonic()
        assert mailer.heartbeat_url
        if not all(job.last_success and not job.outage for job in self._jobs):
            self._pinged = -math.inf  # so that a recovery is told at once
            return
        if now - self._pinged < mailer.heartbeat_interval or await self._are_errors_hidden():
            return
        if now - self._probed > _PROBE_EVERY:
            for finding in await check_delivery(self._config, send=False):
                if finding.verdict == "failed":
                    raise Outage(f"no heartbeat is sent: {finding.text}", finding.fix)
            self._probed = now
        await in_thread(partial(_ping, mailer.heartbeat_url.get_secret_value()))
        self._pinged = now

    async def _are_errors_hidden(self) -> bool:
        """Whether a condition holds under which errors may go unread or unmailed."""
        listed = await self._store.read(partial(health.stored, self._config, self._store.now()))
        listed += health.of_jobs({job.name: job.report() for job in self._jobs}, listed)
        return any(each.condition.hides_errors for each in listed)


def _ping(url: str) -> None:
    """Requests the heartbeat's URL. A failure raises an `Outage`, which never quotes the URL."""
    import http.client
    import urllib.error
    import urllib.request

    request = urllib.request.Request(url, headers={"User-Agent": "alertd"})
    try:
        urllib.request.urlopen(request, timeout=10).close()
    except urllib.error.HTTPError as error:
        raise Outage(f"heartbeat_url answered HTTP {error.code}") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        # Only the network's own words are sure not to quote the URL, which is a secret.
        reason = getattr(error, "reason", error)
        words = reason.strerror if isinstance(reason, OSError) else None
        raise Outage(f"cannot reach heartbeat_url: {words or type(reason).__name__}") from None
