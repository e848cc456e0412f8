"""The values of local variables, which some loggers print under each frame of a trace."""

import re
from itertools import dropwhile

from alertd.display import CUT, MASK
from alertd.text.languages import LANGUAGES
from alertd.text.traces.frames import frame_in
from alertd.text.values.trace_lines import begins_trace, indent

_VARIABLE = re.compile("|".join(f"(?:{each.variable}\n)" for each in LANGUAGES), re.VERBOSE)
_SIGNS = (" = ", "└ ", "-> ")  # every match of it has one of these
_LITERAL = re.compile(r"""b?['"]|<""")
# Rich draws a box around them, which may stand to the right of the source.
_BOX_TOP = re.compile(r"[╭┌]─++ locals ─")
_BOX_BOTTOM = re.compile("[╰└]─")
_IN_BOX = re.compile(r"│ (?: *+\w++ ++= )?")


def hidden(text: str) -> str:
    """The text with the values of the local variables in its stack trace masked."""
    if " locals ─" in text:
        text = "\n".join(_hide_in_boxes(text.split("\n")))
    if not any(sign in text for sign in _SIGNS):
        return text
    lines = text.split("\n")
    if any(map(_variable_in, lines[1:], lines)) and any(map(frame_in, lines)):
        return "\n".join(_hide_under_frames(lines))
    return text


def _hide_under_frames(lines: list[str]) -> list[str]:
    """A trace's lines with each variable's value masked, and the value's other lines removed."""
    kept = lines[:1]
    after_value: list[str] | None = None  # lines that may be more of the last value
    for line in lines[1:]:
        if variable := _variable_in(line, kept[-1]):
            kept.append(variable[0] + MASK)
            after_value = []
        elif after_value is None:
            kept.append(line)
        elif frame_in(line):
            kept.append(line)
            after_value = None
        elif not line.strip() or begins_trace(line, 0):
            kept += [*dropwhile(_is_indented, after_value), line]
            after_value = None
        else:
            after_value.append(line)
    return [*kept, *dropwhile(_is_indented, after_value or [])]


def _variable_in(line: str, line_before: str) -> re.Match[str] | None:
    """The match of a line's start if the line shows a variable's value, or else None.

    An assignment in the code looks alike, but comes first under a frame, unless its file is gone.
    """
    variable = _VARIABLE.match(line)
    if not variable or not variable[0].endswith("= ") or _LITERAL.match(line, variable.end()):
        return variable
    return None if indent(line) > indent(line_before) else variable


def _is_indented(line: str) -> bool:
    return line.startswith("    ") and not line.startswith("    | ")


def _hide_in_boxes(lines: list[str]) -> list[str]:
    """A trace's lines with the values masked in the boxes of local variables that Rich draws."""
    kept, is_in_box = [], False
    column = 0  # of the left edge of the last box
    for line in lines:
        if top := _BOX_TOP.search(line):
            column, is_in_box = top.start(), True
        elif line == CUT.strip():  # which may have taken the top of one
            is_in_box = True
        elif _BOX_BOTTOM.search(line):
            is_in_box = False
        elif is_in_box and (name := _IN_BOX.match(line, max(line.rfind("│", 0, column + 1), 0))):
            if re.search(r"\w", line[: name.end()]):  # or it only has more of a value
                kept.append(line[: name.end()] + MASK)
            continue
        kept.append(line)
    return kept
