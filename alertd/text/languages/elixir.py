"""The traces of Elixir and Erlang."""

from alertd.text.languages.language import Language

_SAMPLES = {
    """\
** (KeyError) key :price not found
    (elixir 1.14.0) lib/map.ex:300: Map.fetch!/2
    (shop 0.1.0) lib/cart.ex:8: Shop.Cart.total/1
    (stdlib 4.2) gen_server.erl:1149: :gen_server.try_handle_call/4
Last message: :total
State: %{}""": "KeyError: key :price not found in Cart.total (cart.ex:8)",
}

LANGUAGE = Language(
    name="elixir",
    samples=_SAMPLES,
    extensions=("ex", "exs", "erl", "eex", "heex"),
    frames=(
        r"""\s+(?:\([^()]{1,80}\)\ )?(?P<file>[^\s:]{1,500}\.(?:exs?|erl|h?eex)):(?P<line>\d+):
        \ (?:anonymous\ fn/\d+\ in\ )?(?P<function>[^(/]*)""",
    ),
    exception=r"\*\*\ \([\w.]+\)\ ",
    within=r"Last\ message\b | State:\  | Client\ \#PID | Function:\ ",
    call=r"\.(?:exs?|erl):\d{1,9}:\ [\w.:?!]{1,200}+",
    headings=(r"\*\*\ \((?P<type>[\w.]+)\)\ ",),
    library_files=r"^deps/ | /deps/",
    library_functions=r"""
        (?:Phoenix|Plug|Ecto|DBConnection|Postgrex|MyXQL|Bandit|ThousandIsland|Oban|Jason)\.
        | :(?:cowboy|ranch|telemetry)
    """,
    platform_functions=r"""
        (?:Kernel|Enum|Enumerable|Stream|Map|Keyword|List|String|Access|Task|GenServer|File)\.
        | :(?:erlang|gen|proc_lib|lists|maps|ets|elixir)
    """,
)
