"""`alertd outbox`"""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from alertd.cli import output, stored
from alertd.cli.options import common, json_option
from alertd.config import Config
from alertd.display import clip, one_line, plural, quoted, span
from alertd.mailer.delivery import routing
from alertd.mailer.delivery.render import wording
from alertd.mailer.delivery.status import recipient_status
from alertd.state import counts
from alertd.state import outbox as mails
from alertd.state.outbox import StoredMail
from alertd.state.store import Transaction

Item = dict[str, Any]


@click.command()
@click.argument("action", required=False, type=click.Choice(["retry", "drop"]))
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Instead of naming them.")
@json_option
@common
def outbox(action: str | None, ids: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Show what waits to be mailed and what was refused, or retry or drop a mail."""
    config, now = stored.service_config(), time.time()
    if action:
        if bool(ids) == everything:
            raise click.UsageError(f"name the mails to {action}, or give --all")
        done = "To be tried again, as the budget allows" if action == "retry" else "Dropped"
        click.echo(f"{done}: {plural(stored.write(config, partial(_act, action, ids)), 'mail')}.")
        return
    report = stored.read(config, lambda tx: list(_items(tx, config, now)))
    if as_json:
        output.print_json(report)
        return
    for item in report:
        name, age = (
            click.style(item["id"] or "-" * 8, bold=True),
            span(max(now - item["written"], 1)),
        )
        click.echo(f"{name}  {item['state']}  to {item['to']}, {age} old")
        click.echo(f"  {clip(item['subject'], 150)}\n  {one_line(item['remark'])}")
    if not report:
        click.echo("No mail is waiting.")
    stored.warn_if_stale(config)


def _act(action: str, ids: tuple[str, ...], tx: Transaction) -> int:
    every = mails.everything(tx)
    if unknown := [each for each in ids if not any(_is(kept, each) for kept in every)]:
        raise click.UsageError(f"the outbox has no mail {quoted(unknown[0])}")
    chosen = [kept for kept in every if not ids or any(_is(kept, each) for each in ids)]
    for kept in chosen:
        (mails.retry if action == "retry" else mails.remove)(tx, kept.address, kept.mail)
    return len(chosen)


def _items(tx: Transaction, config: Config, now: float) -> Iterator[Item]:
    """The mails, and then for each address what has been counted for its next ones."""
    routes = {route.address: route for route in routing.routes(config)}
    names = {address: route.written for address, route in routes.items()}
    removed = "It has left the config. This goes to whoever next hears its source"
    for kept in mails.everything(tx):
        yield {
            "id": _short(kept),
            "message_id": kept.mail.id,
            "to": names.get(kept.address, kept.address),
            "state": "refused" if kept.refused_at else "waiting",
            "written": kept.mail.written_at,
            "events": kept.mail.events,
            "subject": wording.subject(kept.mail),
            "reply": kept.reply,
            "remark": kept.reply or ("Not tried yet" if kept.address in routes else removed),
        }
    for address in sorted(routes.keys() | mails.addresses(tx).keys()):
        if not (waiting := counts.waiting(tx, address)):
            continue
        events, remark = sum(each.events for each in waiting), removed
        if address in routes:
            wait = (recipient_status(routes[address], now, tx).next_mail or now) - now
            remark = f"The next mail is due {f'in {span(wait)}' if wait >= 1 else 'now'}"
            if muted := sum(each.muted_until > now for each in waiting):
                remark += f". A mute holds {plural(muted, 'kind')} back"
        amount = f"{plural(events, 'event')} of {plural(len(waiting), 'kind')}"
        amount = amount if events else plural(len(waiting), "message")
        first = counts.entry(tx, address, max(waiting, key=lambda w: (w.severity, w.total)).id)
        yield {
            "id": None,
            "message_id": None,
            "to": names.get(address, address),
            "state": "counted",
            "written": min(each.since for each in waiting),
            "events": events,
            "subject": f"{amount}: {first.kind.title}",
            "reply": None,
            "remark": remark,
        }


def _short(kept: StoredMail) -> str:
    return kept.mail.id[1:9]


def _is(kept: StoredMail, written: str) -> bool:
    return written.strip("<>") in (_short(kept), kept.mail.id.strip("<>"))
