"""The traces of Elixir and Erlang."""

from alertd.text.languages.language import Language

LANGUAGE = Language(
    name="elixir",
    samples=(
        """\
** (KeyError) key :price not found
    (shop 0.1.0) lib/cart.ex:8: Shop.Cart.total/1
    (stdlib 4.2) gen_server.erl:1149: :gen_server.try_handle_call/4
Last message: :total
State: %{}""",
    ),
    frames=(
        r"""\s+(?:\([^()]{1,80}\)\ )?(?P<file>[^\s:]{1,500}\.(?:exs?|erl)):(?P<line>\d+):
        \ (?P<function>[^(]*)""",
    ),
    exception=r"\*\*\ \([\w.]+\)\ ",
    within=r"Last\ message\b | State:\  | Client\ \#PID | Function:\ ",
    call=r"\.(?:exs?|erl):\d{1,9}:\ [\w.:?!]{1,200}+",
)
