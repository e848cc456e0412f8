"""The condition of a `[file.NAME]` whose logs have gone, which would else look like no errors."""

from pathlib import Path

from alertd.conditions import Condition
from alertd.display import printable
from alertd.levels import Level
from alertd.logs.listing import fixed_part
from alertd.logs.position import FilesPosition
from alertd.mailer import notices
from alertd.model import Audience, SourceName

_GRACE = 60.0  # seconds within which a rotation or a deploy puts the files back
_FIX = "If the logs have moved, correct its `path`. If they are gone for good, remove the section."


def conditions(name: SourceName, key: str, position: FilesPosition) -> list[Condition]:
    """The condition that a source's logs have gone, as a list of one or none.

    It holds if a directory that was there has gone, or if all the files have.
    """
    gone = [pattern for pattern, is_there in position.has_directory.items() if not is_there]
    if gone:
        reason, grace = f"the directory {fixed_part(Path(gone[0]).parent)} has gone", 0.0
    elif position.has_files and not any(position.has_files.values()):
        reason, grace = f"no file matches {', '.join(position.has_files)} any more", _GRACE
    else:
        return []
    reason = printable(reason)
    words = notices.Words(
        title=f"The logs of {key} have gone",
        text=f"alertd has nothing to read, since {reason}.\n\n{_FIX}",
        all_clear=f"The logs of {key} are back",
    )
    alert = notices.alert("gone", key, words, Level.ERROR, Audience((name,)), _GRACE)
    return [
        Condition(alert.kind.id, name, reason, _FIX, grace=grace, hides_errors=True, alert=alert)
    ]
