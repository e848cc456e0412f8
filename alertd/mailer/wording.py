"""The words of a mail, ready for a template."""

from dataclasses import dataclass
from datetime import UTC, datetime

from alertd.levels import Level
from alertd.state.records import Entry, Letter, Tally
from alertd.state.tallies import MOST_KINDS
from alertd.text import clip, clip_middle, clock_time, plural, span

_LONGEST_SUBJECT = 150
_COLOURS = {Level.CRITICAL: "#9f1239", Level.ERROR: "#dc2626", Level.WARNING: "#b45309"}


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


def subject(letter: Letter) -> str:
    tallies = [entry.tally for entry in letter.entries]
    kinds = len(tallies) + sum(rest.kinds for rest in letter.unlisted)
    new = sum(entry.mailed_at is None for entry in letter.entries)
    places = {t.source.partition(".")[2] for t in tallies if t.nature != "notice"}
    tag = f"[{places.pop() if len(places) == 1 else 'alertd'}]"
    title = _title(tallies[0])
    if kinds > 1:
        what = "kinds" if new else "kinds again"
        lead = f"{kinds:,} {what}, {plural(letter.events, 'event')}: " if letter.events else ""
        title = lead + _led(letter.entries[0]) if lead else "; ".join(map(_led, letter.entries))
    elif not new and letter.thread:
        return f"Re: {letter.thread.subject}"  # Gmail threads only mails of one subject
    elif state(letter.entries[0]) in ("Again", "Back", "Alarm", "Still", "Cleared"):
        times = f", {letter.events:,}×" * (letter.events > 1)
        title = f"{state(letter.entries[0])}{times}: {title}"
    elif letter.events > 1:
        title = f"{letter.events:,}× {title}"
    return clip(f"{tag} {title}", _LONGEST_SUBJECT)


def summary(letter: Letter) -> str:
    """The first line of a digest."""
    rest = sum(rest.kinds for rest in letter.unlisted)
    errors = [entry for entry in letter.entries if entry.tally.events]
    if len(errors) + rest < 2:
        return ""
    new = sum(entry.mailed_at is None for entry in errors)
    line = f"{plural(letter.events, 'event')} of {len(errors) + rest:,} kinds"
    return line if rest else f"{line}, {'all' if new == len(errors) else new or 'none'} new"


def card(entry: Entry, room: int) -> Card:
    """`room` is how many characters its sample may take."""
    tally = entry.tally
    sample = tally.sample
    is_notice = tally.nature == "notice"
    facts = [] if is_notice else [("Where", tally.place)]
    if tally.first_time and tally.last_time:
        first, last = clock_time(tally.first_time), clock_time(tally.last_time)
        facts += [("When", last)] if first == last else [("First", first), ("Last", last)]
    if tally.first_key is not None:
        keys = dict.fromkeys(map(str, (tally.first_key, tally.last_key)))
        facts.append((tally.key_name, " to ".join(keys)))
    if entry.mailed_at is not None:
        facts.append(("Last mailed", clock_time(datetime.fromtimestamp(entry.mailed_at, UTC))))
    blocks = []
    if sample and not is_notice:
        if sample.message and sample.message != _title(tally):
            blocks.append(("Latest message" if tally.count > 1 else "Message", sample.message))
        for name, value in sample.fields:
            (facts if len(value) <= 80 and "\n" not in value else blocks).append((name, value))
    return Card(
        _title(tally),
        _headline(entry),
        next(
            (
                c
                for level, c in _COLOURS.items()
                if tally.severity >= level and tally.nature != "cleared"
            ),
            "#15803d",
        ),
        tally.count,
        tally.source,
        facts,
        sample.message if sample and is_notice else "",
        [(name, clip_middle(value, room // len(blocks))) for name, value in blocks],
        tally.variants,
        ", ".join(sample.withheld) if sample else "",
        "" if is_notice else tally.short_id,
        ""
        if is_notice or tally.nature == "cleared"
        else f"sudo alertd mute {tally.short_id} --for 2h",
    )


def state(entry: Entry) -> str:
    if entry.tally.nature != "error":
        return "Still" if entry.tally.nature == "reminder" else entry.tally.nature.capitalize()
    return "Back" if entry.tally.quiet_for else "Again" if entry.mailed_at else "New"


def _led(entry: Entry) -> str:
    is_alarm = entry.tally.nature in ("alarm", "reminder", "cleared")
    return f"{state(entry)}: {entry.tally.title}" if is_alarm else _title(entry.tally)


def _title(tally: Tally) -> str:
    if tally.nature == "overflow":
        return f"Further events, past {MOST_KINDS:,} different kinds"
    return tally.title


def _headline(entry: Entry) -> str:
    tally = entry.tally
    if tally.nature == "notice":
        return "Notice" if tally.count == 1 else f"Notice · {tally.count:,} times"
    age = state(entry) + (f" after {span(tally.quiet_for)}" if tally.quiet_for else "")
    if tally.nature in ("alarm", "reminder", "cleared") and tally.events <= 1:
        return f"{age} · {tally.level}"
    times = "once" if tally.count == 1 else f"{tally.count:,} times"
    level = f"level {tally.level}" if tally.level.isdigit() else tally.level
    return " · ".join(filter(None, (age, level, times)))
