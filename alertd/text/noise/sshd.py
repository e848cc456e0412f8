"""The noise of OpenSSH's server, which has no format of its own."""

from alertd.levels import Level
from alertd.text.noise import noise
from alertd.text.noise.noise import Noise

_CLIENT = r"[\da-f.:]++\ port\ \d++"


def _entries(*messages: str) -> tuple[str, ...]:
    """Messages as syslog has them."""
    return tuple(f"Mar  9 07:30:05 web1 sshd[7]: {each}" for each in messages)


NOISE = (
    Noise(
        reason=noise.OTHER_PROTOCOL,
        samples=_entries(
            "error: kex_exchange_identification: banner line contains invalid characters",
            "banner exchange: Connection from ::1 port 5: invalid format",
            "error: Protocol major versions differ: 2 vs. 1",
            "error: kex_protocol_error: type 5 seq 0 [preauth]",
            "error: send_error: write: Broken pipe",
            "Unable to negotiate with ::1 port 5: no matching host key type found. [preauth]",
        ),
        # The client `ssh` has some of the same words, but not "[preauth]".
        pattern=rf"""kex_exchange_identification:\ (?:banner\ line|client\ sent\ invalid)
            | banner\ exchange:\ Connection\ from\ {_CLIENT} | send_error:\ write:[ ]
            | Protocol\ major\ versions\ differ: | Bad\ remote\ protocol\ version\ identification:
            | (?: Unable\ to\ negotiate\ with | ssh_dispatch_run_fatal:\ Connection\ from
                | kex[_\ ]protocol[_\ ]error: | kex_input_kexinit: | userauth_\w++:
                | Bad\ packet\ length ) .*\[preauth\]""",
    ),
    Noise(
        reason=noise.HUNG_UP,
        samples=_entries(
            "error: kex_exchange_identification: Connection closed by remote host",
            "error: kex_exchange_identification: read: Connection reset by peer",
        ),
        pattern=r"kex_exchange_identification:\ (?:read:\ )?Connection\ (?:closed|reset)",
        level=Level.ERROR,  # `ssh` prints these with none, when it cannot reach its server
    ),
    Noise(
        reason=noise.HUNG_UP,
        samples=_entries(
            "Connection reset by ::1 port 5 [preauth]",
            "Connection reset by ::1 port 45188",
            "fatal: Timeout before authentication for ::1 port 5",
        ),
        # A port of five digits is a client's.
        pattern=r"""(?:Connection\ (?:closed|reset)\ by|Received\ disconnect\ from)
                \ (?: .*\[preauth\] | [\da-f.:]++\ port\ [3-6]\d{4}\Z )
            | Timeout\ before\ authentication\ for\ """,
    ),
    Noise(
        reason=noise.WRONG_LOGIN,
        samples=_entries(
            "Invalid user bob from ::1 port 5",
            "Failed password for root from ::1 port 5 ssh2",
            "error: maximum authentication attempts exceeded for root from ::1 port 5 ssh2",
            "Disconnecting invalid user bob ::1 port 5: Too many authentication failures [preauth]",
            "pam_unix(sshd:auth): authentication failure; logname= uid=0 euid=0 tty=ssh",
            "error: PAM: Authentication failure for root from ::1",
            "User root from ::1 not allowed because not listed in AllowUsers",
            "ROOT LOGIN REFUSED FROM ::1 port 5",
        ),
        pattern=rf"""(?: Invalid\ user | maximum\ authentication\ attempts\ exceeded\ for
                | Failed\ (?:password|publickey|none|keyboard-interactive(?:/pam)?)\ for
                | Disconnect(?:ing|ed\ from)\ (?:invalid|authenticating)\ user ) \ .*\ {_CLIENT}
            | Disconnecting:\ Too\ many\ authentication\ failures | ROOT\ LOGIN\ REFUSED\ FROM[ ]
            | PAM:\ (?:Authentication\ failure|User\ not\ known\ to)\ .*\ from[ ]
            | User\ \S++\ from\ \S++\ not\ allowed\ because[ ]
            | pam_unix\(sshd:auth\):\ authentication\ failure;
            | PAM\ \d++\ more\ authentication\ failures?;.*\ tty=ssh\ """,
    ),
)
