"""What a summary says."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from alertd.display import clip, plural
from alertd.levels import Level
from alertd.mailer import notices
from alertd.model import SUMMARY, KindCount, Sample, short_id
from alertd.state.summaries import OTHERS, Summed

_MOST, _MOST_FREQUENT = 20, 5  # lines under a heading


class Runs(NamedTuple):
    """How many runs one process has had in a summary's period, and how many of them have failed."""

    process: str
    total: int
    failed: int
    failure: str  # how the last failed run ended


def summary(
    summed: Sequence[Summed],
    runs: Sequence[Runs],
    cleaned: Mapping[str, int],
    unread: Sequence[str],
    since: float,
    now: float,
) -> KindCount:
    """The notice that sums up a period: its kinds, failed runs, cleaned rows and unread sources.

    `summed` has the most frequent kind first. `cleaned` has the number of rows for each source.
    """
    kinds = [each for each in summed if each.id != OTHERS]
    new, back = [k for k in kinds if k.is_new], [k for k in kinds if k.is_back]
    failed = sorted((each for each in runs if each.failed), key=lambda each: -each.failed)
    events, failures = sum(each.events for each in summed), sum(each.failed for each in failed)
    news = [f"{len(some):,} {word}" for word, some in (("new", new), ("back", back)) if some]
    news += [plural(events, "event") if events else "no errors"]
    if failures:
        news.append(plural(failures, "failed run"))
    if unread:
        news.append(f"{plural(len(unread), 'source')} not read")
    over = "over " if len(kinds) < len(summed) else ""
    lead = f"{plural(events, 'event')} of {over}{plural(len(kinds), 'kind')}."
    parts = {
        "Not read to the end, so there may be more": list(unread),
        "New": list(map(_kind_line, new)),
        "Back": list(map(_kind_line, back)),
        "Most frequent": list(map(_kind_line, kinds[:_MOST_FREQUENT])),
        "Failed runs": [
            f"{r.process}: {r.failed:,} of {r.total:,}; the last {r.failure}" for r in failed
        ],
        "Rows cleaned": [f"{name}: {rows:,}" for name, rows in cleaned.items()],
    }
    paragraphs = [_paragraph(heading, lines) for heading, lines in parts.items() if lines]
    notice = notices.notice("summary", SUMMARY, f"Summary: {', '.join(news)}", "", now, Level.INFO)
    text = "\n\n".join([lead if events else "There were no errors.", *paragraphs])
    return replace(notice, place=f"{_local_time(since)} to {_local_time(now)}", sample=Sample(text))


def _kind_line(kind: Summed) -> str:
    return f"{kind.events:,}× {clip(kind.title, 160)} ({kind.source}, {short_id(kind.id)})"


def _paragraph(heading: str, lines: Sequence[str]) -> str:
    """A heading with a bulleted list of the first lines, and the number of any left out."""
    more = [f"and {len(lines) - _MOST:,} more"] if len(lines) > _MOST else []
    return "\n- ".join([f"{heading}:", *lines[:_MOST], *more])


def _local_time(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%a %Y-%m-%d %H:%M}"
