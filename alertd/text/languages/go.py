"""Go's panics, which have each function on the line before its place."""

from alertd.text.languages.language import Language

_SAMPLES = {
    """\
panic: runtime error: invalid memory address or nil pointer dereference
[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x8f2a4]

goroutine 7 [running]:
main.total(0x0)
\t/srv/shop/cart.go:8 +0x1d
created by main.main in goroutine 1
\t/srv/shop/main.go:3 +0x4c
exit status 2""": (
        "panic: runtime error: invalid memory address or nil pointer dereference"
        " in main.total (cart.go:8)"
    ),
    """\
http: panic serving [::1]:40312: no price
goroutine 7 [running]:
net/http.(*conn).serve.func1()
\tnet/http/server.go:1850 +0xb8
panic({0x2a1c40, 0x35f0a0})
\t/usr/local/go/src/runtime/panic.go:890 +0x260
shop/cart.(*Cart).Total(...)
\t/go/src/shop/cart/cart.go:8""": "panic: no price in (*Cart).Total (cart.go:8)",
    """\
fatal error: stack overflow

runtime stack:
runtime.throw({0x8f2a4, 0x0})
\t/usr/lib/go-1.19/src/runtime/panic.go:1047 +0x40

goroutine 7 [running]:
main.total(0x0)
\t/srv/shop/cart.go:8 +0x1d
...additional frames elided...""": "fatal error: stack overflow in main.total (cart.go:8)",
}

_STANDARD = (
    "bufio|bytes|compress|container|context|crypto|database|encoding|errors|fmt|html|internal|io"
    "|log|math|mime|net|os|path|reflect|regexp|runtime|slices|sort|strconv|strings|sync|syscall"
    "|testing|text|time"
)

LANGUAGE = Language(
    name="go",
    samples=_SAMPLES,
    extensions=("go",),
    frames=(
        r"\s+(?P<file>\S{1,500}\.(?:go|s)):(?P<line>\d+)(?:\ \+0x\w+.*|\ \(0x\w+\))?$",
        r"(?P<file>\S{1,500}\.(?:go|s)):(?P<line>\d+)\ \(0x\w+\)$",  # Gin's
    ),
    crash=r"panic:\  | fatal\ error:\ ",
    opening=r"goroutine\ \d+\ .{0,80}\]:$",
    within=r"""
        goroutine\ \d+\  | \[signal\ SIG | created\ by\s | exit\ status\ \d
        | runtime\ stack:$ | \.\.\.\w+\ frames\ elided
        | \S++(?:(?<=\))$ | (?<=,)\ .*\)$)   # a function with its arguments
    """,
    before_frame=r"""(?:created\ by\ )? (?P<function>\S{1,500}?)
        (?: \([^()]*\) | \ in\ goroutine\ \d+ )?$""",
    after_frame=r"\t(?P<function>\S{1,500}):\ ",  # Gin's
    filler=r"""
        goroutine\ \d+\ .{0,80}\]:$ | \[signal\ SIG | exit\ status\ \d
        | runtime\ stack:$ | \.\.\.\w+\ frames\ elided
    """,
    thread=r"goroutine\ \d+\ .{0,80}\]:$",
    headings=(r"\b(?P<type>panic|fatal\ error)(?:\ serving\ \S{1,60}|\ recovered)?:\s",),
    # Under Go's root, or with no directory at all when built with -trimpath.
    library_files=rf"""/pkg/mod/ | /vendor/ | @v\d
        | (?: ^ | /go(?:lang)?(?:[\d./-]|/x64|/arm64|/libexec)*/src/ ) (?:{_STANDARD})/""",
    generated=r"(?<=gowrap)\d+",
)
