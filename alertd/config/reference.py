"""The schema as text for people: the sample config and the reference are made from it."""

import inspect
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import tomlkit

from alertd.config.schema import NAMED, SECTIONS


@dataclass(frozen=True)
class Key:
    name: str
    description: str
    value: str  # in TOML: the default, or else an example
    is_default: bool
    is_required: bool

    @property
    def mark(self) -> str:
        return " Required." if self.is_required else "" if self.is_default else " (An example.)"


@dataclass(frozen=True)
class Part:
    heading: str  # such as "watch.NAME"
    example: str  # such as "watch.errors"
    description: str
    keys: list[Key]


INTRODUCTION = """\
The config is TOML. After /etc/alertd.conf come the files /etc/alertd.conf.d/*.conf in the order \
of their names, a later one winning key by key. Relative paths start at the directory of the \
main file. A section with a NAME may stand any number of times, and enabled = false switches \
it off.

Lengths of time are written like "250ms", "90s", "10min", "1h 30min", "30 days" or "1 month". \
The levels are debug, info, notice, warning, error, critical, alert and emergency."""

_SHIPPED = """\
# As shipped, alertd mails failed units to root, and nothing else. With a relay
# in [smtp], write a real address here.
[journal.failures]

[recipient.root]
to = "root@localhost"
sources = ["journal.failures"]"""


def parts() -> Iterator[Part]:
    for kind, model in SECTIONS.items():
        keys = []
        for name, field in model.model_fields.items():
            value = field.examples[0] if field.examples else field.default
            keys.append(
                Key(
                    field.alias or name,
                    field.description or "",
                    _toml(value),
                    is_default=not field.examples,
                    is_required=field.is_required(),
                )
            )
        keys = sorted((k for k in keys if k.name != "enabled"), key=lambda k: not k.is_required)
        heading, example = kind, kind
        if kind in NAMED:
            heading, example = f"{kind}.NAME", f"{kind}.{NAMED[kind].example_name}"
        yield Part(heading, example, " ".join((inspect.getdoc(model) or "").split()), keys)


def sample_config() -> str:
    lines = [
        *_comment(INTRODUCTION),
        "#",
        *_comment(
            "Settings begin with # and no space; remove the # from those that you need, and from "
            "their [section]. They show the default, unless they are marked as an example. "
            "Then run: alertd check"
        ),
    ]
    lines += ["", "", _SHIPPED]
    for part in parts():
        lines += ["", "", *_comment(part.description), f"#[{part.example}]"]
        for key in part.keys:
            lines += ["", *_comment(key.description + key.mark), f"#{key.name} = {key.value}"]
    return "\n".join(lines) + "\n"


def markdown() -> str:
    lines = ["# Configuration", "", INTRODUCTION]
    for part in parts():
        lines += ["", f"## `[{part.heading}]`", "", part.description, ""]
        lines += ["| Key | Default | Meaning |", "|---|---|---|"]
        for key in part.keys:
            default = "required" if key.is_required else f"`{key.value}`" if key.is_default else ""
            example = "" if key.is_default else f" For example `{key.value}`."
            meaning = (key.description + example).replace("|", r"\|").replace('"*"', '`"*"`')
            lines.append(f"| `{key.name}` | {default} | {meaning} |")
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    holder = tomlkit.array()  # within which a table is written inline
    holder.append(value)
    return holder.as_string()[1:-1]


def _comment(text: str) -> list[str]:
    paragraphs = (
        textwrap.wrap(line, 78, break_on_hyphens=False) or [""] for line in text.split("\n")
    )
    return [f"# {line}".rstrip() for lines in paragraphs for line in lines]
