"""Prometheus metrics, in a file for node-exporter's textfile collector."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from prometheus_client import CollectorRegistry, write_to_textfile
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from alertd import access, health
from alertd.config import Config, load
from alertd.errors import ConfigError, Outage
from alertd.health.daemons import down_id
from alertd.mailer import sources
from alertd.mailer.delivery import routing
from alertd.mailer.delivery.status import recipient_status
from alertd.mailer.sources.source import Source
from alertd.model import SourceName
from alertd.runtime.jobs import Job
from alertd.state import cleanings, counters
from alertd.state.store import Store, Transaction
from alertd.threads import in_thread

INTERVAL = 15.0

_MAIL_COUNTERS: dict[counters.Name, str] = {
    "mails_sent": "Mails sent.",
    "mails_refused": "Mails refused for their content.",
}


class Metrics(Collector):
    """The job that gathers the mailer's metrics, and writes them to `metrics_file`."""

    def __init__(
        self, config: Config, store: Store, every: Sequence[Source[Any]], jobs: Sequence[Job]
    ) -> None:
        # node-exporter, another user, has to read the file. alertd's own files name their mode.
        os.umask(0o022)
        self._config = config
        self._store = store
        self._sources = every
        self._jobs = jobs
        self._metrics: list[Metric] = []
        self._registry = CollectorRegistry()
        self._registry.register(self)

    def collect(self) -> list[Metric]:
        """The metrics that the last step has gathered, for Prometheus's registry."""
        return self._metrics

    async def step(self) -> None:
        """Gathers all metrics anew, and rewrites the file."""
        jobs, backlogs = self._jobs, await sources.backlogs(self._sources, self._store)

        def backlog(unit: str, text: str) -> Metric:
            names = (name for s in self._sources if s.backlog_unit == unit for name in s.names)
            return _family(f"backlog_{unit}s", text, "source", {n: backlogs[n] for n in names})

        self._metrics = [
            backlog("row", "Rows that a watch has yet to read."),
            backlog("byte", "Bytes of log files that are yet to be read."),
            _family(
                "job_up", "Whether its last step worked.", "name", {j.name: j.is_well for j in jobs}
            ),
            _family(
                "failures_total", "Steps that failed.", "name", {j.name: j.failures for j in jobs}
            ),
            *await self._health(),
            *await self._store.read(lambda tx: list(self._stored(tx))),
        ]
        await in_thread(self._write)

    async def _health(self) -> list[Metric]:
        """The metrics for the verdict of `alertd status`, and for the conditions behind it."""
        path, config, problems = self._config.path, None, list[str]()
        try:  # anew, since the files may differ from the config that is in force
            config = await in_thread(partial(load, path))
        except ConfigError as error:
            problems += error.problems
        listed = (await health.look(path, config, problems, self._store)).listed
        # Under --once the mailer does not answer, though it runs.
        found = [each.condition for each in listed if each.condition.id != down_id("mailer")]
        counts = Counter(each.subject for each in found)
        return [
            GaugeMetricFamily("alertd_healthy", "Whether no condition holds.", value=not found),
            _family("conditions", "Conditions that hold.", "subject", counts),
        ]

    def _stored(self, tx: Transaction) -> Iterator[Metric]:
        """Yields the metrics that need the state: last successes, waiting events and counters."""
        config, now = self._config, self._store.now()
        routes, successes = routing.routes(config), {j.name: j.last_success for j in self._jobs}
        for name in (SourceName.of("clean", name) for name in config.clean):
            last = cleanings.latest(tx, config.key_of(name))
            successes[name] = last.succeeded if last else None
        yield _family("last_success_timestamp_seconds", "When it last worked.", "name", successes)
        recipients = [recipient_status(route, now, tx) for route in routes]
        waiting = {each.address: each.waiting_events for each in recipients}
        yield _family("waiting_events", "Events that are not yet mailed.", "recipient", waiting)
        ages = {each.address: now - (each.waiting_since or now) for each in recipients}
        yield _family("oldest_waiting_event_age_seconds", "Repeats count too.", "recipient", ages)
        for counter, text in _MAIL_COUNTERS.items():
            stored = counters.of(tx, counter)
            totals = {route.written: stored.get(route.address, 0) for route in routes}
            yield _family(f"{counter}_total", text, "recipient", totals)
        yield _family(
            "rows_cleaned_total", "Rows deleted.", "name", counters.of(tx, "rows_cleaned")
        )

    def _write(self) -> None:
        path = self._config.mailer.metrics_file
        assert path
        try:
            write_to_textfile(str(path), self._registry)
        except OSError as error:
            fix = access.advice(path.parent, write=True)
            raise Outage(f"cannot write {path}: {error.strerror}", fix) from None


def _family(name: str, text: str, label: str, values: Mapping[str, float | None]) -> Metric:
    """The metric `alertd_NAME`, with a sample for each value that is not None, labelled by its key.

    It is a counter if its name ends in `_total`, and otherwise a gauge.
    """
    sort = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = sort(f"alertd_{name}", text, labels=[label])
    for key, value in values.items():
        if value is not None:
            family.add_metric([key], value)
    return family
