"""The traces that Xdebug adds to PHP's errors, which run the other way than PHP's own."""

from dataclasses import replace

from alertd.text.languages import php

_SAMPLES = {
    """\
PHP Warning:  no price in /srv/shop/Cart.php on line 8
PHP Stack trace:
PHP   1. {main}() /srv/shop/index.php:0
PHP   2. Cart->total($id = 7) /srv/shop/index.php:3\
""": "PHP Warning: no price in Cart->total (Cart.php:8)",
}

LANGUAGE = replace(
    php.LANGUAGE,
    name="xdebug",
    samples=_SAMPLES,
    frames=(
        r"""PHP\ +\d+\.\ (?P<function>[^(]{1,500}+)\(.*\)
        \ (?P<file>\S{1,500}):(?P<line>\d+)$""",
    ),
    is_outermost_first=True,
)
