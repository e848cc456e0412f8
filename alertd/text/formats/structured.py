"""Records in JSON whose levels or messages cannot be told from their fields' usual names."""

from alertd.levels import SCALES, Level
from alertd.text.formats.format import Format, Sample

FORMATS = (
    Format(
        name="nextcloud",
        samples=(
            Sample('{"reqId":"a1","level":2,"message":"Login failed"}', "warning", "Login failed"),
            Sample('{"reqId":"a1","level":3,"message":"No room"}', "error", "No room"),
        ),
        prefix=r"""(?=\{"reqId":\ ?"[^"\n]*+",\ ?"level":\ ?(?P<level>\d)\b)""",
        levels={
            "0": Level.DEBUG,
            "1": Level.INFO,
            "2": Level.WARNING,
            "3": Level.ERROR,
            "4": Level.CRITICAL,
        },
        is_record=True,
    ),
    Format(
        name="gelf",
        samples=(Sample('{"version":"1.1","short_message":"Up","level":6}', "info", "Up"),),
        prefix=r"""(?=\{.*"short_message") (?=.*?"level":\ ?(?P<level>[0-7])\b)""",
        levels={str(number): level for number, level in SCALES["syslog"].items()},
        is_record=True,
    ),
)
