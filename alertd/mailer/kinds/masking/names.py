"""Values that follow a secret-looking name, as in `password=…`."""

import re

from alertd.display import MASK
from alertd.text.values import dumps
from alertd.text.values.keys import is_complaint, is_sentence
from alertd.text.values.quoting import QUOTED
from alertd.text.values.secret_names import HEADER, PASSWORD, TOKEN

# A secret-looking name, and what joins it to its value.
_ASSIGNMENT = re.compile(
    rf"""(?:(?P<password>{PASSWORD})|(?P<header>{HEADER})|{TOKEN})(?P<suffix>[\w-]{{0,30}}+)
    (?P<quote>\\{{0,3}}["'`]\]?|[\])]|%22|&quot;)?
    (?P<sign>
        [ \t]{{0,8}}(?:=>(?:\s{{0,40}}string\(\d{{1,9}}\))?|:=|=(?!=)|:(?!:)|%3[AD])[ \t]{{0,8}}
        | ;s:\d{{1,9}}:                   # PHP's serialize
        | (?<=["']),[ ]?(?=["'])          # a pair, or a command as a list
        | (?<!-)>(?=[^<\n]{{1,500}}</)    # XML
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# After a name and a colon, these go on with a sentence: a word, a status, a path, or a cause.
_SENTENCE = re.compile(r"/|(?:[A-Za-z]{1,15}\W?|\d{1,3}|\W{1,3})(?!\S)")
_CAUSE = re.compile(
    r"""(?x)[A-Z][\w.\\]{0,99}(?:Error|Exception)\b | SQLSTATE\[ | \[Errno\b | (?:YES|NO)\)
    | (?:invalid|missing|expired|revoked|required|unauthorized)(?:_[a-z]+)*\W?(?!\S)"""
)
_WORDS = re.compile(r"[a-z]{1,15} [a-z]{1,15}\b(?![=:])")
_HEADER_VALUE = re.compile(r"(?i:basic|bearer|digest|token|negotiate|ntlm) |\S{0,200}[=\d]")
_STRUCTURE = re.compile(r""""(?:[^"\\]|\\.)*+"?|[\[\]{}]""", re.DOTALL)
_REST_OF_LINE = re.compile(r"[^\n]*")
_BARE = re.compile(
    r"(?:&quot;)?(?:\(\"[^\"\n]*\"|[^\s&\"]|&(?![\w.\[\]%-]{1,60}=|quot;))+(?<![,;)\]}])"
)
_XML_TEXT = re.compile(r"[^<]*")

_LONGEST_VALIDATION = 1_000  # characters

_NO_SECRET = re.compile(rf"(?:\(?{re.escape(MASK)}|\?|%s|\$\d{{1,2}})(?![^\s,;)])")


def mask(text: str) -> str:
    parts, done = [], 0
    for name in _ASSIGNMENT.finditer(text):
        if name.start() >= done and (end := _end_of_secret(text, name)):
            quote = text[name.end()] if text[name.end()] in "\"'" else ""
            parts += [text[done : name.end()], quote, MASK, quote]
            done = end
    return "".join(parts) + text[done:]


def _end_of_secret(text: str, name: re.Match[str]) -> int | None:
    """Where the value after a secret-looking name ends; None if the text only speaks of one."""
    start, sign = name.end(), name["sign"].strip()
    if sign == ":" and not name["quote"] and _is_sentence(text, name):
        return None
    if not name["header"] and _NO_SECRET.match(text, start):
        return None
    if quoted := QUOTED.match(text, start):
        return None if _is_validation(quoted[0]) else quoted.end()
    if text[start : start + 1] in ("{", "["):
        end = _end_of_structure(text, start)
        return None if _is_validation(text[start:end]) else end
    spaced = name["quote"] == "]" or (name["header"] and _HEADER_VALUE.match(text, start))
    value = (_XML_TEXT if sign == ">" else _REST_OF_LINE if spaced else _BARE).match(text, start)
    if not value or not value[0]:
        return None
    if name["suffix"].startswith("s") and value[0].isdigit():  # "max_tokens=4096" is a count
        return None
    return value.end()


def _is_sentence(text: str, name: re.Match[str]) -> bool:
    """As in "Invalid token: expired". After "password:" or "X-Api-Key:", a word may be one."""
    start = name.end()
    if re.fullmatch(r"(?:[A-Z][a-z]+){2,}|Error|Exception|Job|Controller", name["suffix"]):
        return True  # a class, such as PasswordResetJob
    if name["header"] and _HEADER_VALUE.match(text, start):
        return False
    if _CAUSE.match(text, start):
        return True
    is_identifier = re.search(r"[_-]", text[max(name.start() - 1, 0) : name.end("suffix")])
    if name["password"] or is_identifier:
        return bool(_WORDS.match(text, start))
    return bool(_SENTENCE.match(text, start))


def _is_validation(value: str) -> bool:
    """Whether a value says what is wrong with a secret, and holds nothing else."""
    if len(value) > _LONGEST_VALIDATION:
        return False
    strings = [string.strip("\\\"'") for string in QUOTED.findall(value)]
    if not any(is_complaint(string) or is_sentence(string) for string in strings):
        return False
    dump = f"{{'errors': {{'': {value}}}}}"
    return dumps.hidden(dump) == dump


def _end_of_structure(text: str, start: int) -> int:
    depth = 0
    for token in _STRUCTURE.finditer(text, start):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if not depth:
            return token.end()
    return len(text)
