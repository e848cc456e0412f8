"""`alertd outbox`"""

import time

import click

from alertd.cli import output, stored
from alertd.cli.options import common, json_option
from alertd.state import outbox as mails
from alertd.state.outbox import Kept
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
    from alertd.mailer import routing, wording

    config = stored.service_config()
    kept = stored.read(config, mails.everything)
    if action:
        if bool(ids) == everything:
            raise click.UsageError(f"name the mails to {action}, or give --all")
        if unknown := [each for each in ids if not any(_is(mail, each) for mail in kept)]:
            raise click.UsageError(f"the outbox has no mail {quoted(unknown[0])}")
        chosen = [mail for mail in kept if everything or any(_is(mail, each) for each in ids)]

        def operation(tx: Transaction) -> None:
            for mail in chosen:
                (mails.retry if action == "retry" else mails.remove)(tx, mail.address, mail.letter)

        stored.write(config, operation)
        done = "To be tried again, as the budget allows" if action == "retry" else "Dropped"
        click.echo(f"{done}: {plural(len(chosen), 'mail')}.")
        return

    names = {route.address: route.written for route in routing.routes(config)}
    report = [
        {
            "id": _short(mail),
            "message_id": mail.letter.id,
            "to": names.get(mail.address, mail.address),
            "state": "refused" if mail.refused_at else "waiting",
            "written": mail.letter.written_at,
            "events": mail.letter.events,
            "subject": wording.subject(mail.letter),
            "reply": mail.reply,
        }
        for mail in kept
    ]
    if as_json:
        output.print_json(report)
    elif not report:
        click.echo("No mail is waiting.")
    else:
        for mail, item in zip(kept, report, strict=True):
            age = span(max(time.time() - mail.letter.written_at, 1))
            click.echo(
                f"{click.style(item['id'], bold=True)}  {item['state']}  to {item['to']}, {age} old"
            )
            click.echo(
                f"  {clip(str(item['subject']), 150)}\n  {one_line(mail.reply or 'Not tried yet')}"
            )


def _short(mail: Kept) -> str:
    return mail.letter.id[1:9]


def _is(mail: Kept, written: str) -> bool:
    return written.strip("<>") in (_short(mail), mail.letter.id.strip("<>"))
