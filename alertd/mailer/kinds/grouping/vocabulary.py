"""Words that say what has gone wrong, or with what. None of them is taken for a value or a name."""

import re

FAULTS = frozenset(
    """
    abort aborted absent already ambiguous bad blank blocked bounds broken busy cancel canceled
    canceling cancelled cannot can't closed conflict corrupt corrupted crash crashed dead deadlock
    declined denied deprecated disabled disconnected division down duplicate empty error exceeded
    exceeds exception exhausted exist exists expired fail failed failure fatal forbidden found full
    gone illegal inactive incompatible incomplete incorrect insufficient interrupted invalid killed
    large limit lock locked long lost malformed many memory mismatch missing negative nil no not
    null offline overflow permission range rate readonly refused rejected required reset revoked
    short small space stale suspended syntax timed timeout too truncated unable unauthorized
    unavailable undefined unexpected unique uninitialized unknown unprocessable unreachable
    unsupported violates violation wrong zero
    """.split()
)
THINGS = frozenset(
    """
    access account address agent amount api app application argument authentication authorization
    backup balance basket batch billing browser cache calendar card cart certificate check checkout
    client cloud cluster column command config configuration connection console content control
    country coupon credentials credit currency customer daemon data database date delivery device
    directory disk driver email engine event exchange export feed field file gateway handler header
    host import index input integer internal inventory invoice job key length login mail manager
    message method module network number object operation order output parameter password payment
    pool price process processing product property provider proxy quantity query queue quota read
    refund report request resource response route search server service session shipping signature
    size socket status stock storage store string subscription sync system table task tax template
    time token transaction type update upload user validation value version view webhook worker
    write
    """.split()
)
WORDS = FAULTS | THINGS

_WORD = re.compile(r"(?<![^\s(\[])[A-Za-z']++(?![^\s,.:;!?)\]]|[.:]\w)")


def words_in(text: str) -> list[str]:
    """The words of a text, in lower case. Parts of paths, addresses and slugs are no words."""
    return _WORD.findall(text.lower())
