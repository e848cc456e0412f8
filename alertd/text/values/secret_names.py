"""The names that secrets go by. The patterns are meant to ignore case."""

import re

# The ends of a word within a name, also in camelCase. The patterns around them ignore case.
_HUMP = "(?-i:(?<=[a-z0-9])(?=[A-Z]))"
_START = f"(?:(?<![a-z])|{_HUMP})"
_END = "(?-i:(?![a-z])(?!(?<=[A-Z])[A-Z]))"
_NO_PASSWORD = "".join(f"(?<!{word})" for word in "by com sur over under tres multi".split())
PASSWORD = (
    rf"passw(?:or)?d|passphrase|passcode|secret|(?:pwd|{_NO_PASSWORD}pass|cv[cv]){_END}"
    rf"|{_START}(?:pin|pw){_END}"
)
HEADER = r"authorization|cookie"  # whose values have spaces in them
# Keys by which things are found, rather than opened.
_LOOKUP = (
    "primary foreign unique duplicate cache sort partition range row routing lookup index array "
    "object group error message translation job task lock queue idempotency missing unknown"
).split()
_KEY = "".join(f"(?<!{word})(?<!{word}[_.-])" for word in _LOOKUP)
TOKEN = (
    rf"token(?!iz)|credential|signature|jwt|{_START}(?:auth|sig|t?otp|ssn|dsn|iban|salt){_END}"
    rf"|(?=key)(?:(?<=[?&])|(?:(?<=[a-z0-9][_.-])|{_HUMP}){_KEY})key{_END}"
    r"|(?:api|access|private|signing|license|app|auth|encryption|master)key"
    r"|sess(?:ion)?[_-]?(?:id|key)|card[_-]?(?:number|no)|credit[_-]?card"
)
_SHORT_SECRET = re.compile(rf"{_START}(?:pin|cv[cv]|t?otp|code){_END}", re.IGNORECASE)
_SECRET_NAME = re.compile(f"{PASSWORD}|{HEADER}|{TOKEN}", re.IGNORECASE)


def is_secret(name: str) -> bool:
    """Whether the name of a column, a key or a variable is that of a secret."""
    return bool(_SECRET_NAME.search(name))


def is_count(name: str, value: str) -> bool:
    """Whether a value under a secret-looking name is only a count, as under failed_auth."""
    return "_" in name and bool(re.fullmatch(r"\d{1,5}", value)) and not _SHORT_SECRET.search(name)
