"""PHP's traces: its own, Xdebug's, and those that Laravel's and Symfony's consoles print."""

from alertd.text.languages.language import Language

LANGUAGE = Language(
    name="php",
    samples=(
        """\
PHP Fatal error:  Uncaught RuntimeException: no price in /srv/shop/Cart.php:8
Stack trace:
#0 /srv/shop/index.php(3): Cart->total()
#1 {main}

Next App\\PriceError: no total in /srv/shop/index.php:5
Stack trace:
#0 {main}
  thrown in /srv/shop/index.php on line 5""",
    ),
    frames=(
        # "#0 /app/Pay.php(12): Gateway->charge()", which names what is called there.
        r"""(?:PHP\ )? \s*\#\d+\ (?: (?P<file>[^(]{1,500}+)\((?P<line>\d+)\)(?::\ |$)
        | \[internal\ function\]:\  | (?=\{main\}) ) (?P<function>[^(]*)""",
        # Xdebug: "PHP   2. Gateway->charge() /app/Pay.php:12"
        r"""PHP\ +\d+\.\ (?P<function>[^(]{1,500}+)\(.*\)
        \ (?P<file>\S{1,500}):(?P<line>\d+)$""",
    ),
    crash=r"""
        \ {3}[A-Z][\w\\]{2,200}+(?:(?<=Exception)|(?<=Error))\ *$   # Laravel's console
        | In\ \S{1,200}\.php\ line\ \d+:$                           # Symfony's
    """,
    exception=r"(?:exception\ ')? \w++(?:\\\w++)++ (?::\ |'\ with\ message)",
    cause=r"Next\ \S+(?::\s|\ ') | \[previous\ exception\]",
    within=r"""(?:PHP\ )?Stack\ trace: | \[stacktrace\] | \#\d+\  """,
    call=r"""
        (?:->|::(?![A-Z]))[\w\\{}]{1,200}+ | _connect | \}                 # a method, or a closure
        | (?:\(\d{1,9}\)|function\]):\ (?!include|require)[\w\\:]{1,200}+  # in a frame
        | PHP\ {1,9}\d{1,4}\.\ (?!include|require)[\w\\:]{1,200}+          # in one of Xdebug's
    """,
    variable=r"(?:PHP)?\ {2,}+\$\w++\ =\ ",  # Xdebug's
    library_files=r"""
        /vendor/ | ^vendor/ | ^/usr/share/(?:php|pear)/
        | /wp-(?:includes|admin)/ | /wp-(?:settings|load|blog-header)\.php
    """,
)
