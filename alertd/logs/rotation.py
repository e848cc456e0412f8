"""The names that rotation gives a log."""

import re
from functools import lru_cache

_COMPRESSED = re.compile(r"\.(?:gz|xz|bz2|zst|lz4|zip|7z|Z)$")
_DATE = r"(?:\d{4}-?\d\d|\d\d-\d\d-\d{4})[\d._T:-]*"
# A number or a date, at the end or before the extension. Not worker-2.log, which is another log.
_MARK = re.compile(rf"(?:[._-]{_DATE}|\.\d{{1,4}}|\.(?:old|bak)$)(?=(?:\.[a-z]+)?$)")


def is_compressed(name: str) -> bool:
    return bool(_COMPRESSED.search(name))


@lru_cache(maxsize=20_000)
def earlier_names(name: str) -> tuple[str, ...]:
    """For app.log.2.gz, they are app.log.2 and app.log."""
    earlier = _COMPRESSED.sub("", name) if is_compressed(name) else _MARK.sub("", name, count=1)
    return (earlier, *earlier_names(earlier)) if earlier and earlier != name else ()


def first_name(name: str) -> str:
    return (name, *earlier_names(name))[-1]


def is_of_another_day(name: str, old: str) -> bool:
    """Rotation may add a date to a name, but never changes one."""
    return bool((date := re.search(_DATE, old)) and date[0].partition(".")[0] not in name)
