"""The text values in an SQL statement.

Numbers stay, and so do the names of tables, columns and functions. Laravel fills its bindings in
without quotes, so there a value is whatever stands in a value's place and does not read as SQL.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from alertd.display import MASK
from alertd.text.values.secret_names import is_secret
from alertd.text.values.trace_lines import LINE_BREAK, end_before_trace

# Every match of `_START` has one of these, in lower case. A literal at the start makes each quick.
_SIGNS = [
    re.compile(sign)
    for sign in (
        *("sql: ", r"line \d++: ", "to use near", r"select\s", r"delete\s++from", r"into\s"),
        *(r"update\s", r"call\s[\w.]++\(", r"exec\s[\w.]++\("),
    )
]
# The start of a statement: Laravel's `unquoted` one after "(SQL: ", an `excerpt` that a server
# quotes after "LINE 1: ", or a keyword. A `query` is one in lower case, which may be a sentence.
_START = re.compile(
    r"""(?ix) (?P<unquoted>(?-i:(?:\(|,\ )SQL:\ ))
    | (?P<excerpt>(?-i:\bLINE\ \d{1,9}:\ |\bto\ use\ near\ '))
    | \b(?: (?-i:SELECT|DELETE\ FROM|INSERT\ INTO)\s | (?:select|call|exec)\s[\w.]{1,99}\(
        | (?P<query>select\s|delete\s++from\s)
        | (?:insert|replace|merge)\s++(?:ignore\s|or\s\w{1,9}\s)?into\s
            \s*+[^\s(]{1,200}+\s*+(?=\(|values|set\s|select\s|using\s|as\s)
        | update\s++(?:\S{1,200}+\s++){1,4}?(?:set|join)\s )"""
)
# What tells a query from a sentence such as "cannot select a node from the pool".
_FILTER = re.compile(
    r"""(?ix)\s(?:where|having|on)\s[\s(]*+(?:not\s)?(?:[`"\[\\]|[\w.]{1,99}+
    (?:\(|\s*+(?:[=<>!~]|(?:not\s)?(?:in\s*+\(|i?like\s+['"]|between\s)|is\s+(?:not\s+)?null)))"""
)
# What may end a statement: a `line_break`, MySQL's "' at line 1", WordPress's " made by f(", or the
# text's end. A `string` is matched only so that nothing in it ends the statement.
_END = re.compile(
    rf"""(?sx) (?P<string>(?<=[\s(,=])'(?:[^'\\]|\\.|''){{0,8000}}+'
        (?=[\s,;:)]|\Z)(?!\ at\ line\ \d))
    | (?P<line_break>{LINE_BREAK}) | '(?=\ at\ line\ \d) | \ made\ by\ \w+\( | \Z"""
)
# The bracket that closes Laravel's "(SQL: ...)".
_UNQUOTED_END = re.compile(
    rf"""(?x)\)(?=\ (?:at|in)\ / | \ \{{\\?" | \ \[\] | \s*+\Z | (?P<line_break>{LINE_BREAK}))"""
)

# A string literal: 'Kim', E'Kim', $$Kim$$ or a long 0x number. A quote within a word closes
# nothing. One after a word such as "column" opens a `name`, which is no value.
_STRING = re.compile(
    r"""(?isx) (?P<name>\b(?:from|into|table|column|field|key|as|in|for|constraint)\ '[^'\n]*'
        | '\w{1,99}'(?=:\ ))
    | (?<![\w)\]`"'?\\]) (?:[enxb]|_\w{1,12})?
      (?: '(?:[^'\\]|\\.?|''|'(?=[^\s,;:|)\]"\\]))*+'? | \\'.*?(?:\\'(?!\w)|\Z) )
    | (?P<tag>\$[a-z]{0,9}\$) .*? (?:(?P=tag)|\Z) | \b0x[0-9a-f]{16,}"""
)
# An excerpt may begin within a string.
_REST_OF_STRING = re.compile(r"(\.{3})?[^'\n]*[^'\s(=,<>]'(?=[\s,;:)]|\Z)")

_NAME = r"""(?:`[^`\n]{1,99}`|\\?"[^"\n]{1,99}"|\[\w{1,99}\])"""
# Where a value ends. After a quoted name the next is quoted too, which few sentences can imitate.
_CLAUSES = {
    quotes_names: re.compile(
        rf"""(?ix) ,\s(?:{name}\.)?{name}\ ?=
        | \s(?:and|or|where|having)\s(?:not\ |exists\ |\(|select\ \*\ from\ |\w{{1,60}}\()*+
            {name}(?:\.{name})?\)?\ ?(?:[=<>!:-]|(?:is|in|not|like|between|where)\ )
        | \s(?:(?:order|group)\ by|(?:inner|left|right|cross)\ join|returning)\s{name}
        | \s(?:(?:limit|offset)\ \d++|for\ update|for\ share)(?=\)|\Z|\ (?:offset|for)\ )"""
    )
    for quotes_names, name in ((True, _NAME), (False, r"\w{1,99}"))
}
_QUOTED_TABLE = re.compile(rf"(?i)\b(?:from|into|update)\s{_NAME}")
_AFTER_ROWS = re.compile(r"""(?i)(?<=\)) (?:on duplicate key|on conflict \(|returning [`"\\])""")
# An operator that a value follows, with the character to its left: "e = ", "e like " or "e in ("
_COMPARISON = re.compile(
    r"""(?ix) (?P<left>[\w`")\]]) (?:\ ?(?:<>|[!<>]?=|<(?=\ )|(?<=\ )>)(?!>)\ ?
    | \ (?:not\ )?(?:i?like|regexp|between)\ | (?P<list>\ (?:not\ )?in\ ?\() )"""
)
_VALUES = re.compile(r"(?i)(?:\((?P<columns>[^()]{1,4000}+)\)\s*+)?\bvalues\s*+(?=\()")
_TUPLES = re.compile(r"(?:\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)(?:,\s*+(?=\())?)++|[^\n]*")
NUMBER = r"-?\d++(?:\.\d++)?(?:e[-+]?\d++)?(?![\w:]|[-./ ]\d)"
KEYWORDS = "null|true|false|default|interval|and|second|minute|hour|day|current_[a-z]++"
# A piece of SQL that is no text value: a number, a mask, a cast, a placeholder such as $1, a quoted
# name, the start of a call, or a keyword.
_TOKEN = rf"""{NUMBER} | (?:\\?')?\*\*\*(?:\\?')? | ::[\w\ ]++(?:\[\])?
    | (?:\?\d*+|%s|%\(\w++\)s|\$\d++|[:@]\w++)(?![^\s,;:)\]"'\\])
    | (?:\w++\.)?`[^`]++` | \w++\.(?=\\?") | [a-z_]++\((?=[\d\s`"'\\)*?$%:]|[a-z_]++\()
    | (?:{KEYWORDS})\b"""
_BEGINS_AS_SQL = re.compile(rf"(?ix)[\s(]*+(?:{_TOKEN}|\Z)")
_IS_SQL = re.compile(rf"(?ix)(?:{_TOKEN}|[\s().+*/|-])*+")
_NESTED = re.compile(r"""(?i)\(++select\s|case when [`"(]""")
_IN_DOUBLE_QUOTES = re.compile(r'\\?"(?:[^"\n]|""|(?<=\\)"(?=\w))*+"(?!\.)')


class Statement(NamedTuple):
    """Where an SQL statement is in a text, and how it is written there."""

    start: int
    end: int
    is_unquoted: bool  # its values are filled in without quotes, as Laravel does
    is_excerpt: bool  # it is a piece that a server quotes, and may begin within a string


def hidden(text: str) -> str:
    """The text with the text values in its SQL statements masked."""
    parts, done = [], 0
    for start, end, is_unquoted, is_excerpt in _statements(text):
        if is_excerpt and (rest := _REST_OF_STRING.match(text, start, end)):
            parts += [text[done:start], rest[1] or "", MASK, "'"]
            start = done = rest.end()
        sql = _STRING.sub(lambda string: string["name"] or f"'{MASK}'", text[start:end])
        parts += [text[done:start], _mask_comparisons(_mask_rows(sql, is_unquoted), is_unquoted)]
        done = end
    return "".join(parts) + text[done:]


def ends_in_statement(text: str) -> bool:
    """Whether a text ends in the middle of an SQL statement, or with one."""
    return any(statement.end == len(text) for statement in _statements(text))


def after_statement(text: str) -> str:
    """The rest of a text that begins within an SQL statement, from where that statement ends."""
    return text[end_before_trace(_END, text, 0) :]


def _statements(text: str) -> Iterator[Statement]:
    """The SQL statements in a text, in order."""
    lower = text.lower()
    if not any(sign.search(lower) for sign in _SIGNS):
        return
    last_filter, done = max((each.start() for each in _FILTER.finditer(text)), default=-1), 0
    while found := _START.search(text, done):
        done = found.end()
        if found["query"] and last_filter < done:
            continue
        start = done if found["unquoted"] or found["excerpt"] else found.start()
        done = end_before_trace(_UNQUOTED_END if found["unquoted"] else _END, text, done)
        yield Statement(
            start, done, is_unquoted=bool(found["unquoted"]), is_excerpt=bool(found["excerpt"])
        )


def _mask_rows(sql: str, is_unquoted: bool) -> str:
    """An SQL statement with the text values after VALUES masked.

    There a number is masked too, if its column has the name of a secret.
    """
    parts, done = [], 0
    while found := _VALUES.search(sql, done):
        tuples = _TUPLES.match(sql, found.end())
        assert tuples
        end = _find(_AFTER_ROWS, sql, found.end()) if is_unquoted else tuples.end()
        values = sql[found.end() : end].split(",")
        secret = [is_secret(column) for column in (found["columns"] or "").split(",")]
        if len(values) % len(secret):  # some value has a comma, so any may be the secret one
            secret = [any(secret)]
        masked = (_mask_value(v, is_secret=secret[n % len(secret)]) for n, v in enumerate(values))
        parts += [sql[done : found.end()], ",".join(masked)]
        done = end
    return "".join(parts) + sql[done:]


def _mask_comparisons(sql: str, is_unquoted: bool) -> str:
    """An SQL statement with the text values masked that follow =, LIKE, IN and the like."""
    parts, done, ahead = [], 0, 0
    has_quoted_names = bool(_QUOTED_TABLE.search(sql))
    while found := _COMPARISON.search(sql, ahead):
        start = ahead = found.end()
        quotes_names = found["left"] == '"'
        string = None if quotes_names else _IN_DOUBLE_QUOTES.match(sql, start)
        if _NESTED.match(sql, start):
            continue
        clause = _CLAUSES[has_quoted_names]
        if is_unquoted:
            ahead = _find(clause, sql, start)
        elif string and not found["list"]:
            ahead = string.end()
        elif string or (found["left"] in '`"' and not _begins_as_sql(sql, start)):
            line = sql[start : start + 4000].partition("\n")[0]
            ahead = start + _find(clause, line, 0)
        values = sql[start:ahead].split(",") if found["list"] else [sql[start:ahead]]
        masked = (_mask_value(value, quotes_names=quotes_names) for value in values)
        parts += [sql[done:start], ",".join(masked)]
        done = ahead
    return "".join(parts) + sql[done:]


def _begins_as_sql(sql: str, start: int) -> bool:
    """Whether the text at `start` begins like SQL, rather than like a value without quotes."""
    return bool(_BEGINS_AS_SQL.match(sql, start) or re.match(r'\(*\\?"', sql[start : start + 9]))


def _mask_value(text: str, *, is_secret: bool = False, quotes_names: bool = False) -> str:
    """One value of a statement, masked unless it reads as SQL.

    A number reads as SQL, but is masked if it `is_secret`.
    """
    value = text.strip("() \n")
    is_sql = _IS_SQL.fullmatch(re.sub(_NAME, "`name`", text) if quotes_names else text)
    stays = is_sql and not (is_secret and re.fullmatch(NUMBER, value))
    return text if stays else text.replace(value, MASK, 1)


def _find(pattern: re.Pattern[str], text: str, start: int) -> int:
    """The offset of a pattern's next match from `start` on, or the text's length without one."""
    found = pattern.search(text, start)
    return found.start() if found else len(text)
