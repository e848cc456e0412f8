"""Hiding credentials in text. Every built-in pattern runs in linear time."""

import re
from collections.abc import Sequence

from alertd.text import CUT

MASK = "***"

_PASSWORD = r"passw(?:or)?d|passphrase|(?<![a-z])(?:pwd|pass|pin|cv[cv])(?![a-z])|secret"
_HEADER = r"authorization|cookie"  # whose values have spaces in them
_TOKEN = (
    r"token(?!iz)|credential|signature|(?<![a-z])(?:auth|sig|otp|ssn|dsn)(?![a-z])|(?<=[?&])key\b"
    r"|(?:api|access|private|signing|license|app|auth|encryption|master)[_-]?key"
    r"|sess(?:ion)?[_-]?(?:id|key)|card[_-]?(?:number|no)|credit[_-]?card"
)
_SECRET_NAME = re.compile(f"{_PASSWORD}|{_HEADER}|{_TOKEN}", re.IGNORECASE)

# A secret-looking name, and what joins it to its value.
_ASSIGNMENT = re.compile(
    rf"""(?:(?P<password>{_PASSWORD})|(?P<header>{_HEADER})|{_TOKEN})(?P<suffix>[\w-]{{0,30}}+)
    (?P<quote>\\{{0,3}}["']\]?|[\])]|%22|&quot;)?
    (?P<sign>
        [ \t]{{0,8}}(?:=>(?:\s{{0,40}}string\(\d{{1,9}}\))?|:=|=(?!=)|:(?!:)|%3[AD])[ \t]{{0,8}}
        | ;s:\d{{1,9}}:                   # PHP's serialize
        | (?<=["']),[ ]?(?=["'])          # a pair, or a command as a list
        | (?<!-)>(?=[^<\n]{{1,500}}</)    # XML
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# After a name and a colon, these go on with a sentence: a word, a status, a path, an errno.
_SENTENCE = re.compile(
    r"/|[A-Z]\w{0,60}(?:Error|Exception)\b|(?:[A-Za-z]{1,15}\W?|\d{1,3}|\[Errno|\W{1,3})(?!\S)"
)
_WORDS = re.compile(r"[a-z]{1,15} [a-z]{1,15}\b(?![=:])")
_HEADER_VALUE = re.compile(r"(?i:basic|bearer|digest|token|negotiate|ntlm) |\S{0,200}[=\d]")
_QUOTED = re.compile(
    r"""\\"(?:[^\\]|\\\\\\.|\\[^"])*+(?:\\")?|b?"(?:[^"\\]|\\.)*+"?|b?'(?:[^'\\]|\\.)*+'?""",
    re.DOTALL,
)
_STRUCTURE = re.compile(r""""(?:[^"\\]|\\.)*+"?|[\[\]{}]""", re.DOTALL)
_REST_OF_LINE = re.compile(r"[^\n]*")
_BARE = re.compile(r"(?:&quot;)?(?:[^\s&\"]|&(?![\w.\[\]%-]{1,60}=|quot;))+(?<![,;)\]}])")
_XML_TEXT = re.compile(r"[^<]*")

# In each of these, the first group stays and the rest of the match is masked.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"(://[^\s:/@]{0,100}:)(?!\d{1,5}[/?])(?:[^\s/]{1,300}|[^\s@]{1,100})(?=@)",
        r"(://)[A-Za-z0-9_-]{20,200}(?=@)",
        r"(?i)(\bbearer )(?=[a-z]{0,15}[\d._~+/=-]\w|\w{16})[\w.~+/=-]{6,}",
        r"(\bBasic )(?=\w{0,40}[a-z][A-Z0-9])[A-Za-z0-9+/]{8,}=*",
        r"(?i)(\b(?:identified (?:with \w{1,40} )?by|password) )'(?:[^'\n]|'')*+'?",
        r"(?i)(--[a-z-]{0,20}(?:password|token|secret|api-key) )(?!-)\S+",
        r"(\bmysql(?:dump|admin)?\b[^\n]{0,200}? '?-p)[^\s']+",
        r"(\b(?:PDO|mysqli)(?:->__construct|_connect)\((?:'[^'\n]{0,300}', ){2}')[^'\n]*",
        r"(\bcurl\b[^\n]{0,200}? (?:-u|--user) [^\s:]{1,100}:)\S+",
        r"(?s)(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----).*?(?=-----END|\Z)",
        r"(?m)^()[A-Za-z0-9+/]{64}$",  # what is left of a key whose beginning was cut off
        r"(?<![\w-])()eyJ[\w-]{8,}+\.[\w-]{4,}+\.[\w-]*",  # a JSON Web Token
        r"\b((?:AKIA|ASIA|AIza|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|whsec_|SG\.))[\w.-]{12,}",
        r"\b([sr]k[_-](?:live|test|proj|ant)[_-]|sk-(?=\w{20}))[\w-]{8,}",
        r"(hooks\.slack\.com/services/|/api/webhooks/|api\.telegram\.org/bot)[\w/:-]+",
    )
]
_CARD = re.compile(r"(?<![\w.-])(?:4\d{3}|5[1-5]\d\d)([ -]?)\d{4}\1\d{4}\1\d{4}(?![\w-])", re.ASCII)
# A secret that a cut runs through would match no pattern.
_AROUND_CUT = re.compile(
    rf"(?<!\S)\S{{0,300}}+(?={re.escape(CUT)})|(?<={re.escape(CUT)})\S{{1,300}}"
)


def is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def mask(text: str, patterns: Sequence[re.Pattern[str]] = ()) -> str:
    if CUT in text:
        text = _AROUND_CUT.sub("", text)
    for pattern in patterns:
        text = pattern.sub(lambda match: match[0] and MASK, text)
    for shape in _SHAPES:
        text = shape.sub(rf"\1{MASK}", text)
    text = _CARD.sub(lambda number: MASK if _is_card(number[0]) else number[0], text)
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
    if quoted := _QUOTED.match(text, start):
        return quoted.end()
    if text[start : start + 1] in ("{", "["):
        return _end_of_structure(text, start)
    spaced = name["quote"] == "]" or (name["header"] and _HEADER_VALUE.match(text, start))
    value = (_XML_TEXT if sign == ">" else _REST_OF_LINE if spaced else _BARE).match(text, start)
    if not value or not value[0]:
        return None
    if name["suffix"].startswith("s") and value[0].isdigit():  # "max_tokens=4096" is a count
        return None
    return value.end()


def _is_sentence(text: str, name: re.Match[str]) -> bool:
    """As in "Invalid token: expired". A single word after "password:" may well be one."""
    start = name.end()
    if re.fullmatch(r"(?:[A-Z][a-z]+){2,}|Error|Exception|Job|Controller", name["suffix"]):
        return True  # a class, such as PasswordResetJob
    if name["header"] and _HEADER_VALUE.match(text, start):
        return False
    if name["password"]:
        return bool(_WORDS.match(text, start)) or text.startswith(("YES)", "NO)"), start)
    return bool(_SENTENCE.match(text, start))


def _is_card(number: str) -> bool:
    """By the check digit."""
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (
        sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in enumerate(digits)) % 10
        == 0
    )


def _end_of_structure(text: str, start: int) -> int:
    depth = 0
    for token in _STRUCTURE.finditer(text, start):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if not depth:
            return token.end()
    return len(text)
