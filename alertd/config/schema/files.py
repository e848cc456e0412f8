"""The section for log files, `[file.NAME]`."""

from typing import Annotated, Literal

from alertd.config import values as v
from alertd.config.schema.base import LogSource, key


class File(LogSource):
    """Log files whose errors are mailed. Their format is recognised, and rotation is followed."""

    example_name = "shop"

    path: Annotated[tuple[v.FilePath, ...], v.OneOrMore, v.NotEmpty] = key(
        "A file, a glob, or a list of them. ** stands for any directories.",
        example="/srv/shop/storage/logs/*.log",
    )
    min_level: v.LevelName = key(
        "Entries below this level are passed over, unless they are crashes.", "error"
    )
    start: Literal["beginning", "now"] = key(
        'With "now", what is in the files on the first run is not mailed.', "beginning"
    )
    match: Annotated[tuple[v.Pattern, ...], v.OneOrMore] = key(
        "Patterns. Only entries in which one is found are mailed.", [], example=["payment"]
    )
    format: v.LogFormat | None = key(
        "The name of their format, where it is not recognised rightly.", None, example="monolog"
    )
    entry: v.Pattern | None = key(
        "A pattern that is found in the first line of each entry, where that is not recognised.",
        None,
        example="^=== ",
    )
    timezone: v.Zone | None = key(
        "The zone of times that have none. Without it, mails show them as written, and `alerts` "
        "guesses it.",
        None,
        example="UTC",
    )
