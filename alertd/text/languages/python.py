"""Python's tracebacks."""

from alertd.text.languages.language import Language

LANGUAGE = Language(
    name="python",
    samples=(
        """\
Traceback (most recent call last):
  File "/srv/shop/cart.py", line 8, in total
    return prices[sku]
           ~~~~~~^^^^^
KeyError: 'sku'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/srv/shop/views.py", line 3, in cart
    raise PriceError("no price")
shop.errors.PriceError: no price""",
    ),
    frames=(
        r"""[\s>]*+ File\ "(?P<file>[^"]{1,500})",\ line\ (?P<line>\d+)
        (?:,\ in\ (?P<function>.*))?""",
    ),
    opening=r"(?:\ \ \+\ Exception\ Group\ )? Traceback\ \(most\ recent\ call\ last\)",
    cause=r"During\ handling\ of\ the\ above | The\ above\ exception\ was",
    within=r"""
        \[SQL:\  | \[parameters:\  | \(Background\ on\ this\ error   # SQLAlchemy
        | (?:DETAIL|HINT|CONTEXT|LINE\ \d+):\s                       # psycopg
        | \"\"\"$                                                    # multiprocessing
    """,
    variable=r"""
        [\ |]{4,}+ \w++\ =\             # the standard library's capture_locals
        | [\ │|]{4,}+ (?:└|->)\         # loguru and better-exceptions
    """,
    ends_with_exception=True,
    library_files=r"(?:site|dist)-packages | /lib/python\d | ^<",
)
