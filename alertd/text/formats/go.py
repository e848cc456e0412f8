"""The logs of Go programs that write a level as one letter."""

from alertd.levels import Level
from alertd.text.formats.format import CLOCK, Format, Sample

_LEVELS = {
    **dict.fromkeys("TD", Level.DEBUG),
    "I": Level.INFO,
    "N": Level.NOTICE,
    "W": Level.WARNING,
    "E": Level.ERROR,
    **dict.fromkeys("CF", Level.CRITICAL),
}

FORMATS = (
    Format(
        name="glog",
        samples=(Sample("E0309 07:30:05.123456      12 pay.go:12] No card", "error", "No card"),),
        prefix=rf"(?P<level>[IWEF])\d{{4}}(?:\d{{4}})?\ (?P<time>{CLOCK})\ ++\d++\ \S+\]\ ",
        levels=_LEVELS,
    ),
    Format(
        name="gitea",  # and Beego
        samples=(
            Sample("2026/03/09 07:30:05 cmd/web.go:30:listen() [I] Up", "info", "Up"),
            Sample("2026/03/09 07:30:05.123 [E] [pay.go:7]  No card", "error", "No card"),
        ),
        prefix=rf"""(?P<time>\d{{4}}[-/]\d\d[-/]\d\d\ {CLOCK})\ (?:\S++\ )?\[(?P<level>[TDINWECF])\]
            \ ++(?:\[\S+\.go:\d++\]\ ++)?""",
        levels=_LEVELS,
    ),
)
