"""SQL errors: the statement and the code tell them apart, and the values do not."""

import re

_STATEMENT = re.compile(
    r"(?i)\b(?:select|insert\s(?:ignore\s)?into|delete\sfrom|update\s\S{1,200}\sset)\s"
)
# A quote after a letter is an apostrophe, and one after such a word holds a name.
_STRING = re.compile(
    r"(?<![\w'])(?<!column )(?<!table )(?<!key )'(?:[^'\\]|\\.|''){0,2000}+'(?!\w)"
)
# Laravel fills in its bindings without quotes.
_BOUND = re.compile(
    r"(?i)(\bvalues\s*\(|[`\"] (?:=|like|in) \(?)"
    r"(?:(?!(?: and| or|,) \(*[`\"]| where | limit | order ).)*"
)
# In what servers and drivers say, the first group stays and the rest is a value.
_QUOTED_VALUES = re.compile(
    r"""(?x)
    (Duplicate\ entry\ )'[^\n]{0,500}?'(?=\ for\ key)
    | (\bKey\ \([^()\n]{1,200}\)=)\([^\n]{0,500}?\)(?=\ (?:already|is\ not|is\ still))
    | (Failing\ row\ contains\ )[^\n]*
    | ((?:invalid\ input\ (?:syntax|value)\ for|out\ of\ range)[^:"\n]{0,80}:\ )"[^"\n]*"
    | ((?:Incorrect|incorrect)\ \w{1,20}\ value:\ )'[^'\n]*'
    | (\[parameters:\ )[^\n]*
    """
)


def without_values(text: str) -> str:
    text = _QUOTED_VALUES.sub(lambda match: f"{match[match.lastindex or 0]}0", text)
    if not (statement := _STATEMENT.search(text)):
        return text
    if statement[0].lower().startswith("select") and not re.search(r"(?i)\sfrom\s", text):
        return text
    rest = _STRING.sub("0", text[statement.start() :])
    if "SQL: " in text[: statement.start()]:
        rest = _BOUND.sub(r"\g<1>0", rest)
    return text[: statement.start()] + re.sub(
        r"(?i)\b(?:null|true|false)\b(?=[,)])|\?|%s", "0", rest
    )
