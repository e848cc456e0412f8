"""The errors that need no action: what scanners and restarts cause. Each module has a `NOISE`."""

import re
from functools import cache

from alertd.levels import Level
from alertd.text.drafts import Draft
from alertd.text.languages import compiled
from alertd.text.noise import apache, databases, nginx, node, php, python, ruby, sshd
from alertd.text.noise.noise import Noise
from alertd.text.patterns import first_of
from alertd.text.traces.following import Role, has_role
from alertd.text.traces.frames import frame_in
from alertd.text.verdicts import is_crash, is_death, says_failure

_MODULES = (nginx, apache, php, python, ruby, node, databases, sshd)
NOISE = tuple(each for module in _MODULES for each in module.NOISE)

_UNINDENTED = re.compile(r"\n(\S.*)")


def noise_in(draft: Draft, message: str) -> Noise | None:
    """The noise that an error is, or None. `message` is the error as its format words it."""
    head = draft.head
    written = "\n".join(draft.lines).strip()
    # A format may put an error from the end of a line first, and a visitor can write there.
    own_words = message if head.is_record else written
    for format_name, text in ((head.inner or head).format.name, message), (None, own_words):
        candidates, any_of_them = _of_format(format_name)
        if any_of_them.match(text):
            fitting = (each for each in candidates if _fits(each, text, written, head.level))
            if noise := next(fitting, None):
                return noise
    return None


def _fits(noise: Noise, text: str, written: str, level: Level | None) -> bool:
    """Whether an entry is this noise and nothing more. `text` is what the pattern is to see."""
    found = compiled(noise.pattern).match(text)
    if not found or noise.level not in (None, level) or compiled(noise.unless).search(written):
        return False
    return not any(map(_is_another_failure, _UNINDENTED.findall(text, found.end())))


@cache
def _of_format(name: str | None) -> tuple[list[Noise], re.Pattern[str]]:
    """The noise of one format, or with None that of any, and one pattern that matches it all."""
    candidates = [each for each in NOISE if name in (each.formats or (None,))]
    return candidates, first_of(each.pattern for each in candidates)


def _is_another_failure(line: str) -> bool:
    """Whether a later line of an entry tells of a failure, as one that is printed after it may."""
    _, any_noise = _of_format(None)
    if frame_in(line) or any_noise.match(line):
        return False
    is_dying = has_role(line, Role.CRASH) or is_death(line) or is_crash(line, None)
    return is_dying or has_role(line, Role.OPENING) or says_failure(line)
