"""The noise of Express, which prints the errors of the requests that it refuses."""

from alertd.text.noise import noise
from alertd.text.noise.noise import Noise

# The rest of an error's first line, and a first frame in the packages that read a request.
_IN_READING = r""".*+ (?:\n\ ++at\ JSON\.parse\ .*+)?
    \n\ ++at\ .*/node_modules/(?:body-parser|raw-body|send)/"""


def _entry(error: str, file: str) -> str:
    """An error as Express prints it."""
    return f"{error}\n    at read (/srv/node_modules/{file}:8:17)"


NOISE = (
    Noise(
        reason=noise.MALFORMED,
        samples=(
            _entry("URIError: Failed to decode param '%ff'", "router/lib/layer.js"),
            _entry("SyntaxError: Unexpected token a in JSON", "body-parser/lib/types/json.js"),
            _entry('UnsupportedMediaTypeError: unsupported charset "X"', "body-parser/lib/read.js"),
            _entry("RangeNotSatisfiableError: Range Not Satisfiable", "send/index.js"),
        ),
        pattern=rf"""URIError:\ Failed\ to\ decode\ param\ '
            | (?:Syntax|UnsupportedMediaType|RangeNotSatisfiable|PreconditionFailed)Error:
                {_IN_READING}""",
    ),
    Noise(
        reason=noise.TOO_LARGE,
        samples=(_entry("PayloadTooLargeError: request entity too large", "raw-body/index.js"),),
        pattern=rf"PayloadTooLargeError:{_IN_READING}",
    ),
    Noise(
        reason=noise.HUNG_UP,
        samples=(_entry("BadRequestError: request aborted", "raw-body/index.js"),),
        pattern=rf"BadRequestError:\ request\ aborted{_IN_READING}",
    ),
)
