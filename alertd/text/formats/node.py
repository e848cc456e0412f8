"""What Node.js, npm, NestJS and pino-pretty write."""

import re
from textwrap import dedent

from alertd.levels import Level
from alertd.text.formats.format import Format, Sample, Wording

_STACK = re.compile(r"""(?m)^ +"?stack"?: ?\n((?:^ {8,}.*\n?)+)""")


def _without_fields(text: str, level: Level | None) -> Wording:
    """A message and its error's stack, without the fields that are listed beneath it."""
    message, _, fields = text.partition("\n")
    stack = dedent(found[1]) if (found := _STACK.search(fields)) else ""
    return Wording(stack if message in stack else f"{message}\n{stack}", level)


FORMATS = (
    Format(
        name="node-warnings",
        samples=(Sample("(node:7) Warning: Cannot tell", "warning", "Warning: Cannot tell"),),
        prefix=r"\(node:\d++\)\ (?:\[[^\]\n]++\]\ )?(?=\w*Warning:\ (?!\w*Error\b))",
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
        name="pino-pretty",
        samples=(
            Sample(
                '[07:30:05.123] ERROR (7): No pay\n    to: "ann"\n    err: {\n      "stack":\n'
                "          Error: gone\n              at pay (/a.js:3:1)\n    }",
                "error",
                "No pay\nError: gone\n    at pay (/a.js:3:1)",
            ),
        ),
        prefix=r"""\[(?P<time>\d[^\]\n]{7,32}+)\]\ (?P<level>[A-Z]{4,5})
            \ ++\((?:[\w.-]++/)?\d++(?:\ on\ [^)\n]++)?\):\ (?=.)""",
        has_own_traces=True,
        reword=_without_fields,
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
