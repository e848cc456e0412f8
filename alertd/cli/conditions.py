"""Conditions as the commands show them: in `status`, and as warnings."""

import asyncio
import time
from contextlib import closing

import click

from alertd import health, reports
from alertd.config import Config
from alertd.display import one_line, span
from alertd.state import stores


def record_of(listed: health.Listed) -> reports.Condition:
    """The record that `--json` prints for a condition."""
    condition = listed.condition
    return reports.Condition(
        id=condition.id,
        subject=condition.subject,
        reason=condition.reason,
        fix=condition.fix,
        since=condition.since,
        muted=listed.is_muted,
        hides_errors=condition.hides_errors,
    )


def in_words(condition: reports.Condition) -> str:
    """One line with a condition's subject, its reason, how long it has held, and its fix."""
    remarks = []
    if condition.since:
        remarks.append(f"for {span(max(time.time() - condition.since, 1))}")
    if condition.muted:
        remarks.append("muted")
    aside = f" ({', '.join(remarks)})" if remarks else ""
    fix = f". {condition.fix}" if condition.fix else ""
    return one_line(f"{condition.subject}: {condition.reason}{aside}{fix}")


def warn_of_hidden_errors(config: Config) -> None:
    """Prints to stderr all that may keep errors from being read or mailed, if there is any.

    Without that, the state of a stopped mailer looks like that of a quiet night. The panel shows
    this text, with its first line as the heading.
    """
    with closing(stores.of(config, create=False)) as store:
        found = asyncio.run(health.hiding_errors(config, store))
    if found:
        click.secho("Errors may be going unread or unmailed", fg="yellow", bold=True, err=True)
    for listed in found:
        click.echo(in_words(record_of(listed)), err=True)
