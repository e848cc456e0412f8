"""The part of a stack trace that is worth a mail's room."""

from itertools import groupby

from alertd.display import CUT, clip_middle
from alertd.text.traces.parsing import Part, parts_of, whole_lines

_GAP = CUT.strip()
_LEAST_LINE = 160  # characters to which a line may be shortened


def folded(text: str) -> str:
    """With one line for each run of libraries' frames, if it has any of the application's."""
    parts = parts_of(text) if "\n" in text else []
    if not any(map(_is_own, parts)):
        return text
    lines, parts = [], parts_of(whole_lines(text)) if CUT in text else parts
    foldable = map(_is_foldable, parts, [Part("", "prose"), *parts])
    for is_library, group in groupby(parts, lambda _: next(foldable)):
        run = [part.text for part in group]
        indent = run[0][: len(run[0]) - len(run[0].lstrip())]
        lines += [f"{indent}... {len(run)} library frames"] if is_library and run[1:] else run
    return "\n".join(lines)


def fitted(text: str, room: int) -> str:
    """In about so many characters. It is cut between lines, and loses what matters least."""
    if len(text) <= room:
        return text
    parts = parts_of(text)
    if not any(part.frame for part in parts) and max(len(p.text) for p in parts) > room // 4:
        return clip_middle(text, room)
    longest = max(room // 4, _LEAST_LINE)
    texts = [
        p.text if p.frame and len(p.text) < 2 * longest else _short(p.text, longest) for p in parts
    ]
    kept: set[int] = set()
    for rank, number in sorted(zip(_ranks(parts), range(len(parts)), strict=True)):
        room -= len(texts[number]) + 1 + len(_GAP) * (not {number - 1, number + 1} & kept)
        if room < 0 and (rank > 0 or len(kept) > 5):
            break
        kept.add(number)
    runs = groupby(range(len(parts)), kept.__contains__)
    return "\n".join("\n".join(texts[n] for n in run) if is_kept else _GAP for is_kept, run in runs)


def stressed(text: str) -> list[tuple[str, bool]]:
    """Its lines, each with whether it is of a frame of the application's."""
    parts = parts_of(text)
    if not any(map(_is_own, parts)):
        return [(text, False)]
    return [(part.text, _is_own(part)) for part in parts]


def _ranks(parts: list[Part]) -> list[int]:
    """0 for what names each exception, and its innermost own frame. Others by their distance."""
    ranks: list[int] = []
    is_python = any(part.frame and part.frame.language == "python" for part in parts)
    for is_prose, group in groupby(parts, lambda part: part.role == "prose"):
        run = list(group)
        if is_prose:
            ranks += (2 * min(number, len(run) - 1 - number) for number in range(len(run)))
            continue
        order = list(range(len(run)))[:: -1 if is_python else 1]
        order.sort(key=lambda number: not _is_own(run[number]))
        places = {number: place for place, number in enumerate(order)}
        ranks += (places[n] + 20 * bool(places[n] and not _is_own(p)) for n, p in enumerate(run))
    return ranks


def _short(line: str, length: int) -> str:
    return clip_middle(line, length).replace(CUT, f" {_GAP} ")


def _is_own(part: Part) -> bool:
    return bool(part.frame and part.frame.is_own)


def _is_foldable(part: Part, before: Part) -> bool:
    """PHP names the function of a place only in the next frame, so that one stays."""
    is_php = part.frame and part.frame.language == "php"
    return _is_library(part) and (_is_library(before) or not is_php)


def _is_library(part: Part) -> bool:
    return bool(part.frame and not part.frame.is_own)
