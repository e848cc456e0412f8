"""Ruby's backtraces, also as Rails and Rake print them."""

from alertd.text.languages.language import Language

_PLACE = r"""(?P<file>(?:\S+\ \([\w.]+\)\ )?<?[^\s:]{1,500}+(?::\w+>)?):(?P<line>\d+)"""

LANGUAGE = Language(
    name="ruby",
    samples=(
        """\
/srv/shop/cart.rb:8:in `total': undefined method `price' for nil (NoMethodError)
\tfrom /srv/shop/main.rb:3:in `<main>'""",
        """\
rake aborted!
ActiveRecord::RecordNotFound: Couldn't find Order with 'id'=7
/srv/shop/lib/tasks/pay.rake:5:in `block in <main>'
Tasks: TOP => pay
(See full trace by running task with --trace)""",
    ),
    frames=(
        rf"\s*(?:\[[^\]\s]+\]\ +)*(?:from\ )?{_PLACE}:in\ [`'](?P<function>[^']*)'$",
        r"(?P<file>app/views/[^\s:]{1,500}+):(?P<line>\d+)$",
    ),
    crash=r"(?:rake|rails|bin/rails)\ aborted!$ | \S{1,500}\.rb:\d+:in\ .*\ \([\w:]+\)$",
    exception=r"""
        (?: [A-Z]\w*+(?:::[A-Z]\w*+)++ | [A-Z]\w*+(?:(?<=Error)|(?<=Exception)) ) \ \(  # Rails
        | [A-Z]\w*+(?:::[A-Z]\w*+)++ :\s
    """,
    cause=r"Caused\ by:$ | Causes:$ | Information\ for\ cause:\s",
    within=r"Tasks:\ TOP | \(See\ full\ trace | Did\ you\ mean\? | \):$",
    library_files=r"/gems/ | /lib/ruby/ | ^\S+\ \([\w.]+\)\  | ^< | /vendor/ | ^vendor/",
)
