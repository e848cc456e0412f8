"""`alertd preview`"""

import asyncio
import time
from typing import TextIO

import click

from alertd.cli import installation, output
from alertd.cli.options import common, json_option, load_config, section_name
from alertd.mailer import composing, previewing
from alertd.state.records import Tally
from alertd.text import plural, printable


@click.command()
@click.argument("name")
@click.option(
    "--html",
    type=click.File("w", encoding="utf-8", lazy=False),  # opened before root is given up
    metavar="FILE",
    help="Also write the mail's HTML to this file.",
)
@json_option
@common
def preview(name: str, html: TextIO | None, as_json: bool) -> None:
    """Show the kinds and the mail of a watch. It reads all rows, and changes nothing."""
    config = load_config()
    name = section_name(name, "watch", config.watch)
    installation.become_service(config)
    rows = 0
    with output.console(stderr=True).status("Reading") as status:

        def progress(more: int) -> None:
            nonlocal rows
            rows += more
            status.update(f"Read {plural(rows, 'row')}")

        kinds = asyncio.run(previewing.kinds(name, config, progress))
    mail = composing.render(previewing.letter(kinds, config, time.time())) if kinds else None
    if mail and html:
        html.write(mail.html)
    if as_json:
        output.print_json([_as_json(kind) for kind in kinds])
    elif mail:
        output.show(
            output.table(
                ("Count>", "Level", "First key>", "Last key>", "Message"),
                ((f"{k.count:,}", k.level, k.first_key, k.last_key, k.title) for k in kinds),
            )
        )
        click.echo(printable(f"\nAs one mail:\n\nSubject: {mail.subject}\n\n{mail.text}"))
    else:
        click.echo(f"watch.{name} has no rows to mail.")


def _as_json(kind: Tally) -> dict[str, object]:
    return {
        "kind": kind.kind,
        "count": kind.count,
        "level": kind.level or None,
        "first_key": kind.first_key,
        "last_key": kind.last_key,
        "first_time": kind.first_time,
        "last_time": kind.last_time,
        "title": kind.title,
        "message": kind.sample.message if kind.sample else "",
    }
