"""Prometheus metrics, in a file for node-exporter's textfile collector."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from alertd import access
from alertd.errors import Outage
from alertd.mailer import reporting
from alertd.mailer.office import Office
from alertd.runtime.jobs import Job
from alertd.state import cleanings, counters
from alertd.state.store import Transaction
from alertd.threads import aside

INTERVAL = 15.0

_MAIL_COUNTERS: dict[counters.Name, str] = {
    "mails_sent": "Mails sent.",
    "mails_refused": "Mails refused for their content.",
}


class Metrics(Collector):
    def __init__(self, office: Office, jobs: Sequence[Job]) -> None:
        self._office = office
        self._jobs = jobs
        self._metrics: list[Metric] = []
        self._registry = CollectorRegistry()
        self._registry.register(self)

    def collect(self) -> list[Metric]:
        return self._metrics

    async def step(self) -> None:
        office, jobs = self._office, self._jobs
        backlogs = await reporting.backlogs(office.config, office.store, office.databases)
        self._metrics = [
            _family("backlog_rows", "Rows that a watch has yet to read.", "source", backlogs),
            _family(
                "job_up", "Whether its last step worked.", "name", {j.name: j.is_well for j in jobs}
            ),
            _family(
                "failures_total", "Steps that failed.", "name", {j.name: j.failures for j in jobs}
            ),
            *await office.store.read(partial(self._stored, {j.name: j.last_success for j in jobs})),
        ]
        await aside(self._write)

    def _stored(self, successes: dict[str, float | None], tx: Transaction) -> list[Metric]:
        return list(self._each_stored(successes, tx))

    def _each_stored(self, successes: dict[str, float | None], tx: Transaction) -> Iterator[Metric]:
        office = self._office
        now = office.clock()
        for name in office.config.clean:
            last = cleanings.latest(tx, office.config.key_of(f"clean.{name}"))
            successes[f"clean.{name}"] = last.succeeded if last else None
        yield _family("last_success_timestamp_seconds", "When it last worked.", "name", successes)
        boxes = [reporting.mailbox(route, now, tx) for route in office.routes]
        waiting = {box.address: box.waiting_events for box in boxes}
        yield _family("waiting_events", "Events that are not yet mailed.", "recipient", waiting)
        ages = {box.address: now - (box.waiting_since or now) for box in boxes}
        yield _family("oldest_waiting_event_age_seconds", "Repeats count too.", "recipient", ages)
        for counter, text in _MAIL_COUNTERS.items():
            stored = counters.of(tx, counter)
            totals = {route.written: stored.get(route.address, 0) for route in office.routes}
            yield _family(f"{counter}_total", text, "recipient", totals)
        yield _family(
            "rows_cleaned_total", "Rows deleted.", "name", counters.of(tx, "rows_cleaned")
        )

    def _write(self) -> None:
        path = self._office.config.mailer.metrics_file
        assert path
        draft = path.with_name(f".{path.name}.draft")
        try:
            draft.write_bytes(generate_latest(self._registry))
            draft.chmod(0o644)  # node-exporter is another user
            draft.replace(path)
        except OSError as error:
            fix = access.advice(path.parent, write=True)
            raise Outage(f"cannot write {path}: {error.strerror}", fix) from None


def _family(name: str, text: str, label: str, values: Mapping[str, float | None]) -> Metric:
    sort = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = sort(f"alertd_{name}", text, labels=[label])
    for key, value in values.items():
        if value is not None:
            family.add_metric([key], value)
    return family
