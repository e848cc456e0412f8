"""What all sections are made of."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from alertd.config import values as v

Output = Literal["errors", "stderr", "all", "never"]


def key(description: str, default: Any = ..., *, example: Any = None, **rules: Any) -> Any:
    """A key whose default is written as it would be in the file. None means "not set"."""
    return Field(
        default,
        description=description,
        examples=None if example is None else [example],
        validate_default=default is not None,
        **rules,
    )


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


class Named(Section):
    example_name: ClassVar[str]

    enabled: bool = key("With false, the section is as good as absent.", True)


class SourceSection(Named):
    """A section that recipients can hear from."""

    # Whether it has a use of its own, so that being heard by no one is only worth a warning.
    is_useful_without_recipient: ClassVar[bool] = False


class EventSource(SourceSection):
    """One whose events have text from outside alertd."""

    ignore: Annotated[tuple[v.Pattern, ...], v.OneOrMore] = key(
        "Patterns. What one is found in counts as read, and is never mailed.",
        [],
        example=["favicon[.]ico"],
    )
    redact: Annotated[tuple[v.Pattern, ...], v.OneOrMore] = key(
        "Text to mask, beside what [mailer] has.", [], example=["ACME-[0-9]+"]
    )


class LogSource(EventSource):
    """One whose events are the entries of a log, or a table's rows."""

    quiet: Annotated[tuple[v.Pattern, ...], v.OneOrMore] = key(
        "Patterns. An error in which one is found is only counted and listed.",
        [],
        example=["client closed"],
    )
    loud: Annotated[tuple[v.Pattern, ...], v.OneOrMore] = key(
        "Patterns. What one is found in is an error, whatever alertd or `quiet` would judge.",
        [],
        example=["payment"],
    )


class UsesDatabase(Named):
    database: v.Text | None = key("Needless when there is only one.", None, example="app")

    @property
    def database_name(self) -> str:
        assert self.database, "filled in by loading"
        return self.database
