"""The traces of Node.js, and those of browsers."""

from alertd.text.languages.language import Language

_SAMPLES = {
    """\
/srv/shop/cart.js:8
throw error
^

TypeError: no price
    at total (/srv/shop/cart.js:8:1)
    at /srv/shop/node_modules/express/lib/router/layer.js:95:5 {
  code: 'E_PRICE'
}

Node.js v20.1.0""": "TypeError: no price in total (cart.js:8)",
    """\
Error: no price
    at Array.map (<anonymous>)
    at async /srv/my shop/routes.mjs:8:11""": "Error: no price in routes.mjs:8",
}

_NAME = r"[^\s()]{1,500}+"
_POSITION = r"(?P<line>\d+)(?::(?P<column>\d+))?"

LANGUAGE = Language(
    name="javascript",
    samples=_SAMPLES,
    extensions=("js", "mjs", "cjs", "jsx", "ts", "mts", "tsx", "vue", "svelte"),
    frames=(
        rf"""\s+at\ (?:async\ |new\ )?(?P<function>{_NAME})(?:\ \[as\ {_NAME})?\ ?
        \((?P<file>[^()]{{1,500}}?(?=:\d)|<\w+>|index\ \d+)(?::{_POSITION})?[:\d]*\)""",
        # With no function. Only an absolute path may have spaces.
        rf"""\s+at\ (?:async\ )?(?P<file>[^\s()]{{1,500}}? | (?:/|[A-Z]:\\)[^()]{{1,500}}?)
        :{_POSITION}(?:\ \{{)?$""",
        rf"(?P<function>[\w$./<]{{0,200}}+)@(?P<file>\w+://\S{{1,500}}?):{_POSITION}$",
    ),
    crash=r"""(?: \S{1,500}\.[cm]?[jt]s | node:[\w/]+ ):\d+$
        | \(node:\d+\)\ UnhandledPromiseRejectionWarning:\ (?!Unhandled)""",
    # Any language may name one like this.
    exception=r"""(?: \ ?[⨯✖❌][ ] | \[(?=\w*Error:[ ]) )?  # Next.js, or no frames
        [A-Z][\w$]*+(?:(?<=Error)|(?<=Exception)) (?:\ \[\w+\])? (?::\s|:?$)""",
    within=r"Node\.js\ v\d | \(Use\ `node\ --trace | Emitted\ 'error'\ event | Require\ stack:$",
    filler=r"Node\.js\ v\d | \(Use\ `node\ --trace",
    announcement=r"Uncaught\  | \[cause\]:\s | \u2a2f\ ",  # the last is a cross, in Next.js
    library_files=r"""
        node_modules | ^node: | ^internal/ | ^< | ^index\ \d | ^/usr/share/nodejs/ | /vendor/
    """,
    platform_functions=r"(?:Array|Map|Set|Promise|JSON)\.\w+$",
    generated=r"(?<=[$_])\d+",
    # Rollup and Vite end a chunk's name with eight characters of base64, which spell no word.
    build_hash=r"[.-](?![A-Z]?[a-z-]+\.)(?![a-z]{3,}[A-Z][a-z]{2,}\.)[\w-]{8}(?=\.[cm]?js$)",
    top_level=r"Object\.<anonymous> | <anonymous> | <unknown>",
    anonymous=r"(?: (?!Object\.)[\w$.]*<(?:anonymous|unknown)> )?",
    names=r"[\w.$]++(?=\ is\ not\ (?:a\ function|defined|iterable|a\ constructor))",
)
