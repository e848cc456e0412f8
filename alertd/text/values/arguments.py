"""The text values among a frame's arguments and a statement's parameters."""

import re

from alertd.display import MASK
from alertd.text.languages import LANGUAGES
from alertd.text.traces.frames import frame_in
from alertd.text.values.quoting import QUOTED, emptied

_CALL = re.compile("|".join(f"(?:{each.call}\n)\\(" for each in LANGUAGES), re.VERBOSE)
# PHP escapes no quote within an argument, so one ends only where the next can begin.
_NEXT = r"""(?:,\ (?:['"\d$%{\[:-]|(?:Array|Object|NULL|true|false|nil|Resource)\b|\w{1,60}:\ )
    |,\ (?:undef\b|(?:[\w:]{1,200}+=)?[A-Z]{3,6}\(0x)  # Perl's, such as HASH(0x55d0)
    |[)\]}](?![^\s\\",)\]}])|\ =>)"""
_STRING = "|".join(rf"{quote}.*?(?:{quote}(?={_NEXT})|$)" for quote in "'\"")
_TEXT = re.compile(f"(?mx){_STRING}")
_ARGUMENTS = re.compile(rf"""(?mx)(?:{_STRING}|[^'"()\n]|\([^'"()\n]*\))*""")

_HIDDEN = f"'{MASK}'"

_LABELS = ("params", "parameters", "binds", "bindings", "args")
# The label before a bracket of parameters: "params: " in "params: ['Kim', 5]"
_PARAMETERS = re.compile(
    r"""(?ix) \b(?:param(?:eter)?s|bind(?:ing)?s|(?:kw)?args) (?:\\?["'])?
    (?:\ ?(?::|=>?)\ ?(?=[\[({])|\ (?=[\[{]))"""
)
_PART = re.compile(rf"(?<!\w)(?:{QUOTED.pattern})(?P<is_name> ?(?::|=>))?|[\[\](){{}}]", re.DOTALL)


def hidden_in_frames(text: str) -> str:
    """The text with the strings among its stack frames' arguments masked.

    PHP cuts those off in the middle of anything.
    """
    lines = text.split("\n")
    return "\n".join(_mask_calls(e) if _has_string(e) and frame_in(e) else e for e in lines)


def hidden(text: str) -> str:
    """The text with the strings among calls' arguments and labelled parameters masked."""
    if "'" not in text and '"' not in text:
        return text
    text = "\n".join(_mask_calls(line) if _has_string(line) else line for line in text.split("\n"))
    lower = text.lower()
    return _mask_parameters(text) if any(label in lower for label in _LABELS) else text


def _has_string(line: str) -> bool:
    """Whether a line has a quoted string after its first "(" that is not masked yet."""
    if "'" not in line and '"' not in line:
        return False
    arguments = line.partition("(")[2].replace(_HIDDEN, "")
    return "'" in arguments or '"' in arguments


def _mask_calls(line: str) -> str:
    """The line with the strings among each call's arguments masked."""
    parts, done = [], 0
    while call := _CALL.search(line, done):
        given = _ARGUMENTS.match(line, call.end())
        assert given
        parts += [line[done : call.end()], _TEXT.sub(lambda string: emptied(string[0]), given[0])]
        done = given.end()
    return "".join(parts) + line[done:]


def _mask_parameters(text: str) -> str:
    """The text with the strings masked in each bracket after a label such as "params:"."""
    parts, done = [], 0
    while label := _PARAMETERS.search(text, done):
        parts.append(text[done : label.end()])
        done, depth = label.end(), 0
        for part in _PART.finditer(text, done):
            depth += (part[0] in "[({") - (part[0] in "])}")
            is_value = len(part[0]) > 1 and not part["is_name"]
            parts += [text[done : part.start()], emptied(part[0]) if is_value else part[0]]
            done = part.end()
            if not depth:
                break
    return "".join(parts) + text[done:]
