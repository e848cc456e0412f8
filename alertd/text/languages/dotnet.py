"""The traces of .NET, whose words are in the system's language."""

from alertd.text.languages.language import Language

LANGUAGE = Language(
    name="dotnet",
    samples=(
        """\
Unhandled exception. System.InvalidOperationException: no price
 ---> System.IO.IOException: Broken pipe
   at Shop.Prices.Load() in /srv/shop/Prices.cs:line 3
--- End of stack trace from previous location ---
   bei Shop.Cart.Total(Int32 id) in /srv/shop/Cart.cs:Zeile 8.""",
    ),
    frames=(
        r"""\s+(?!return|raise|await|throw)\w{1,10}
        \ (?P<function>(?=[A-Z]\w*[.`+])[^\s()]{3,500}+)\ ?\([^()]*\)
        (?:(?:\ \[\w+\])?\ \w+\ (?P<file>.{1,500}):(?:\w+\ )?(?P<line>\d+)\.?)?\s*$""",
    ),
    crash=r"Unhandled\ [Ee]xception[.:]",
    exception=r"[A-Z]\w*+(?:\.\w++)++(?<=Exception) (?:\ \(\w+\))? (?::\s|$)",
    within=r"---\ | ClientConnectionId: | Error\ Number:",
    is_logged_at_any_level=True,
    library_functions=r"(?:Microsoft|Newtonsoft|Npgsql)\.",
    platform_functions=r"System\.",
)
