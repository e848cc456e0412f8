"""Rust's panics."""

from alertd.text.languages.language import Language

LANGUAGE = Language(
    name="rust",
    samples=(
        """\
thread 'main' panicked at src/cart.rs:8:5:
no price
stack backtrace:
   2: shop::cart::total
             at ./src/cart.rs:8:5
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.""",
    ),
    frames=(r"\s+at\ (?P<file>\S{1,500}\.rs):(?P<line>\d+):\d+$",),
    crash=r"thread\ '.{0,100}'\ (?:\(\d+\)\ )?panicked\ at\ ",
    within=r"stack\ backtrace:$ | note:\s",
    library_files=r"^/rustc/ | /\.cargo/",
)
