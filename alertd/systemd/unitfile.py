"""Writing unit files in which any text stays text. See systemd.syntax(7)."""

import re
from collections.abc import Iterable, Mapping

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"  # that a unit gets


def path(value: object) -> str:
    """A value escaped for a setting that takes the rest of its line, such as a path.

    Only `%` needs that, since the config admits no odd characters there.
    """
    return str(value).replace("%", "%%")


def word(text: str) -> str:
    """A text as one item of a list in a unit file, quoted and escaped where it needs that."""
    if re.fullmatch(r"[\w/.:=,+@-]+", text, re.ASCII):
        return text
    escaped = re.sub(
        r"[\0-\x1f\x7f]", lambda m: f"\\x{ord(m[0]):02x}", re.sub(r'["\\]', r"\\\g<0>", text)
    )
    return f'"{path(escaped)}"'


def command(arguments: Iterable[str]) -> str:
    """A command line for a setting such as `ExecStart=`, in which each argument stays as it is."""
    return " ".join(word(argument.replace("$", "$$")) for argument in arguments)


def words(line: str) -> list[str]:
    """The items of a list that `word` has written."""

    def unescape(found: re.Match[str]) -> str:
        return chr(int(found["code"], 16)) if found["code"] else found[0][1]

    return [
        bare or re.sub(r"\\x(?P<code>\w\w)|\\.|%%", unescape, quoted)
        for quoted, bare in re.findall(r'"((?:[^"\\]|\\.)*)"|([^ ]+)', line)
    ]


def arguments(line: str) -> list[str]:
    """The arguments of a command that `command` has written."""
    return [each.replace("$$", "$") for each in words(line)]


def seconds(value: float) -> str:
    """A length of time as a unit file has it, such as "5s" or "500ms"."""
    return f"{value:.0f}s" if value == round(value) else f"{max(value * 1000, 1):.0f}ms"


def environment_file(variables: Mapping[str, str]) -> str:
    """The text of a file for `EnvironmentFile=` that sets some variables."""
    quoted = {name: re.sub(r'["\\$`]', r"\\\g<0>", value) for name, value in variables.items()}
    return "".join(f'{name}="{value}"\n' for name, value in quoted.items())


def text(heading: str, sections: Mapping[str, Iterable[str]]) -> str:
    """The text of a unit file: a heading, and then each section with its lines."""
    blocks = ("\n".join([f"[{name}]", *lines]) for name, lines in sections.items())
    return "\n\n".join([heading, *blocks]) + "\n"
