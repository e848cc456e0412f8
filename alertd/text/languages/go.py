"""Go's panics, which have each function on the line before its place."""

from alertd.text.languages.language import Language

LANGUAGE = Language(
    name="go",
    samples=(
        """\
panic: runtime error: invalid memory address or nil pointer dereference
[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x8f2a4]

goroutine 7 [running]:
main.total(0x0)
\t/srv/shop/cart.go:8 +0x1d
created by main.main in goroutine 1
\t/srv/shop/main.go:3 +0x4c
exit status 2""",
    ),
    frames=(r"\s+(?P<file>\S{1,500}\.(?:go|s)):(?P<line>\d+)(?:\ \+0x\w+.*|\ \(0x\w+\))?$",),
    crash=r"panic:\  | fatal\ error:\ ",
    opening=r"goroutine\ \d+\ .{0,80}\]:$",
    within=r"""
        goroutine\ \d+\  | \[signal\ SIG | created\ by\s | exit\ status\ \d
        | \S++(?:(?<=\))$ | (?<=,)\ .*\)$)   # a function with its arguments
    """,
    library_files=r"/pkg/mod/ | /go[\d.-]*/src/ | /vendor/",
)
