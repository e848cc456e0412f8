"""Records that span lines, or whose levels cannot be told from their fields' usual names."""

import re

from alertd.levels import NAMES, SCALES, Level
from alertd.text.formats.format import Format, Sample, Wording
from alertd.text.json_messages import words_of

# A field at the top of a record that JSON or Node.js has laid out, whose text may be in pieces.
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\\n]|\\.)*+`)"""
_FIELD = re.compile(rf"""(?m)^ {{2,4}}["']?([\w@.]++)["']?: ((?:{_STRING}(?: \+\n *+)?)++)""")
_ESCAPED = {"n": "\n", "t": "\t"}


def _from_lines(text: str, level: Level | None) -> Wording:
    """The message and the level of a record that is laid out over several lines."""
    fields: dict[str, str] = {}
    for name, pieces in _FIELD.findall(text):
        value = "".join(piece[1:-1] for piece in re.findall(_STRING, pieces))
        fields.setdefault(name.lower(), re.sub(r"\\(.)", lambda m: _ESCAPED.get(m[1], m[1]), value))
    return Wording(words_of(fields) or text, NAMES.get(fields.get("level", "").lower(), level))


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
    Format(
        name="pretty-json",
        samples=(
            Sample(
                "{\n  user: 'ann',\n  message: 'No\\n' +\n    'price',\n  level: 'error'\n}",
                "error",
                "No\nprice",
            ),
        ),
        prefix=r"(?=\{$)",
        has_own_traces=True,
        reword=_from_lines,
    ),
)
