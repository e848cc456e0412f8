"""The values that a server or a validator quotes in its complaint, and logged parameters."""

import re
from typing import NamedTuple

from alertd.display import MASK
from alertd.text.values.sql import NUMBER


class _Quotation(NamedTuple):
    """One wording with which a server or a validator quotes a value in its error message."""

    signs: tuple[str, ...]  # every match has one of these, which is far quicker to test
    pattern: re.Pattern[str]  # its group is a value, or a list of them
    is_list: bool


def _quotation(*signs: str, pattern: str, is_list: bool = False) -> _Quotation:
    """A `_Quotation` for a verbose pattern, whose every match contains one of the `signs`."""
    return _Quotation(signs, re.compile(pattern, re.VERBOSE | re.MULTILINE), is_list)


_QUOTATIONS = (
    # PostgreSQL: Failing row contains (7, Kim, null).
    _quotation(
        "ailing row contains",
        pattern=r"""(?s)[Ff]ailing\ row\ contains\ (?:\([^()\n]{1,2000}\)\ =\ )?
        \( (.{0,8000}?(?=\)\.(?:["'\n]|\\n|\ \(|\ (?:at|in)\ /|\Z)) | .*(?=\)\Z) | .*)""",
        is_list=True,
    ),
    # PostgreSQL: syntax error at or near "'Kim'"
    _quotation(
        "JSON data, line",
        "at or near",
        "DETAIL:  Token",
        pattern=r"""(?:JSON\ data,\ line\ \d{1,9}:\ |at\ or\ near\ "(?=')|DETAIL:\ \ Token\ "(?=\w))
        ([^\n]*[^\n"])""",
        is_list=True,
    ),
    # PostgreSQL: Key (name, shop)=(Kim, 5) already exists.
    _quotation(
        ")=(",
        pattern=r"\bKey\ \([^\n=]{1,200}\)=\( (.*?) (?=\)\ (?:already|is\ [nsd]|conflicts)|$)",
        is_list=True,
    ),
    # PostgreSQL: invalid input syntax for type uuid: "Kim"
    _quotation(
        "invalid input ",
        "out of range",
        "malformed ",
        "COPY ",
        pattern=r"""
        (?: invalid\ input\ (?:syntax|value)\ for | out\ of\ range
          | malformed\ \w+\ literal | \bCOPY\ \w+, )
        [^:"\n]{0,80}:\ \\?" (.*?) (?=\\?"(?!\w)|$)""",
    ),
    # PostgreSQL: parameters: $1 = 'Kim'
    _quotation(" = '", pattern=r"\$\d{1,5}\ =\ (?!'-?\d{1,12}') ('(?:[^']|'')*+'?)"),
    # SQL Server: The duplicate key value is (Kim, 5).
    _quotation(
        "duplicate key value is",
        pattern=r"duplicate\ key\ value\ is\ \( (.*?) (?=\)\.|$)",
        is_list=True,
    ),
    # MySQL: Duplicate entry 'Kim' for key 'users.name'
    _quotation("Duplicate entry", pattern=r"(?s)Duplicate\ entry\ ' (.*?) (?='\ for\ key|\Z)"),
    # MySQL: Incorrect integer value: 'Kim'
    _quotation(" value: '", pattern=r"[Ii]ncorrect\ \w{1,20}\ value:\ ' (.*?) (?='(?!\w)|$)"),
    # MongoDB: dup key: { name: "Kim" }
    _quotation("dup key: ", pattern=r"dup\ key:\ \{\ [\w.]{0,99}:\ (.*?) (?=\ \}|$)", is_list=True),
    # Rails: [["name", "Kim"], ["LIMIT", 1]]
    _quotation(
        '[["',
        '[[\\"',
        pattern=r"""(?:\[|\],\ )\[\\?"\w{1,99}\\?",\ (?=\\?") ((?:[^\]\n]|(?<!")\])*+)""",
    ),
    # Hibernate: binding parameter [1] as [VARCHAR] - [Kim]
    _quotation(
        "binding parameter",
        pattern=r"binding\ parameter\ [\[(].{0,60}?\ <?-\ (?!\[(?:-?[\d.]*|null)\]) (.*)",
    ),
    # MyBatis and Drizzle: ==> Parameters: Kim(String)
    _quotation("==> Parameters: ", "params: ", pattern=r"(?:==>\ Parameters:\ |^params:\ ) (.*)"),
    # pydantic: [type=int_parsing, input_value='Kim', input_type=str]
    _quotation("input_value=", pattern=r"input_value= (.*?) (?=,\ input_type=\w+\]|$)"),
    # zod: Expected 'red' | 'blue', received 'Kim'
    _quotation(", received ", pattern=r",\ received\ \\?' (.*?) (?=\\?'(?!\w)|$)"),
    # Django: “Kim” is not a valid UUID.
    _quotation("” is not a", "” value ", pattern=r"“ ([^“”\n]*+) (?=”\ (?:is\ not\ a|value\ ))"),
    # Django: Select a valid choice. Kim is not one of the available choices.
    _quotation("valid choice. ", pattern=r"valid\ choice\.\ (.{1,300}?) (?=\ is\ not\ one\ of)"),
    # Django REST framework: "Kim" is not a valid choice.
    _quotation("a valid choice", pattern=r'" ([^"\\\n]*+) (?=\\?"\ is\ not\ a\ valid\ choice)'),
    # Spring: rejected value [Kim]; codes
    _quotation("rejected value [", pattern=r"rejected\ value\ \[ (.*?) (?=\];|\]?$)"),
)
_PLAIN = re.compile(rf"{NUMBER}|null|[tf]|")


def hidden(text: str) -> str:
    """The text with the values masked that databases and validators quote in their errors."""
    for signs, pattern, is_list in _QUOTATIONS:
        if any(map(text.__contains__, signs)):
            text = pattern.sub(_hide_list if is_list else _hide_one, text)
    return text


def _hide_one(found: re.Match[str]) -> str:
    """A match's text with the value at its end masked."""
    return found[0].removesuffix(found[1]) + _hide(found[1])


def _hide_list(found: re.Match[str]) -> str:
    """A match's text with each of the comma-separated values at its end masked."""
    return found[0].removesuffix(found[1]) + ", ".join(map(_hide, found[1].split(", ")))


def _hide(value: str) -> str:
    """The mask, or the value itself if it is a number, null, a boolean or empty."""
    return value if _PLAIN.fullmatch(value) else MASK
