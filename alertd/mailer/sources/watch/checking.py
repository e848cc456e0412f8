"""What `alertd check` says of a watch."""

import time
from collections.abc import Iterator

from alertd.config import schema
from alertd.databases.session import Session
from alertd.display import to_text
from alertd.findings import Finding
from alertd.levels import recognise
from alertd.tables.account import Account
from alertd.tables.follower import Follower
from alertd.tables.layout import Layout


def check_watch(
    source: str, watch: schema.Watch, database: schema.Database, session: Session
) -> list[Finding]:
    """Polls a watch's table once, storing nothing, and returns what `alertd check` says of it."""
    follower = Follower(watch, database, from_beginning=True)
    result = follower.read(None, Account(), time.time(), session, begins_pass=False)
    layout = result.layout
    findings = [Finding(source, "ok", f"reads {watch.table}: {layout.roles}")]
    levels = {to_text(event.level) for event in result.events if event.level is not None}
    unknown = sorted(level for level in levels if not recognise(level, layout.scale))
    if watch.min_level and (unknown or not layout.level):
        which = f"rows of level {', '.join(unknown[:5])}" if unknown else "rows without a level"
        fix = "Set `level_scale`, or use `where`." if unknown else "Set `level`."
        findings.append(Finding(source, "warning", f"min_level lets {which} pass", fix))
    with session.reading():
        return findings + [Finding(source, "warning", *each) for each in _caveats(session, layout)]


def _caveats(session: Session, layout: Layout) -> Iterator[tuple[str, str]]:
    """The reasons why a watch will be slow, each with its fix."""
    if not (followed := layout.followed_by):
        fix = "Give the table a key that the database numbers."
        yield "with neither key nor time, polls read the whole table, and are rarer", fix
    elif not layout.is_indexed:
        index = followed.column and session.create_index(layout.table, followed.column)
        fix = f"Run: {index}" if index else "Follow a plain column."
        yield f"{followed.name} has no index, so polls read the whole table, and are rarer", fix
