"""Rust's panics."""

from alertd.text.languages.language import Language

_SAMPLES = {
    """\
thread 'main' panicked at src/cart.rs:8:5:
no price
stack backtrace:
   0: rust_begin_unwind
   1: core::panicking::panic_fmt
             at /rustc/0a1b2c/library/core/src/panicking.rs:72:14
   2: shop::cart::total
             at ./src/cart.rs:8:5
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.\
""": "panic: no price in shop::cart::total (cart.rs:8)",
    """\
thread 'worker-3' (4711) panicked at src/cart.rs:8:5:
no price
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace\
""": "panic: no price (cart.rs:8)",
    # Before 1.73
    "thread 'main' panicked at 'no price', src/cart.rs:8:5": "panic: no price (cart.rs:8)",
}

_PLACE = r"(?P<file>\S{1,500}\.rs):(?P<line>\d+)(?::(?P<column>\d+))?"
_PANICKED = r"thread\ '.{0,100}'\ (?:\(\d+\)\ )?(?P<type>panic)ked\ at\ "

LANGUAGE = Language(
    name="rust",
    samples=_SAMPLES,
    extensions=("rs",),
    frames=(
        r"""\ {1,3}\d{1,3}:\ +(?:0x[0-9a-f]+\ -\ )?
        (?P<function>(?:<|\w++(?:\[\w+\])?::).*|_\w+|rust_\w+|main|start_thread|clone3?)$""",
        rf"\s+at\ {_PLACE}$",
    ),
    crash=r"thread\ '.{0,100}'\ (?:\(\d+\)\ )?panicked\ at\ ",
    within=r"stack\ backtrace:$ | note:\s",
    after_frame=r"\s+at\ (?P<file>\S{1,500}?):(?P<line>\d+)(?::(?P<column>\d+))?$",
    filler=r"stack\ backtrace:$ | note:\ .*RUST_BACKTRACE",
    headings=(r"\b(?P<type>panic):\s",),
    places=(
        rf"{_PANICKED}{_PLACE}:\s",
        rf"{_PANICKED}'(?P<message>(?s:.{{0,2000}}?))',\ {_PLACE}",
    ),
    library_files=r"^/rustc/ | /\.?cargo/ | /rustlib/ | ^library/ | \.[cS]$",
    library_functions=r"<?(?:tokio|hyper|axum|actix|tower|futures|rocket|serde|sqlx|diesel)\w*\b",
    platform_functions=r"<?&?(?:std|core|alloc)\b | <(?:\w+\ as|unknown) | \w+$ | __rustc",
    generated=r"::h[0-9a-f]{16}$ | \[[0-9a-f]+\]",
    compiled=r"::h[0-9a-f]{16}$ | \[[0-9a-f]+\] | ::\{\{?closure[^}]*\}+",
    anonymous=r"",  # with no backtrace, a panic names only its place
)
