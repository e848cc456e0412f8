"""`alertd outbox`"""

import time

import click

from alertd.cli import output, stored
from alertd.cli.options import common, json_option
from alertd.mailer.delivery import routing
from alertd.mailer.delivery.render import wording
from alertd.state import outbox as mails
from alertd.state.outbox import StoredMail
from alertd.state.store import Transaction
from alertd.text import clip, one_line, plural, quoted, span


@click.command()
@click.argument("action", required=False, type=click.Choice(["retry", "drop"]))
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Instead of naming them.")
@json_option
@common
def outbox(action: str | None, ids: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Show waiting and refused mail with the server's reply, or retry or drop it."""
    config = stored.service_config()
    stored_mails = stored.read(config, mails.everything)
    if action:
        if bool(ids) == everything:
            raise click.UsageError(f"name the mails to {action}, or give --all")
        if unknown := [each for each in ids if not any(_is(kept, each) for kept in stored_mails)]:
            raise click.UsageError(f"the outbox has no mail {quoted(unknown[0])}")
        chosen = [
            kept for kept in stored_mails if everything or any(_is(kept, each) for each in ids)
        ]

        def operation(tx: Transaction) -> None:
            for kept in chosen:
                (mails.retry if action == "retry" else mails.remove)(tx, kept.address, kept.mail)

        stored.write(config, operation)
        done = "To be tried again, as the budget allows" if action == "retry" else "Dropped"
        click.echo(f"{done}: {plural(len(chosen), 'mail')}.")
        return

    names = {route.address: route.written for route in routing.routes(config)}
    report = [
        {
            "id": _short(kept),
            "message_id": kept.mail.id,
            "to": names.get(kept.address, kept.address),
            "state": "refused" if kept.refused_at else "waiting",
            "written": kept.mail.written_at,
            "events": kept.mail.events,
            "subject": wording.subject(kept.mail),
            "reply": kept.reply,
        }
        for kept in stored_mails
    ]
    if as_json:
        output.print_json(report)
    elif not report:
        click.echo("No mail is waiting.")
    else:
        for kept, item in zip(stored_mails, report, strict=True):
            age = span(max(time.time() - kept.mail.written_at, 1))
            click.echo(
                f"{click.style(item['id'], bold=True)}  {item['state']}  to {item['to']}, {age} old"
            )
            click.echo(
                f"  {clip(str(item['subject']), 150)}\n  {one_line(kept.reply or 'Not tried yet')}"
            )


def _short(kept: StoredMail) -> str:
    return kept.mail.id[1:9]


def _is(kept: StoredMail, written: str) -> bool:
    return written.strip("<>") in (_short(kept), kept.mail.id.strip("<>"))
