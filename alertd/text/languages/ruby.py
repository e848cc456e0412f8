"""Ruby's backtraces, also as Rails and Rake print them."""

from alertd.text.languages.language import Language

_SAMPLES = {
    """\
/srv/shop/cart.rb:8:in `total': undefined method `price' for nil (NoMethodError)
\tfrom /srv/shop/main.rb:3:in `<main>'\
""": "NoMethodError: undefined method `price' for nil in total (cart.rb:8)",
    "pay.rb:3:in `<main>': no price (Declined)": "Declined: no price (pay.rb:3)",
    """\
rake aborted!
ActiveRecord::RecordNotFound: Couldn't find Order with 'id'=7
/srv/shop/lib/tasks/pay.rake:5:in `block in <main>'
Tasks: TOP => pay
(See full trace by running task with --trace)\
""": "ActiveRecord::RecordNotFound: Couldn't find Order with 'id'=7 in pay.rake:5",
    """\
Shop::Declined (no price):

actionpack (7.1.0) lib/action_controller/metal.rb:227:in `dispatch'
app/models/cart.rb:8:in 'Cart#total'""": "Shop::Declined: no price in Cart#total (cart.rb:8)",
}

_PLACE = r"""(?P<file>(?:\S+\ \([\w.]+\)\ )?<?[^\s:]{1,500}+(?::\w+>)?):(?P<line>\d+)"""
_FRAME = rf"{_PLACE}:in\ [`'](?P<function>[^']*)'"
_TYPE = r"(?P<type>[A-Z]\w*+(?:::\w++)++|\w++(?:(?<=Error)|(?<=Exception)))"
_BLOCK = r"block\ (?:\(\d+\ levels\)\ )?in\ "

LANGUAGE = Language(
    name="ruby",
    samples=_SAMPLES,
    extensions=("rb", "rake"),
    frames=(
        rf"\s*(?:\[[^\]\s]+\]\ +)*(?:from\ )?{_FRAME}$",
        r"(?P<file>app/views/[^\s:]{1,500}+):(?P<line>\d+)$",
    ),
    crash=r"(?:rake|rails|bin/rails)\ aborted!$ | \S{1,500}\.rb:\d+:in\ .*\ \([\w:]+\)$",
    exception=r"""
        (?: [A-Z]\w*+(?:::[A-Z]\w*+)++ | [A-Z]\w*+(?:(?<=Error)|(?<=Exception)) ) \ \(  # Rails
        | [A-Z]\w*+(?:::[A-Z]\w*+)++ :\s
    """,
    cause=r"Caused\ by:$ | Causes:$ | Information\ for\ cause:\s",
    within=r"Tasks:\ TOP | \(See\ full\ trace | Did\ you\ mean\? | \):$",
    filler=r"\(See\ full\ trace",
    headings=(
        # Rails: "Type (message):", with any lines of a template after it
        rf"(?:^|(?<=[\]:]\ )){_TYPE}\ \((?P<message>(?s:.*?))(?:\):$|\)?\Z)",
        # Ruby: "message (Type)"
        rf"\A(?P<message>(?s:.*?))\ \({_TYPE}\)\ *$",
    ),
    places=(
        rf"^{_FRAME}:\ (?P<message>.*)\ \((?P<type>[A-Z]\w*+)(?<!Error)(?<!Exception)\)$",
        rf"^{_FRAME}:\ ",
    ),
    library_files=r"/gems/ | /lib/ruby/ | ^\S+\ \([\w.]+\)\  | ^< | /vendor/ | ^vendor/",
    generated=r"_+\d+_+\d+$ | (?<=_)\d+",  # the first ends the method of a compiled view
    top_level=rf"(?:{_BLOCK})?<(?:main|top\ \(required\))>",
    anonymous=rf"{_BLOCK}<.*",
    names=r"(?<!:):[a-z_]{2,}+(?![\w-])",  # a symbol
    quoted_input=r"\ id:\ \d[^<>\n]*(?=>)",  # a record, as `inspect` shows it
)
