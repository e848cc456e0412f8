"""The reports of Erlang's virtual machine, as older RabbitMQ and ejabberd write them."""

from alertd.levels import Level
from alertd.text.formats.format import Format, Sample

FORMATS = (
    Format(
        name="erlang",
        samples=(
            Sample("=ERROR REPORT==== 9-Mar-2026::07:30:05 ===\nNo disk", "error", "No disk"),
        ),
        prefix=r"=(?P<level>[A-Z]++)\ REPORT====\ (?P<time>\S++)\ ===",
        levels={"CRASH": Level.ERROR, "SUPERVISOR": Level.ERROR, "PROGRESS": Level.INFO},
        has_long_messages=True,
    ),
)
