"""What a shell says of a script that it runs, past any logger of the script's programs."""

from alertd.text.formats.format import Format, Sample

FORMATS = (
    Format(
        name="shell",
        samples=(
            Sample("./start: line 3: pay: not found", None, "./start: line 3: pay: not found"),
        ),
        prefix=r"(?=[^\s:]{1,300}+:\ line\ \d++:\  | (?:/bin/)?(?:ba|da)?sh:\ )",
    ),
)
