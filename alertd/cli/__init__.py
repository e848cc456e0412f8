"""The `alertd` command. The only package that wires the others together."""

import click

from alertd import __version__
from alertd.cli import (
    alerts,
    apply,
    check,
    clean,
    control,
    init,
    logcat,
    move_state,
    outbox,
    preview,
    run,
    status,
)
from alertd.cli.options import Commands, common


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="alertd", message="%(prog)s %(version)s")
@common
def main() -> None:
    """Mails the errors in a database table, losing none and flooding no one.

    Its daemons run under systemd, as in `systemctl start alertd@mailer`, and log to the journal.
    """


for command in (
    init.init,
    run.run,
    check.check,
    check.test_mail,
    preview.preview,
    clean.clean,
    status.status,
    alerts.alerts,
    alerts.mute,
    alerts.unmute,
    outbox.outbox,
    apply.apply,
    *control.COMMANDS,
    logcat.logcat,
    logcat.logclear,
    move_state.move_state,
):
    main.add_command(command)
