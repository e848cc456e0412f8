"""Python values from the bytes that MySQL sends.

PyMySQL's own decoding fails on a type that it does not know, such as VECTOR, and on text that the
server took though it is not UTF-8.
"""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from pymysql.constants import FIELD_TYPE
from pymysql.cursors import Cursor

_BINARY = 63  # the number of that character set
# Types that come as text, though the server calls their character set binary. Times stay text,
# since zero dates are no datetimes.
_TEXTS = {
    FIELD_TYPE.DATE,
    FIELD_TYPE.DATETIME,
    FIELD_TYPE.JSON,
    FIELD_TYPE.NEWDATE,
    FIELD_TYPE.TIME,
    FIELD_TYPE.TIMESTAMP,
    FIELD_TYPE.YEAR,
}


def _decimal(digits: bytes) -> int | float:
    """A DECIMAL's value: an int if it is whole, and else a float."""
    number = Decimal(digits.decode())
    return int(number) if number == int(number) else float(number)


_NUMBERS: dict[int, Callable[[bytes], object]] = {
    **dict.fromkeys((FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.INT24), int),
    **dict.fromkeys((FIELD_TYPE.LONG, FIELD_TYPE.LONGLONG), int),
    **dict.fromkeys((FIELD_TYPE.FLOAT, FIELD_TYPE.DOUBLE), float),
    FIELD_TYPE.NEWDECIMAL: _decimal,
}


def rows_of(cursor: Cursor, errors: str) -> Iterator[tuple[Any, ...]]:
    """The rows of the statement just executed. `errors` is for bad text, as in `bytes.decode`."""
    if not cursor.description:
        return

    def text(value: bytes) -> str:
        return value.decode("utf-8", errors)

    decoders = [
        _NUMBERS.get(field.type_code)
        or (text if field.type_code in _TEXTS or field.charsetnr != _BINARY else bytes)
        # `description` lacks the character set, and PyMySQL has no public way to it.
        for field in cursor._result.fields  # type: ignore[attr-defined]
    ]
    for row in cursor:
        values = zip(decoders, row, strict=True)
        yield tuple([None if value is None else decode(value) for decode, value in values])
