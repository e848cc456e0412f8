"""Leaving out of a message the words that vary from one occurrence to the next."""

import re
from functools import partial

from alertd.display import MASK
from alertd.mailer.kinds.grouping import services, values
from alertd.systemd.naming import without_serial
from alertd.text.languages import EXTENSIONS, LANGUAGES, any_of, compiled

ANY = "#"

_STATUS = "4(?:0[0-9]|1[0-8]|2[1-9]|31|51|99)|5(?:0[0-8]|1[01]|2[0-6])"
_REASON = (
    "Bad.(?:Request|Gateway)|Unauthorized|Payment.Required|Forbidden|Method.Not|Conflict|Gone"
    "|Not.(?:Found|Acceptable|Allowed|Implemented)|(?:Request|Gateway).(?:Time|Entity)[a-z]*"
    "|(?:Content|Payload).Too|Too.Many|Unprocessable|Unsupported|Service.(?:Temporarily|Unavailable)"
    "|(?:Client|Server|Internal|Proxy).(?:Error|Server)"
)
_CODES = re.compile(
    r"""(?x)
    \b(?i:user|customer|account|order|invoice|product|item|job|row|line|id)\ \d+  # not a code
    | (?: (?<![A-Za-z]) (?<!zip\ )(?<!postal\ )(?<!promo\ )
        (?i:status|code|error|errno|err|sqlstate|signal|exited\ with|respon(?:se|ded)(?:\ with)?)
      | (?<=[A-Za-z])(?:Status|Code) )
      (?i:[\ _-]?(?:code|of))? [\s:=\["'(\#]{0,4}
      ( -?\d{1,5} | \d\d[0-9A-Z]{3} | HY\d{3} | 0x[0-9a-fA-F]{1,8} )
      \b(?![.:/-]\d|\ ?(?:ms|s|bytes|rows|items|results)\b)
    | \bHTTP(?:/[\d.]{1,3})?"?[\s:]{1,2}([1-5]\d\d)\b
    | \b(?:GET|POST|PUT|PATCH|DELETE|HEAD)\ \S{1,500}?"?[\s:>=-]{1,5}([1-5]\d\d)\b(?!\ ?ms|[./])
    | (?<![\w.:/\#-])(STATUS)(?=\ (?:REASON|error|response)\b)
    | (?<![\w.:/\#-])(?<!\w\ )(STATUS)(?=\ [A-Z][a-z]|\ (?:from|status)\b)  # not "order 404 from"
    | (?: \b(?:a|got|gave|received|returned|answered|replied|with|failed|[Uu]nexpected)
        | Error | Exception )
      [:\ (]{1,3}(STATUS)\b(?![.:/-]\d|\ ?[a-z]+s\b)
    | \b((?:ORA|PLS|TNS)-\d{5}|E\d{3,5})\b(?!-)
    | (?<=\]:\ )[A-Z][a-z\ ]{1,60}:\ (\d{4})\s
    | (?<=Error:\ \()(\d{4}),
    """.replace("STATUS", _STATUS).replace("REASON", _REASON)
)
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_DAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6}"
_DATE = re.compile(
    rf"\b(?:{_DAY},? {{1,3}})?(?:\d\d? )?{_MONTH}\.? {{1,3}}\d"
    r"|\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b"
    rf"|(?<=\d )(?:[AP]M|UTC|GMT|[A-Z]{{1,2}}[SD]?T)\b|(?<=\d)\s?(?i:[ap]\.?\s?m\b\.?)"
)
_UNIT = re.compile(
    r"(?i)(?<=\d) ?(?:[kmgt]i?b|bytes?|[mnµu]?s|m?secs?"
    r"|(?:milli)?seconds?|min(?:ute)?s?|hours?|days?"
    r"|(?-i:AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|INR|JPY|MXN|NOK|NZD|PLN|SEK|SGD|USD|ZAR))\b"
)
# A person's name is an id like any other, and a flag is a number.
_USER = re.compile(
    r"""(?ix) \b(?:user(?:name)?|account|login|customer|tenant)
        (?: =[\w.@-]+ | [=:]?\ ?(?:'[^'\n]{0,200}'|"[^"\n]{0,200}")
        | :?\ [\w.@-]++(?=\ (?:from|by)\ ) )
    | (?<=\bfor\ )user\ [\w.@-]+ | (?<=\bfor\ )[\w.-]++(?=\ from\ \d)"""
)
_FLAG = re.compile(
    r"""(?ix) (?<==)(?:true|false|null|none)\b
    | (?<=[(,])\ ?(?:true|false|[tf]|null|\?|%s)(?=[,)])  # among a statement's values"""
)
# What languages quote of the value that they choked on.
_VALUE = compiled(any_of(each.quoted_input for each in LANGUAGES))
# Names in code, whatever digits they have: what is called, imported or looked up.
_CODE_NAME = compiled(
    rf"""(?: (?:{any_of(each.before_name for each in LANGUAGES)}|[Cc]olumn)\ ['"`]?
    | \bTask\ (?=\w{{1,50}}\.[a-z]) ) ([A-Za-z_][\w./]{{0,200}})"""
)
# A systemd unit, such as postgresql@17-main.service. Its name is never a value.
_UNIT_NAME = re.compile(
    r"(?<![\w@:.\\/-])[\w@:.\\-]{1,255}\.(?:service|socket|timer|mount|scope)(?![\w(-]|\.\w)"
)
# A query string: all that follows the "?" of a path, or a parameter after any "?".
_QUERY = re.compile(
    r"""((?<![^\s"'=(\[])(?:https?:)?/[^\s"?]{0,500}+)\?[^\s"]++|\?\w{1,99}=[^\s"']*+"""
)
_TOKEN = re.compile(r"""[^\s,;=()\[\]{}<>"'`|]+""", re.ASCII)
_JOINT = re.compile(r"(\.{2,}|(?<=[g-zG-Z])::|[^\0-\x7f]+)")
_HOST_AND_PORT = re.compile(r"(?:[a-z0-9_-]++\.)++[a-z]++:\d+")
_STOCK_NUMBER = re.compile(r"(?!X-)[A-Z]{2,}(?:-[A-Z]+)+")
_HEX = re.compile(r"[0-9a-fA-F:.-]{8,}")
_SOURCE = re.compile(rf"(\w[\w.-]*\.(?:{'|'.join(sorted(EXTENSIONS))}))(?:[:#][\d:]*)?")
_DOMAIN = re.compile(services.HOST)  # which may end like a source file, as in mail.example.pl
_BUILD_HASH = compiled(any_of(each.build_hash for each in LANGUAGES))
_BUILD = re.compile(r"(?<=[.-])(?=[A-Za-z_]*\d)\w{8,}(?=\.)|[0-9]+")  # in the name of a file
_WEB = re.compile(
    r"\b(?:GET|POST|PUT|PATCH|DELETE|HEAD|Server Error|Bad Request|[Rr]oute|[Ee]ndpoint)\b"
)
_ROUTE = re.compile(r"/[\w/-]*$")
_PATH = re.compile(r"[.~]{0,2}/|[A-Za-z]:\\|\\\\|[^/]*/[^/]*/")
_LABEL = re.compile(r"(?:[A-Za-z_.]{3,}+:)+")
_CAPITALISED = re.compile(r"[A-Z][a-z]{3}")
_WORDY = re.compile(r"[a-z]{4}|[./]|^(?:get|set|is|has|to|on|by)[A-Z][a-z]")
_CASE_CHANGE = re.compile(r"[a-z][A-Z]")
_PUNCTUATION = r"""\s,;:=()\[\]{}<>"'`|./+%\-"""
_RUN = re.compile(rf"(?<![{_PUNCTUATION}])[{_PUNCTUATION}]*+{ANY}[{_PUNCTUATION}{ANY}]*")


def shape(text: str, *, heeds_routes: bool = True) -> str:
    """The words of a text that do not vary, with its codes and its names from the code."""
    text = _QUERY.sub(r"\1", text) if "?" in text else text
    units = [without_serial(unit) for unit in _UNIT_NAME.findall(text)]
    text = values.without_addresses(text.replace(MASK, values.VALUE))
    found = codes(unquoted := values.without_input(text))
    unreached, text = services.unreached(text, found), values.without_names(unquoted)
    names = [re.sub(r"[0-9a-f]{6,}|\d+", "", n) for n in _CODE_NAME.findall(text) if not _is_id(n)]
    word = partial(_word, has_routes=heeds_routes and bool(_WEB.search(text)))
    for pattern, replacement in (
        (_DATE, "0"),
        (_UNIT, ""),
        (_USER, "user 0"),
        (_FLAG, "0"),
        (_VALUE, "0"),
    ):
        text = pattern.sub(replacement, text)
    text = _TOKEN.sub(lambda token: word(token[0]), text)
    # A list of values is one value, however long it is and however it is punctuated.
    text = " ".join(_RUN.sub(f" {ANY} ", text).split())
    names += (unit for unit in units if unit not in text)
    return "\0".join([text, *found, *names, *unreached])


def codes(text: str) -> list[str]:
    """The status and error codes in a text."""
    return list(dict.fromkeys(filter(None, map("".join, _CODES.findall(text)))))


def short_path(file: str) -> str:
    """A file's name and its directory's, without what varies from one release to the next."""
    *above, parent, name = ["", "", *re.split(r"[/\\]", _BUILD_HASH.sub("", file))]
    is_release = re.search(r"\d", parent) or above[-1] == "releases" or parent == "current"
    return f"{'' if is_release else parent}/{_BUILD.sub('', name)}"


def _word(token: str, *, has_routes: bool) -> str:
    if token.isalpha():
        return ANY if len(token) >= 8 and _is_random(token) else token
    word = token.rstrip(".:!?")
    if "://" in word or ("@" in word[1:] and "." in word) or _DOMAIN.fullmatch(word):
        return ANY
    if source := _SOURCE.fullmatch(re.split(r"[/\\]", word)[-1]):
        return short_path(word[: len(word) - len(source[0])] + source[1])  # less the line
    if has_routes and (route := _ROUTE.match(word)):  # one page's failure is not another's
        return "/".join(_name(part) for part in route[0].split("/"))
    if _PATH.match(word) or _HOST_AND_PORT.fullmatch(word):
        return ANY
    # In some scripts, no space stands between a word and a number.
    parts = _JOINT.split(word)
    return (
        "".join(part if n % 2 else _name(part) for n, part in enumerate(parts)) + token[len(word) :]
    )


def _name(word: str) -> str:
    if _HEX.fullmatch(word) or _STOCK_NUMBER.fullmatch(word):
        return ANY
    if not any(map(str.isdigit, word)):
        return ANY if _is_random(word.rpartition("_")[2]) else word
    if label := _LABEL.match(word):  # as in "attempt:3"
        return label[0] + ANY
    is_name = len(_CAPITALISED.findall(word)) > 1 or word.endswith(("Error", "Exception"))
    if is_name and "-" not in word and "_" not in word:
        return re.sub(r"(?:0x|@)[0-9a-f]+|\d+", "", word)  # a name, such as S3UploadError
    return ANY


def _is_id(name: str) -> bool:
    return len(re.findall(r"\d+", name)) > 1


def _is_random(word: str) -> bool:
    """Whether a word is hexadecimal, or has capitals in no order, as `NffrFeUfNV` has."""
    is_jumbled = len(_CASE_CHANGE.findall(word)) > 2 and not _WORDY.search(word)
    return is_jumbled or bool(_HEX.fullmatch(word))
