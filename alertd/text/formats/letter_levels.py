"""The logs that write a level as one letter."""

from alertd.levels import Level
from alertd.text.formats.format import CLOCK, ISO_TIME, Format, Sample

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
    Format(
        name="etcd",  # and Telegraf
        samples=(
            Sample("2026-03-09 07:30:05.123456 E | raft: No quorum", "error", "raft: No quorum"),
            Sample("2026-03-09T07:30:05Z I! Starting", "info", "Starting"),
        ),
        prefix=rf"(?P<time>{ISO_TIME})\ (?P<level>[TDINWEC])(?:\ \||!)\ ",
        levels=_LEVELS,
    ),
    Format(
        name="tornado",  # and Passenger's own lines
        samples=(
            Sample("[E 260309 07:30:05 web:1792] No card", "error", "No card"),
            Sample("[ N 2026-03-09 07:30:05.1234 12/T1 age/Main.cpp:13 ]: Up", "notice", "Up"),
        ),
        prefix=rf"\[\ ?(?P<level>[DINWEC])\ (?P<time>(?:[\d-]{{6,10}}\ )?{CLOCK})\ [^\]\n]*+\]:?\ ",
        levels=_LEVELS,
    ),
)
