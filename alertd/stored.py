"""Records as JSON, for the state.

Each field says under which name it is stored, so it can be renamed in the code. A named tuple is
stored by position. A field that is added needs a default, for older state.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import Field, TypeAdapter

T = TypeVar("T")

_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def As(name: str) -> Any:
    """The annotation that gives a field the name under which it is stored."""
    return Field(alias=name)


def to_json(record: object) -> str:
    """A record as JSON, under its stored names, without the fields that have their defaults."""
    return _adapter(type(record)).dump_json(record, by_alias=True, exclude_defaults=True).decode()


def from_json(sort: type[T], text: str) -> T:
    record: T = _adapter(sort).validate_json(text)
    return record
