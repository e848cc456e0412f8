"""What Node.js, npm and NestJS write."""

from alertd.levels import Level
from alertd.text.formats.format import Format, Sample

FORMATS = (
    Format(
        name="node-warnings",
        samples=(Sample("(node:7) Warning: Cannot tell", "warning", "Warning: Cannot tell"),),
        prefix=r"\(node:\d++\)\ (?:\[[^\]\n]++\]\ )?(?=(?!Unhandled)\w*Warning:\ )",
        level=Level.WARNING,
        has_own_traces=True,
    ),
    Format(
        name="npm",
        samples=(
            Sample("npm ERR! code ENOENT\nnpm ERR! path /a", "error", "code ENOENT\npath /a"),
        ),
        prefix=r"npm\ (?P<level>ERR|error|WARN|warn|notice)!?(?:\ |$)",
        more="",
    ),
    Format(
        name="nest",
        samples=(
            Sample("[Nest] 7  - 03/09/2026, 7:30:05 AM     LOG [Router] Mapped", "info", "Mapped"),
        ),
        prefix=r"""\[Nest\]\ \d++\ ++-\ (?P<time>[^\[\n]{10,40}?)
            \ ++(?P<level>LOG|ERROR|WARN|DEBUG|VERBOSE|FATAL)\ (?:\[(?P<logger>[^\]\n]++)\]\ )?""",
        levels={"LOG": Level.INFO},
    ),
)
