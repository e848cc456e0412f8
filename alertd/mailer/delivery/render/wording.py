"""The words of a mail, ready for a template."""

from dataclasses import dataclass
from datetime import UTC, datetime

from alertd.levels import Level
from alertd.mailer.kinds.overflow import MOST_KINDS
from alertd.model import KindCount, Listed, Mail, Nature
from alertd.text import clip, clip_middle, clock_time, plural, span

_LONGEST_SUBJECT = 150
_COLOURS = {Level.CRITICAL: "#9f1239", Level.ERROR: "#dc2626", Level.WARNING: "#b45309"}
_CALM = "#15803d"


@dataclass(frozen=True)
class Card:
    """One kind."""

    title: str
    headline: str  # such as "New error · 12 times"
    colour: str
    count: int
    source: str
    facts: list[tuple[str, str]]
    prose: str  # a notice's text
    blocks: list[tuple[str, str]]  # values too long for the facts
    variants: tuple[str, ...]
    withheld: str
    id: str
    mute: str  # the command


def subject(mail: Mail) -> str:
    """That of a digest counts its kinds, and names the first."""
    listed = [entry.kind for entry in mail.entries]
    new = sum(entry.mailed_at is None for entry in mail.entries)
    places = {k.source.name for k in listed if k.nature is not Nature.NOTICE}
    tag = f"[{places.pop() if len(places) == 1 else 'alertd'}]"
    title = _title(listed[0])
    if mail.kinds > 1:
        what = "kinds" if new else "kinds again"
        lead = f"{mail.kinds:,} {what}, {plural(mail.events, 'event')}: " if mail.events else ""
        title = (
            lead + _title_with_state(mail.entries[0])
            if lead
            else "; ".join(map(_title_with_state, mail.entries))
        )
    elif not new and mail.thread:
        return f"Re: {mail.thread.subject}"  # Gmail threads only mails of one subject
    elif listed[0].nature.is_of_alarm or not new or listed[0].quiet_for:
        times = f", {mail.events:,}×" * (mail.events > 1)
        title = f"{state(mail.entries[0])}{times}: {title}"
    elif mail.events > 1:
        title = f"{mail.events:,}× {title}"
    return clip(f"{tag} {title}", _LONGEST_SUBJECT)


def summary(mail: Mail) -> str:
    """The first line of a digest."""
    rest = sum(rest.kinds for rest in mail.unlisted)
    errors = [entry for entry in mail.entries if entry.kind.events]
    if len(errors) + rest < 2:
        return ""
    new = sum(entry.mailed_at is None for entry in errors)
    line = f"{plural(mail.events, 'event')} of {len(errors) + rest:,} kinds"
    return line if rest else f"{line}, {'all' if new == len(errors) else new or 'none'} new"


def card(entry: Listed, room: int) -> Card:
    """`room` is how many characters its sample may take."""
    kind = entry.kind
    sample = kind.sample
    is_notice = kind.nature is Nature.NOTICE
    facts = [] if is_notice else [("Where", kind.place)]
    if kind.first_time and kind.last_time:
        first, last = clock_time(kind.first_time), clock_time(kind.last_time)
        facts += [("When", last)] if first == last else [("First", first), ("Last", last)]
    if kind.first_key is not None:
        keys = dict.fromkeys(map(str, (kind.first_key, kind.last_key)))
        facts.append((kind.key_name, " to ".join(keys)))
    if entry.mailed_at is not None:
        facts.append(("Last mailed", clock_time(datetime.fromtimestamp(entry.mailed_at, UTC))))
    blocks = []
    if sample and not is_notice:
        if sample.message and sample.message != _title(kind):
            blocks.append(("Latest message" if kind.count > 1 else "Message", sample.message))
        for name, value in sample.fields:
            (facts if len(value) <= 80 and "\n" not in value else blocks).append((name, value))
    return Card(
        _title(kind),
        _headline(entry),
        _colour(kind),
        kind.count,
        kind.source,
        facts,
        sample.message if sample and is_notice else "",
        [(name, clip_middle(value, room // len(blocks))) for name, value in blocks],
        kind.variants,
        ", ".join(sample.withheld) if sample else "",
        "" if is_notice else kind.short_id,
        ""
        if is_notice or kind.nature is Nature.CLEARED
        else f"sudo alertd mute {kind.short_id} --for 2h",
    )


def state(entry: Listed) -> str:
    if entry.kind.nature is not Nature.ERROR:
        return (
            "Still"
            if entry.kind.nature is Nature.REMINDER
            else entry.kind.nature.value.capitalize()
        )
    return "Back" if entry.kind.quiet_for else "Again" if entry.mailed_at else "New"


def _title_with_state(entry: Listed) -> str:
    is_alarm = entry.kind.nature.is_of_alarm
    return f"{state(entry)}: {entry.kind.title}" if is_alarm else _title(entry.kind)


def _colour(kind: KindCount) -> str:
    is_over = kind.nature is Nature.CLEARED
    return next(
        (c for level, c in _COLOURS.items() if kind.severity >= level and not is_over), _CALM
    )


def _title(kind: KindCount) -> str:
    if kind.nature is Nature.OVERFLOW:
        return f"Further events, past {MOST_KINDS:,} different kinds"
    return kind.title


def _headline(entry: Listed) -> str:
    kind = entry.kind
    if kind.nature is Nature.NOTICE:
        return "Notice" if kind.count == 1 else f"Notice · {kind.count:,} times"
    age = state(entry) + (f" after {span(kind.quiet_for)}" if kind.quiet_for else "")
    if kind.nature.is_of_alarm and kind.events <= 1:
        return f"{age} · {kind.level}"
    times = "once" if kind.count == 1 else f"{kind.count:,} times"
    level = f"level {kind.level}" if kind.level.isdigit() else kind.level
    return " · ".join(filter(None, (age, level, times)))
