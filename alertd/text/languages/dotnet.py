"""The traces of .NET, whose words are in the system's language."""

from alertd.text.languages.language import Language

_SAMPLES = {
    """\
Unhandled exception. System.InvalidOperationException: no price
 ---> System.IO.IOException: Broken pipe
   at Shop.Prices.Load() in /srv/shop/Prices.cs:line 3
--- End of stack trace from previous location ---
   bei Shop.Cart.Total(Int32 id) in /srv/shop/Cart.cs:Zeile 8.\
""": "InvalidOperationException: no price in Prices.Load (Prices.cs:3)",
}

LANGUAGE = Language(
    name="dotnet",
    samples=_SAMPLES,
    extensions=("cs", "fs", "vb", "cshtml", "razor"),
    frames=(
        r"""\s+(?!return|raise|await|throw)\w{1,10}
        \ (?P<function>(?=[A-Z]\w*[.`+])[^\s()]{3,500}+)
        \ ?\((?!<|index\ \d|Native\ |Unknown\ )[^():/]*\)   # parameters, and not a place
        (?:(?:\ \[\w+\])?\ \w+\ (?P<file>.{1,500}):(?:\w+\ )?(?P<line>\d+)\.?)?\s*$""",
    ),
    crash=r"Unhandled\ [Ee]xception[.:]",
    exception=r"[A-Z]\w*+(?:\.\w++)++(?<=Exception) (?:\ \(\w+\))? (?::\s|$)",
    within=r"---\ | ClientConnectionId: | Error\ Number:",
    is_logged_at_any_level=True,
    filler=r"---\s",
    announcement=r"--->\  | Unhandled\ [Ee]xception[.:]\ ",
    library_functions=r"""(?: Microsoft | Newtonsoft | Npgsql | MySql\w* | Dapper | StackExchange
        | Serilog | NLog | Swashbuckle | MediatR | AutoMapper | Autofac | Castle | Polly | Hangfire
        | Quartz | MassTransit | RabbitMQ | MongoDB | Amazon | Azure | Grpc | MailKit )\.""",
    platform_functions=r"System\.",
    generated=r"DisplayClass\d+ | (?<=_)\d+",
    # A lambda or an async method, around the name of the method that it is in.
    compiled=r"(?:<>c\w*\.)?<(\w+)>[bd]__\w+(?:\.MoveNext)?",
)
