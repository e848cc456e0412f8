"""The noise of Rails and Puma."""

from alertd.text.noise import noise
from alertd.text.noise.noise import Noise

# The rest of an exception's message as Rails logs it, which may quote lines of a request's body.
# Since 7.1 its causes follow.
_TO_FRAMES = r"(?: (?s:.*)\):\ *+(?=\n|\Z) )?"
_BY_PUMA = "2026-03-09 07:30:05 +0000 "


def _entries(*exceptions: str) -> tuple[str, ...]:
    """Exceptions of requests as Rails logs them."""
    fatal = "F, [2026-03-09T07:30:05.123456 #12] FATAL -- :   "
    frame = "actionpack (6.1.7) lib/action_dispatch/middleware/debug_exceptions.rb:33:in `call'"
    return tuple(f"{fatal}\n{each}:\n  \n{frame}" for each in exceptions)


NOISE = (
    Noise(
        reason=noise.MISSING,
        samples=_entries(
            'ActionController::RoutingError (No route matches [GET] "/.env")',
            "ActionController::UnknownFormat (ActionController::UnknownFormat)",
        ),
        # With other words, these are a missing controller and a missing template.
        pattern=r"""ActionController::RoutingError(?:\ \(|:\ )No\ route\ matches\ \[[A-Z-]++\]
            | ActionController::UnknownFormat\ \(ActionController::UnknownFormat\)""",
    ),
    Noise(
        reason=noise.MALFORMED,
        samples=_entries(
            "ActionController::BadRequest (Invalid query parameters: invalid %-encoding (%))",
            "ActionController::UnknownHttpMethod (FOO, accepted HTTP methods are OPTIONS, GET)",
            'ActionDispatch::Http::MimeNegotiation::InvalidType ("a{{" is not a valid MIME type)',
            "ActionDispatch::Http::Parameters::ParseError (859: unexpected token at '{a')",
        ),
        pattern=rf"""(?: ActionController::BadRequest
                (?=\ \(Invalid\ (?:query|request|path)\ parameters:)
            | ActionController::UnknownHttpMethod | ActionDispatch::RemoteIp::IpSpoofAttackError
            | ActionDispatch::Http::(?:MimeNegotiation::InvalidType|Parameters::ParseError)
            | Mime::Type::InvalidMimeType | Rack::Multipart::EmptyContentError )
            \ \( {_TO_FRAMES}""",
    ),
    Noise(
        reason=noise.TOO_LARGE,
        samples=_entries("Rack::QueryParser::QueryLimitError (exceeded parameter key space)"),
        pattern=rf"""Rack::(?:QueryParser::(?:QueryLimit|ParamsTooDeep)|Multipart::\w+Limit)Error
            \ \( {_TO_FRAMES}""",
    ),
    Noise(
        reason="A visitor sent a form without its token",
        samples=_entries(
            "ActionController::InvalidAuthenticityToken (Can't verify CSRF token authenticity.)"
        ),
        # One that names the Origin header is more often a proxy that is set up wrongly.
        pattern=r"""ActionController::InvalidAuthenticityToken
            \ \((?:ActionController::InvalidAuthenticityToken|Can't\ verify\ CSRF)""",
    ),
    Noise(
        reason=noise.OTHER_HOST,
        samples=(
            "E, [2026-03-09T07:30:05.123456 #12] ERROR -- : "
            "[ActionDispatch::HostAuthorization::DefaultResponseApp] Blocked host: a.test",
        ),
        pattern=r"(?:\[ActionDispatch::HostAuthorization::\w++\]\ )?Blocked\ hosts?:\ ",
    ),
    Noise(
        reason=noise.MALFORMED,
        samples=(
            f"{_BY_PUMA}HTTP parse error, malformed request: #<Puma::HttpParserError: Invalid>",
            f"{_BY_PUMA}Read: #<RuntimeError: No REQUEST PATH>",
            "Invalid or incomplete POST params",
        ),
        pattern=r"""HTTP\ parse\ error,\ malformed\ request
            | Read:\ \#<RuntimeError:\ No\ REQUEST\ PATH>
            | Invalid\ or\ incomplete\ POST\ params$""",
    ),
    Noise(
        reason=noise.MALFORMED,
        samples=(
            f'{_BY_PUMA}Rack app ("GET /" - (10.0.0.2)): '
            "#<ActionDispatch::RemoteIp::IpSpoofAttackError: IP spoofing attack?!>",
        ),
        pattern=r"Rack\ app\ \(.*\):\ \#<ActionDispatch::RemoteIp::IpSpoofAttackError:",
        unless=r"\A(?>.*?\#<).*\#<",  # the visitor's address is a header, and comes first
    ),
)
