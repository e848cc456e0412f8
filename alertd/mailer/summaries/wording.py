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

_MOST_LINES = 20  # under a heading
_MOST_LINES_IN_CHAT = 3
_MOST_FREQUENT = 5


class Runs(NamedTuple):
    """How many runs one process has had in a summary's period, and how many of them have failed."""

    process: str
    total: int
    failed: int
    failure: str  # how the last failed run ended


class Facts(NamedTuple):
    """What has happened in a summary's period. Kinds are listed with the most frequent first."""

    summed: Sequence[Summed]
    quiet: Sequence[KindCount]  # the new quiet kinds
    runs: Sequence[Runs]
    cleaned: Mapping[str, int]  # the number of rows, by source
    unread: Sequence[str]  # the sources that could not be read to their ends


class Style(NamedTuple):
    """How one address's summaries are written."""

    command: str  # that runs alertd with this config
    is_short: bool  # as for a chat


def summary(facts: Facts, style: Style, *, since: float, now: float) -> KindCount:
    """The notice that sums up a period: its kinds, failed runs, cleaned rows and unread sources."""
    kinds = [each for each in facts.summed if each.id != OTHERS]
    new, back = [k for k in kinds if k.is_new], [k for k in kinds if k.is_back]
    failed = sorted((each for each in facts.runs if each.failed), key=lambda each: -each.failed)
    events = sum(each.events for each in facts.summed)
    news = [f"{len(some):,} {word}" for word, some in (("new", new), ("back", back)) if some]
    news += [plural(events, "event") if events else "no errors"]
    if failed:
        news.append(plural(sum(each.failed for each in failed), "failed run"))
    if facts.unread:
        news.append(f"{plural(len(facts.unread), 'source')} not read")
    over = "over " if len(kinds) < len(facts.summed) else ""
    lead = f"{plural(events, 'event')} of {over}{plural(len(kinds), 'kind')}."
    parts = {
        "Not read to the end, so there may be more": list(facts.unread),
        "New": list(map(_kind_line, new)),
        "Back": list(map(_kind_line, back)),
        "Most frequent": list(map(_kind_line, kinds[:_MOST_FREQUENT])),
        "Failed runs": [
            f"{r.process}: {r.failed:,} of {r.total:,}; the last {r.failure}" for r in failed
        ],
        "Rows cleaned": [f"{name}: {rows:,}" for name, rows in facts.cleaned.items()],
    }
    paragraphs = [lead if events else "There were no errors."]
    paragraphs += [_paragraph(heading, lines, style) for heading, lines in parts.items() if lines]
    if facts.quiet:
        news.append(plural(len(facts.quiet), "new quiet kind"))
        paragraphs += _quiet_paragraphs(facts.quiet, style)
    return _notice(", ".join(news), paragraphs, since, now)


def quiet_summary(
    quiet: Sequence[KindCount], style: Style, *, since: float, now: float
) -> KindCount:
    """The notice that names new quiet kinds to an address that has no schedule for summaries."""
    paragraphs = _quiet_paragraphs(quiet, style)
    if not style.is_short:
        paragraphs.append(
            "This mail comes at most once a week, and only with new quiet kinds. To turn it off, "
            'write summary = "never" in your [recipient.NAME].'
        )
    return _notice(plural(len(quiet), "new quiet kind"), paragraphs, since, now)


def _notice(news: str, paragraphs: Sequence[str], since: float, now: float) -> KindCount:
    """A summary as a count that can wait for an address. `news` goes into its title."""
    notice = notices.notice("summary", SUMMARY, f"Summary: {news}", "", now, Level.INFO)
    period = f"{_local_time(since)} to {_local_time(now)}"
    return replace(notice, place=period, sample=Sample("\n\n".join(paragraphs)))


def _quiet_paragraphs(quiet: Sequence[KindCount], style: Style) -> list[str]:
    """The list of new quiet kinds, and the commands that list them all and make one an error."""
    heading = "New and quiet, so counted but not mailed"
    return [
        _paragraph(heading, list(map(_kind_line, quiet)), style),
        f"To list them all: {style.command} alerts --state quiet\n"
        f"To make one an error: {style.command} unmute ID",
    ]


def _kind_line(kind: Summed | KindCount) -> str:
    return f"{kind.events:,}× {clip(kind.title, 160)} ({kind.source}, {short_id(kind.id)})"


def _paragraph(heading: str, lines: Sequence[str], style: Style) -> str:
    """A heading with a bulleted list of the first lines, and the number of any left out."""
    most = _MOST_LINES_IN_CHAT if style.is_short else _MOST_LINES
    more = [f"and {len(lines) - most:,} more"] if len(lines) > most else []
    return "\n- ".join([f"{heading}:", *lines[:most], *more])


def _local_time(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%a %Y-%m-%d %H:%M}"
