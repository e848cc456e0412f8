"""The words of a mail, ready for a template."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import urlsplit

from alertd.config import Config
from alertd.config.commands import command_for
from alertd.display import clip, clock_time, plural, span
from alertd.levels import Level
from alertd.mailer.kinds.excerpts import fitted, stressed
from alertd.mailer.kinds.overflow import MOST_KINDS
from alertd.model import INCIDENT, SUMMARY, VALUES_IN_LIST, KindCount, Listed, Mail, Nature

_LONGEST_SUBJECT = 180
_MOST_IN_SUBJECT = 20  # titles, which are more than fit
_COUNT = re.compile(r"(?<=\] )[\d,]+× |, [\d,]+×(?=: )")  # in the subjects that 0.1.0 has stored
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
    blocks: list[tuple[str, list[tuple[str, bool]]]]  # long values, in parts that may be stressed
    variants: tuple[str, ...]
    withheld: str
    id: str
    commands: list[tuple[str, str]]  # each with what it is for
    link: str
    is_whole: bool
    alike: list[str]  # for each kind that is folded into it, the words in which that differs


@dataclass(frozen=True)
class Ways:
    """By which a reader reaches alertd."""

    command: str
    panel: str | None = None

    @classmethod
    def of(cls, config: Config) -> "Ways":
        return cls(command_for(config.path), config.mailer.panel_url)

    def link(self, kind: KindCount) -> str:
        if not self.panel or kind.nature is Nature.NOTICE:
            return ""
        cockpit = self.panel.partition("#")[0].rstrip("/")
        page = cockpit if urlsplit(cockpit).path.endswith("/alertd") else f"{cockpit}/alertd"
        return f"{page}#/errors/{kind.short_id}"

    def commands(self, kind: KindCount) -> list[tuple[str, str]]:
        if kind.nature in (Nature.NOTICE, Nature.CLEARED):
            return []
        verbs = ["resolve"] * (kind.nature is Nature.ERROR) + ["mute", "ignore"]
        return [
            (
                f"To {verb} it",
                f"{self.command} {verb} {kind.short_id}" + " --for 2h" * (verb == "mute"),
            )
            for verb in verbs
        ]


def subject(mail: Mail) -> str:
    """That of a digest counts its kinds, and names the first.

    That of one kind has no count, since its repeats take it too.
    """
    first = mail.entries[0]
    is_new = any(entry.mailed_at is None for entry in mail.entries)
    places = {e.kind.source.name for e in mail.entries if e.kind.nature is not Nature.NOTICE}
    places |= {rest.source.name for rest in mail.unlisted}
    tag = f"[{places.pop() if len(places) == 1 else 'alertd'}]"
    title = _title(first.kind)
    if first.kind.source == INCIDENT:
        tag = "[alertd]"
    elif mail.is_digest and mail.events:
        kinds = plural(mail.kinds, "kind") + " again" * (not is_new)
        *_, holds = (e for e in mail.entries if e.kind.family == first.kind.family)
        title = f"{kinds}, {plural(mail.events, 'event')}: {_title_with_state(holds)}"
    elif mail.is_digest:
        lead = "Counted earlier: " * all(entry.is_counted for entry in mail.entries)
        title = lead + "; ".join(map(_title_with_state, mail.entries[:_MOST_IN_SUBJECT]))
    elif not is_new and mail.thread:  # Gmail threads only mails of one subject
        return f"Re: {_COUNT.sub('', mail.thread.subject, count=1)}"
    elif first.kind.nature.is_of_alarm or state(first) in ("Again", "Back", "Regression", "Surge"):
        title = f"{state(first)}: {title}"
    return clip(f"{tag} {title}", _LONGEST_SUBJECT)


def summary(mail: Mail) -> str:
    """The first line of a digest."""
    parts = []
    if mail.is_digest and mail.events:
        parts.append(f"{plural(mail.events, 'event')} of {plural(mail.kinds, 'kind')}")
        new = sum(e.mailed_at is None for e in mail.entries if e.events)
        if not mail.unlisted and any(e.kind.nature is Nature.ERROR for e in mail.entries):
            parts.append(f"{'all' if new == mail.kinds else new or 'none'} new")
    if earlier := sum(entry.is_counted for entry in mail.entries):
        parts.append(f"{'and ' * bool(parts)}{earlier:,} that an earlier mail had no room to name")
    return ", ".join(parts)


def cards(entries: Sequence[Listed], room: int, report_room: int, ways: Ways) -> list[Card]:
    """The rooms are how many characters a sample and a report may take."""
    found: list[Card] = []
    for entry in entries:
        if entry.differs_in:
            found[-1].alike.append(
                entry.differs_in + f" ({entry.kind.count:,}×)" * (entry.kind.count > 1)
            )
        else:
            found.append(_card(entry, report_room if entry.kind.is_whole else room, ways))
    return found


def _card(entry: Listed, room: int, ways: Ways) -> Card:
    kind = entry.kind
    sample = kind.sample
    is_notice, is_report = kind.nature is Nature.NOTICE, kind.nature is Nature.REPORT
    facts = [] if is_notice else [("Where", kind.place)]
    if kind.values:
        facts.append(("Values", kind.named_values()))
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
            name = "Output" if is_report else "Latest message" if kind.count > 1 else "Message"
            blocks.append((name, sample.message))
        for name, value in sample.fields:
            (facts if len(value) <= 80 and "\n" not in value else blocks).append((name, value))
    # A short value leaves its share to the long ones.
    short = [len(value) for _, value in blocks if len(value) <= room // len(blocks)]
    long = len(blocks) - len(short)
    share = (room - sum(short)) // long if long else room
    return Card(
        _title(kind),
        _headline(entry),
        _colour(kind),
        kind.count,
        kind.source,
        facts,
        sample.message if sample and is_notice else "",
        [(name, stressed(fitted(value, share))) for name, value in blocks],
        tuple(title for title in kind.variants if not any(v in title for v in kind.values)),
        ", ".join(sample.withheld) if sample else "",
        "" if is_notice else kind.short_id,
        ways.commands(kind),
        ways.link(kind),
        kind.is_whole,
        [],
    )


def state(entry: Listed) -> str:
    if entry.kind.nature is not Nature.ERROR:
        return (
            "Still"
            if entry.kind.nature is Nature.REMINDER
            else entry.kind.nature.value.capitalize()
        )
    if entry.kind.is_regression:
        return "Regression"
    if entry.kind.is_surge:
        return "Surge"
    return "Back" if entry.kind.quiet_for else "Again" if entry.mailed_at else "New"


def _title_with_state(entry: Listed) -> str:
    is_marked = entry.kind.nature.is_of_alarm or entry.kind.is_regression
    return f"{state(entry)}: {entry.kind.title}" if is_marked else _title(entry.kind)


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
    if kind.nature is Nature.REPORT:
        return "The output of a run" + " · counted earlier" * entry.is_counted
    if kind.source == SUMMARY:
        return kind.place
    if kind.nature is Nature.NOTICE:
        return "Notice" if kind.count == 1 else f"Notice · {kind.count:,} times"
    age = state(entry) + (f" after {span(kind.quiet_for)}" if kind.quiet_for else "")
    if kind.nature.is_of_alarm and kind.events <= 1:
        return f"{age} · {kind.level}"
    times = "once" if kind.count == 1 else f"{kind.count:,} times"
    level = f"level {kind.level}" if kind.level.isdigit() else kind.level
    remarks = ("counted earlier" * entry.is_counted, "resolved since" * entry.is_resolved)
    values = "" if kind.sample else kind.named_values(VALUES_IN_LIST)  # or else the card has them
    return " · ".join(filter(None, (age, level, times, *remarks, values)))
