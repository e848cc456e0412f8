"""The subject of a mail, which is also the title of a message in a chat."""

import re

from alertd.display import clip, one_line, plural
from alertd.mailer.delivery import listing
from alertd.mailer.delivery.render import wording
from alertd.model import Listed, Mail, Nature

_LONGEST = 180  # characters
_MOST_TITLES = 20  # which are more than fit
_COUNT = re.compile(r"(?<=\] )[\d,]+× |, [\d,]+×(?=: )")  # in the subjects that 0.1.0 has stored


def subject(mail: Mail, longest: int = _LONGEST) -> str:
    """A mail's subject, such as "[shop] No rates (web1)", in at most `longest` characters.

    It ends with the host of what it names, which is never cut off. The subject for one kind has no
    count, since a repeat takes its thread's.
    """
    standing = _standing(mail)
    lead = standing[0]
    if mail.thread and not mail.is_digest and lead.mailed_at is not None:
        # Gmail threads only mails of one subject.
        return f"Re: {_COUNT.sub('', mail.thread.subject, count=1)}"
    if lead.kind.is_head:
        text = f"[alertd] {lead.kind.title}"
    elif mail.is_digest:
        text = f"{_tag(mail)} {_of_digest(mail, standing)}"
    else:
        text = f"{_tag(mail)} {_of_one(lead)}"
    host = one_line(lead.kind.host or mail.host).partition(".")[0]
    suffix = f" ({host})" if host else ""
    return clip(text, longest - len(suffix)) + suffix


def _standing(mail: Mail) -> list[Listed]:
    """A mail's entries, less those that a later one outdates, as an all-clear does its alarm."""
    return [group[-1] for group in listing.related(mail.entries)]


def _tag(mail: Mail) -> str:
    """The name of a mail's one source in brackets, or "[alertd]" if it has several or none."""
    names = {e.kind.source.name for e in mail.entries if e.kind.nature is not Nature.NOTICE}
    names |= {rest.source.name for rest in mail.unlisted}
    return f"[{names.pop() if len(names) == 1 else 'alertd'}]"


def _of_one(entry: Listed) -> str:
    """What the subject says of a mail's only entry: its title, and its state unless it is new."""
    state = wording.state(entry)
    if state in ("Again", "Back"):
        return f"{state}: {wording.title(entry.kind)}"
    return _marked_title(entry)


def _of_digest(mail: Mail, standing: list[Listed]) -> str:
    """What the subject says of a digest: its counts, and the entry that most needs action."""
    if not mail.events:
        unresolved = [entry for entry in standing if not _is_resolved(entry)]
        titles = "; ".join(map(_marked_title, unresolved[:_MOST_TITLES]))
        titles = titles or f"{plural(len(standing), 'kind')}, resolved since"
        is_counted = all(entry.is_counted for entry in mail.entries)
        return f"Counted earlier: {titles}" if is_counted else titles
    kinds = plural(mail.kinds, "kind")
    if all(entry.mailed_at is not None for entry in mail.entries):
        kinds += " again"
    counts = f"{kinds}, {plural(mail.events, 'event')}"
    if _is_resolved(standing[0]):  # then all are, since those are listed last
        return f"{counts}, resolved since"
    return f"{counts}: {_marked_title(standing[0])}"


def _is_resolved(entry: Listed) -> bool:
    """Whether an entry is of a kind that has been resolved, and is not itself the all-clear."""
    return entry.is_resolved and not entry.kind.is_all_clear


def _marked_title(entry: Listed) -> str:
    """An entry's title, after its state if it is of an alarm, a regression or a surge."""
    kind = entry.kind
    if kind.nature.is_of_alarm or kind.is_regression or kind.is_surge:
        return f"{wording.state(entry)}: {wording.title(kind)}"
    return wording.title(kind)
