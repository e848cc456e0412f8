"""Python's tracebacks, also as loguru prints them."""

from alertd.text.languages.language import Language

_SAMPLES = {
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
shop.errors.PriceError: no price""": "PriceError: no price in cart (views.py:3)",
    """\
  + Exception Group Traceback (most recent call last):
  |   File "/srv/shop/views.py", line 3, in cart
  |     async with TaskGroup() as group:
  | ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "/srv/shop/cart.py", line 8, in total
    |     raise ValueError("no price")
    | ValueError: no price
    +------------------------------------""": "ValueError: no price in total (cart.py:8)",
    # loguru
    """\
Traceback (most recent call last):

> File "/srv/shop/views.py", line 3, in <module>
    total(cart)
    │     └ []
    └ <function total at 0x7f3a>

  File "/srv/shop/cart.py", line 8, in total
    return amount / len(cart)
           |            -> []
           -> 0

ZeroDivisionError: division by zero""": "ZeroDivisionError: division by zero in total (cart.py:8)",
}

_OPENING = r"Traceback\ \(most\ recent\ call\ last\)"
_CAUSE = r"During\ handling\ of\ the\ above | The\ above\ exception\ was"

LANGUAGE = Language(
    name="python",
    samples=_SAMPLES,
    extensions=("py",),
    frames=(
        r"""[\s>]*+ File\ "(?P<file>[^"]{1,500})",\ line\ (?P<line>\d+)
        (?:,\ in\ (?P<function>.*))?""",
    ),
    opening=rf"(?:\ \ \+\ Exception\ Group\ )? {_OPENING}",
    cause=_CAUSE,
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
    after_frame=r"""\ {4}\s*+(?!File\ "|\+-)(?P<source>.*)""",
    marks=r"\s*+[~^]+\s*$ | \ {4}[\s|]*+(?:[│└]|->\ )",  # the second are loguru's, with values
    margin=r"\ ++[|+](?:\ |$)",  # of exception groups
    filler=r"\[Previous\ line\ repeated",
    between=rf"(?:Exception\ Group\ )?{_OPENING} | {_CAUSE} | \ +\+-[-+\ \d]*$",
    is_outermost_first=True,
    headings=(r"\A(?P<type>[A-Za-z_]\w*+(?:\.[\w<>]++)*+)(?::\s|:?$)",),
    library_files=r"(?:site|dist)-packages | /lib(?:64)?/python\d | ^< | /vendor/",
    top_level=r"<module>",
    before_name=r"module\ named | KeyError: | attribute | DoesNotExist:",
    quoted_input=r"(?<=with\ base\ 10:\ )'[^\n]* | (?<=string\ to\ float:\ )'[^\n]*",
    missing_key="KeyError",
)
