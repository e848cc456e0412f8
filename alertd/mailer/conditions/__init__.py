"""The one mechanism that raises, reminds of and clears conditions.

A report is applied in its reporter's own commit. So a condition is only ever mailed on a fresh
sight of it, and after a crash it is either both stored as raised and waiting as a mail, or neither.
"""

from collections.abc import Collection

from alertd.conditions import Report, Rest
from alertd.config import schema
from alertd.mailer.conditions.changes import Hearers, Outcome, advance
from alertd.state import conditions
from alertd.state.store import Transaction


def settle(tx: Transaction, reporter: str, report: Report, hearers: Hearers, now: float) -> Outcome:
    """Applies a report to the stored list. The caller has to mail the changes."""
    before = conditions.everything(tx)
    outcome = advance(before, reporter, report, hearers, now)
    after = outcome.conditions
    conditions.forget(tx, before.keys() - after.keys())
    conditions.keep(tx, (each for id_, each in after.items() if each != before.get(id_)))
    return outcome


def forget_others(
    tx: Transaction, reporters: Collection[str], state: schema.State, now: float
) -> None:
    """Withdraws the conditions of reporters that have left the config. Other hosts' stay."""
    known = {name for each in conditions.everything(tx).values() for name in each.reporters}
    for reporter in known - set(reporters):
        name, _, host = reporter.rpartition("@")
        if not name or host == state.host_name or reporter.startswith("mail."):
            settle(tx, reporter, Report(rest=Rest.WITHDRAWN), lambda _: {}, now)
