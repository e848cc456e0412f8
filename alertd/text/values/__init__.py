"""Where values stand in a message, as opposed to what says which error it is.

No list of secret names is whole, so values are hidden by position. What tells bugs apart stays:
the names of tables, columns, keys and functions, and codes. Each module tests for a literal before
it runs a pattern, so that a message with no values costs little.
"""

from alertd.display import CUT, without_colours
from alertd.text.values import (
    arguments,
    dumps,
    headers,
    keys,
    php_dumps,
    queries,
    quotations,
    sql,
    variables,
)

# A pattern for the words that may stay though they stand where a value does.
NEVER_HIDDEN = f"{keys.CONSTANTS}|Required|(?i:{sql.KEYWORDS})"

# One value may hold what looks like another's beginning, so those whose ends are surest go first.
_POSITIONS = (
    arguments.hidden_in_frames,
    php_dumps.hidden,
    dumps.hidden,
    quotations.hidden,
    sql.hidden,
    arguments.hidden,
    headers.hidden,
    queries.hidden,
)


def hidden(text: str) -> str:
    """The text without colours, and with `***` for each value. A second call changes nothing."""
    parts = variables.hidden(without_colours(text).replace("\r\n", "\n")).split(CUT)
    # After a cut, nothing shows what is a value. So the rest of a statement or a dump is left out.
    for number in range(1, len(parts)):
        if sql.ends_in_statement(parts[number - 1]):
            parts[number] = sql.after_statement(parts[number])
        elif dumps.ends_in_dump(parts[number - 1]):
            parts[number] = dumps.after_dump(parts[number])
        elif php_dumps.ends_in_dump(parts[number - 1]):
            parts[number] = php_dumps.after_entry(parts[number])
    for hide in _POSITIONS:
        parts = [hide(part) for part in parts]
    return CUT.join(parts)
