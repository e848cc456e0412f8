"""What can be told about the mailer's config without connecting to anything."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from alertd import access
from alertd.config import Config
from alertd.config.secrets import read_password
from alertd.display import clock_time
from alertd.errors import AlertdError
from alertd.findings import Finding
from alertd.mailer.delivery import routing
from alertd.mailer.delivery.checking import check_templates
from alertd.mailer.sources.source import Source
from alertd.systemd import calendar


def check_config(config: Config, sources: Sequence[Source[Any]]) -> Iterator[Finding]:
    yield from _check_files(config)
    if config.smtp.username and config.smtp.chosen_tls == "none" and not config.smtp.is_loopback:
        yield Finding("smtp", "warning", "the password is sent in clear", "Remove [smtp] tls.")
    routes = routing.routes(config)
    for source in sources:
        for name in source.names:
            if listeners := source.listeners(name, routes):
                yield Finding(name, "ok", source.destinations(name, listeners))
            elif config.section_of(name).is_useful_unheard:
                fix = "Add a [recipient.NAME] that hears from it."
                yield Finding(name, "warning", "no one would be told of a failure", fix)
            else:
                yield Finding.failure(name, routing.unheard())
    yield from check_templates(config)
    for section, recipient in config.recipient.items():
        if recipient.summary:
            yield _check_summary(f"recipient.{section}", recipient.summary)


def _check_summary(subject: str, schedule: str) -> Finding:
    try:
        due = datetime.fromtimestamp(calendar.next_time(schedule, time.time()), UTC)
    except AlertdError as error:
        return Finding(subject, "failed", f"summary: {error}")
    return Finding(subject, "ok", f"gets a summary at {clock_time(due)}")


def _check_files(config: Config) -> Iterator[Finding]:
    metrics = config.mailer.metrics_file
    for subject, file in config.secret_files:
        try:
            read_password(file)
        except AlertdError as error:
            yield Finding.failure(subject, error)
    if metrics and (fix := access.advice(metrics.parent, write=True)):
        yield Finding("state", "failed", f"cannot write {metrics}", fix)
