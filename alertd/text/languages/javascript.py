"""The traces of Node.js, and those of browsers."""

from alertd.text.languages.language import Language

_NAME = r"[^\s()]{1,500}+"

LANGUAGE = Language(
    name="javascript",
    samples=(
        """\
/srv/shop/cart.js:8
throw error
^

TypeError: no price
    at total (/srv/shop/cart.js:8:1)
    at /srv/shop/node_modules/express/lib/router/layer.js:95:5 {
  code: 'E_PRICE'
}

Node.js v20.1.0""",
    ),
    frames=(
        rf"""\s+at\ (?:async\ |new\ )?(?P<function>{_NAME})(?:\ \[as\ {_NAME})?\ ?
        \((?P<file>[^()]{{1,500}}?(?=:\d)|<\w+>|index\ \d+)(?::(?P<line>\d+))?[:\d]*\)""",
        r"\s+at\ (?:async\ )?(?P<file>[^\s()]{1,500}?):(?P<line>\d+)(?::\d+)?(?:\ \{)?$",
        r"(?P<function>[\w$./<]{0,200}+)@(?P<file>\w+://\S{1,500}?):(?P<line>\d+):\d+$",
    ),
    crash=r"(?: \S{1,500}\.[cm]?[jt]s | node:[\w/]+ ):\d+$",
    # Any language may name one like this.
    exception=r"[A-Z][\w$]*+(?:(?<=Error)|(?<=Exception)) (?:\ \[\w+\])? (?::\s|:?$)",
    within=r"Node\.js\ v\d | \(Use\ `node\ --trace | Emitted\ 'error'\ event | Require\ stack:$",
    library_files=r"node_modules | ^node: | ^internal/ | ^< | ^index\ \d | ^/usr/share/nodejs/",
)
