"""The types of the config's values. Each refusal says what to write instead."""

import ipaddress
import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from datetime import time
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BeforeValidator, PlainValidator, SecretStr, ValidationInfo

from alertd.config import patterns, schedules
from alertd.config.urls import DatabaseUrl
from alertd.display import invisible_in, one_line
from alertd.durations import Duration, Limit
from alertd.levels import NAMES, Level

# A mail address, such as ops@example.com, or just root.
_ADDRESS = re.compile(
    r"([A-Za-z0-9!#$%&'*+/=?^_`{|}~.-]{1,64})"  # the mailbox
    r"(?:@((?:[\w.-]|[^\0-\x7f]){1,180}))?"  # the domain, in any script
)
# A word that only a shell would understand, such as |, && or 2>&1.
_SHELL_OPERATOR = re.compile(r"(^|\s)(\|\|?|&&?|;|<|[12&]?>>?(&\d|/\S*)?)(\s|$)")
_SHELL_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_SQL_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`""")


@dataclass(frozen=True)
class Sender:
    """The sender of alertd's mails: a mail address, and perhaps a name to show with it."""

    address: str
    name: str = ""


def _text(value: object) -> str:
    """A value as stripped text. Raises `ValueError` if it is no text, is empty or holds a NUL."""
    if not isinstance(value, str):
        raise ValueError("this must be text; put it in quotes")
    if not value.strip():
        raise ValueError("this is empty; fill it in, or remove the line")
    if "\0" in value:
        raise ValueError("this holds a NUL character; remove it")
    return value.strip()


def _require_plain_spaces(code: str) -> None:
    """Raises `ValueError` if SQL or a command has an invisible character, like a no-break space.

    To a database or a program, such a character is part of a word.
    """
    if odd := invisible_in(code):
        raise ValueError(f"there is a {odd} in this; type it afresh")


def _parsed(parse: Callable[[str], Any]) -> PlainValidator:
    """A validator that requires a value to be text, and converts that with `parse`."""
    return PlainValidator(lambda value: parse(_text(value)))


def _base(info: ValidationInfo) -> Path:
    """The directory at which the config's relative paths start: that of the main file.

    The working directory will not do, since a daemon's is `/`. It is used only outside loading.
    """
    return info.context["base"] if info.context else Path.cwd()


def _path(value: object, info: ValidationInfo) -> Path:
    return _base(info) / _text(value)


def _url(value: object, info: ValidationInfo) -> DatabaseUrl:
    return DatabaseUrl.parse(_text(value), _base(info))


def _secret(value: object) -> SecretStr:
    """A password exactly as it is written, wrapped so that it is never printed."""
    _text(value)
    return SecretStr(str(value))  # its spaces may be part of it


def _host(text: str) -> str:
    """A host name as it is written, or an IP address in its usual form. Refuses anything else."""
    try:
        return str(ipaddress.ip_address(text.strip("[]")))
    except ValueError:
        if re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?", text, re.ASCII):
            return text
        raise ValueError(
            'this is no host name; write one like "smtp.example.com", and any port under `port`'
        ) from None


def is_loopback(host: str) -> bool:
    """Whether a host is "localhost" or a loopback IP address. No name is looked up."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".") == "localhost"


def parse_address(text: str) -> str:
    """A mail address with its domain in ASCII. Raises `ValueError` if the text is no address."""
    match = _ADDRESS.fullmatch(text)
    try:
        if match and "=?" not in text:
            return f"{match[1]}@{_ascii_domain(match[2])}" if match[2] else text
    except UnicodeError:
        pass
    example = '["a@example.com", "b@example.com"]' if "," in text else '"ops@example.com"'
    raise ValueError(f'"{text}" is no mail address; write it like {example}')


def _ascii_domain(domain: str) -> str:
    """A domain in its ASCII (IDNA) form. Raises `UnicodeError` if it has none."""
    if not domain.isascii():
        import idna  # Python's own codec is the old standard, in which ß is ss

        domain = idna.encode(domain, uts46=True).decode()
    return domain.encode("idna").decode()  # which checks the length of each label


def _sender(text: str) -> Sender:
    """The sender that is written as "ops@example.com" or "Shop alerts <ops@example.com>"."""
    name, bracket, rest = text.rpartition("<")
    if not bracket:
        return Sender(parse_address(text))
    return Sender(parse_address(rest.removesuffix(">").strip()), one_line(name).strip('"'))


def _level(text: str) -> Level:
    if text.lower() not in NAMES:
        raise ValueError(f'"{text}" is no level; write one of {", ".join(map(str, Level))}')
    return NAMES[text.lower()]


def _zone(text: str) -> ZoneInfo:
    try:
        return ZoneInfo(text)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f'"{text}" is no time zone; write one like "Europe/Berlin"') from None


def _time_of_day(value: object) -> time:
    match = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?", str(value).strip())
    if not match:
        raise ValueError(f'"{value}" is no time of day; write one like "03:30"')
    return time(int(match[1]), int(match[2]), int(match[3] or 0))


def _size(value: object) -> int:
    """The number of bytes in a size such as "512M", which has to be 1 MiB or more."""
    match = re.fullmatch(r"(?i)\s*([0-9]{1,9}(?:\.[0-9]{1,3})?) *([KMGT])(?:i?B)?\s*", str(value))
    size = 0.0
    if match:
        power = "KMGT".index(match[2].upper()) + 1
        size = float(match[1]) * 1024**power
    if size < 2**20:
        raise ValueError(f'"{value}" is no size of 1M or more; write one like "512M" or "2G"')
    return int(size)


def _command(value: object) -> tuple[str, ...]:
    """A command's words, from a list or from text that is split as a shell would.

    It refuses what only a shell could run. No error quotes the command, since it may hold a
    password.
    """
    if isinstance(value, list):
        if not all(isinstance(word, str) and "\0" not in word for word in value):
            raise ValueError("each word of this list must be text, in quotes")
        words = value
    else:
        try:
            words = shlex.split(_text(value))
        except ValueError as error:
            raise ValueError(f"this cannot be split into words: {error}") from None
        bare = _SHELL_QUOTED.sub("x", _text(value))
        _require_plain_spaces(bare)
        if _SHELL_OPERATOR.search(bare):
            raise ValueError('no shell runs this; for | > && or ; write ["sh", "-c", "..."]')
    if not words or not words[0] or re.match(r"\w+=", words[0]):
        raise ValueError("begin with the program, and put variables under `environment`")
    return tuple(words)


def _environment(value: object) -> dict[str, str]:
    """A TOML table of environment variables, with their names checked and their values as text."""
    if not isinstance(value, dict):
        raise ValueError('write it like { NAME = "value" }')
    for name, each in value.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError(f'"{name}" is no name of a variable; use letters, digits and _')
        if type(each) not in (str, int) or "\0" in str(each):
            raise ValueError(f"the value of {name} must be text, in quotes")
    return {name: str(each) for name, each in value.items()}


def _matching(pattern: str, problem: str) -> PlainValidator:
    """A validator for text that matches `pattern` in full. Other text is refused with `problem`."""

    def parse(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(problem)
        return text

    return _parsed(parse)


def _unit_path(value: object, info: ValidationInfo) -> Path:
    """An absolute path for a unit file. Refuses the characters that such a file cannot quote."""
    if re.search(r"[\0-\x1f\\*?\[]", _text(value)):
        raise ValueError("this path may not hold a backslash, *, ?, [ or a line break; use a link")
    return Path(os.path.normpath(_path(value, info)))


def _pattern(value: object) -> patterns.Pattern:
    _text(value)
    return patterns.Pattern.parse(str(value))  # its spaces may be part of it


def _sql(text: str) -> str:
    """The text, once it is known to be one SQL expression that is safe to put in parentheses.

    Raises `ValueError` for anything that could reach beyond them, such as a comment or an open
    quote.
    """
    bare = _SQL_QUOTED.sub(" ", text)
    _require_plain_spaces(bare)
    if re.search("['\"`]", bare):
        raise ValueError("this SQL has a quote that is not closed")
    if re.search(r";|--|/\*|\$\w*\$", bare):
        raise ValueError("write one SQL expression, without `;`, comments or dollar quotes")
    if any(quoted[:-1].endswith("\\") for quoted in _SQL_QUOTED.findall(text.replace("\\\\", ""))):
        raise ValueError("databases differ on a backslash before a quote; double the quote instead")
    depth = 0
    for character in bare:
        if character == "(":
            depth += 1
        elif character == ")":
            depth -= 1
        if depth < 0:
            break
    if depth:
        raise ValueError("the parentheses in this SQL do not match")
    if re.match(r"where\s", text, re.IGNORECASE):
        raise ValueError("leave out the word WHERE")
    return text


def _query(text: str) -> str:
    """The text without a final semicolon, once it is known to be a single SELECT or the like."""
    text = text.removesuffix(";").rstrip()
    bare = re.sub(rf"{_SQL_QUOTED.pattern}|--.*|(?s:/\*.*?\*/)", " ", text)
    if not re.match(r"(?i)[\s(]*(select|with|values|table)\b", bare) or ";" in bare:
        raise ValueError("write one SELECT statement")
    _sql(bare.strip())
    return text


def _url_of(what: str, schemes: str) -> PlainValidator:
    """A validator for a secret URL whose scheme matches `schemes`.

    `what` is the example to show.
    """

    def parse(text: str) -> SecretStr:
        if not re.fullmatch(rf"({schemes})://\S+", text):
            raise ValueError(f"this is no URL; write one like {what}")
        return SecretStr(text)

    return _parsed(parse)


def _private_url(text: str) -> str:
    """The text, once it is known to be a URL that secrets can be sent to: HTTPS, or on loopback."""
    parts = urlsplit(text)
    is_private = parts.scheme == "https" or is_loopback(parts.hostname or "")
    if not (re.fullmatch(r"https?://[!-~]+", text) and is_private):
        raise ValueError('write a URL that begins with "https://"')
    return text


def _schedule(text: str) -> str:
    """A schedule with single spaces, once it is known to be no faulty one of cron's.

    Calendar expressions of systemd's are not checked here.
    """
    if not re.fullmatch(r"[\t -\[\]-~]+", text):
        raise ValueError('write a schedule such as "30 3 * * *" or "daily"')
    schedules.parse(text)
    return " ".join(text.split())


# Names of zones that are also what some hosts call their winter time. There systemd takes them for
# that, and a timer may never fire. tzdata makes each a link to the zone given here.
_ZONE_LINKS = {
    "CET": "Europe/Brussels",
    "EET": "Europe/Athens",
    "EST": "America/Panama",
    "GMT": "Etc/GMT",
    "HST": "Pacific/Honolulu",
    "MET": "Europe/Brussels",
    "MST": "America/Phoenix",
    "WET": "Europe/Lisbon",
}


def schedule_zone(text: str) -> ZoneInfo:
    """The time zone of this name, renamed if systemd would misread the name in a schedule."""
    return _zone(_ZONE_LINKS.get(text, text))


def _log_format(text: str) -> str:
    from alertd.text.recognising import EVERY_FORMAT  # only now, since few configs name one

    if (name := text.lower()) not in EVERY_FORMAT:
        raise ValueError(f"this is no format; write one of {', '.join(sorted(EVERY_FORMAT))}")
    return name


def _not_empty(items: tuple[object, ...]) -> tuple[object, ...]:
    if not items:
        raise ValueError("this list is empty; fill it in")
    return items


NotEmpty = AfterValidator(_not_empty)
# Where a list is expected, its only item may stand alone.
OneOrMore = BeforeValidator(lambda value: tuple(value) if isinstance(value, list) else (value,))

Text = Annotated[str, PlainValidator(_text)]
Secret = Annotated[SecretStr, PlainValidator(_secret)]
FilePath = Annotated[Path, PlainValidator(_path)]
Url = Annotated[DatabaseUrl, PlainValidator(_url)]
Host = Annotated[str, _parsed(_host)]
Address = Annotated[str, _parsed(parse_address)]
From = Annotated[Sender, _parsed(_sender)]
LevelName = Annotated[Level, _parsed(_level)]
Zone = Annotated[ZoneInfo, _parsed(_zone)]
Pattern = Annotated[patterns.Pattern, PlainValidator(_pattern)]
LogFormat = Annotated[str, _parsed(_log_format)]
Sql = Annotated[str, _parsed(_sql)]
Seconds = Annotated[float, PlainValidator(lambda value: Duration.parse(value).total_seconds)]
Age = Annotated[Duration, PlainValidator(Duration.parse)]
TimeOfDay = Annotated[time, PlainValidator(_time_of_day)]
Size = Annotated[int, PlainValidator(_size)]
Command = Annotated[tuple[str, ...], PlainValidator(_command)]
Environment = Annotated[dict[str, str], PlainValidator(_environment)]
UnitPath = Annotated[Path, PlainValidator(_unit_path)]
User = Annotated[
    str, _matching(r"\w[\w.@-]*", 'this is no name of a user; write one like "www-data"')
]
Call = Annotated[str, _matching(r".+\.py:\w+", 'write it like "jobs.py:function"')]
Placeholder = Annotated[str, _matching(r"[A-Za-z_]+", 'write a word without braces, like "n"')]
Umask = Annotated[str, _matching(r"0?[0-7]{1,3}", 'write octal digits, like "022"')]
Calendar = Annotated[str, _parsed(_schedule)]
ScheduleZone = Annotated[ZoneInfo, _parsed(schedule_zone)]
Select = Annotated[str, _parsed(_query)]
ChatUrl = Annotated[SecretStr, _url_of('"slack://TokenA/TokenB/TokenC"', r"\w+")]
WebUrl = Annotated[SecretStr, _url_of('"https://example.com/ping/KEY"', "https?")]
PageUrl = Annotated[
    str,
    _matching(
        r"https?://[^\s/?#@<>\"]+(/[^\s?<>\"]*)?",
        'write an address such as "https://shop.example.com:9090", without a login',
    ),
]
PrivateUrl = Annotated[str, _parsed(_private_url)]
Name = Annotated[str, _matching(r"[A-Za-z0-9_.-]{1,63}", "write only letters, digits, ., - and _")]
Rate = Annotated[Limit, PlainValidator(Limit.parse)]
