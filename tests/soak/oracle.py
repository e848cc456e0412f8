"""The promises, judged from outside. This imports nothing of alertd's."""

from dataclasses import dataclass, field


@dataclass
class Evidence:
    limit: int
    window: float
    # Mails that the cap cannot cover: each further host's notice, and a frozen owner's last mail.
    allowance: int
    mails: list = field(default_factory=list)  # that the server accepted, to one address
    refused: dict = field(default_factory=dict)  # events by Message-ID, as the outbox has them
    committed: dict = field(default_factory=dict)  # by key: "young", "old" or "undated"
    other_events: int = 0  # in the tables that are not cleaned
    logged: int = 0  # errors in log files
    surviving: set = field(default_factory=set)
    archived: set = field(default_factory=set)
    waits: list = field(
        default_factory=list
    )  # of new errors, in a flood and an incident, but with no fault
    failure_was_told: bool = False
    writer_errors: list = field(default_factory=list)
    longest_transaction: float = 0
    bugs: list = field(default_factory=list)


def verdicts(e):
    """Each broken promise, by its number."""
    broken = {}
    counted = sum(({mail.id: mail.events for mail in e.mails} | e.refused).values())
    if counted != (events := len(e.committed) + e.other_events + e.logged):
        broken[1] = f"{events} events were committed, and {counted} counted"
    times = sorted(mail.arrived for mail in e.mails)
    spans = [b - a for a, b in zip(times, times[e.limit + e.allowance :], strict=False)]
    if spans and min(spans) <= e.window:
        broken[2] = f"more than {e.limit + e.allowance} mails came within {min(spans):.2f} s"
    if max(e.waits) > 2 * e.window / e.limit + 2:  # with time to poll and send on a busy machine
        broken[3] = f"a new error waited for {max(e.waits):.1f} s"
    if not e.failure_was_told:
        broken[4] = "a table could not be cleaned, and no one was told of that and of its recovery"
    if e.writer_errors or e.longest_transaction > 5:
        broken[5] = f"writers: {e.writer_errors[:3]}; a transaction of {e.longest_transaction} s"
    gone = e.committed.keys() - e.surviving
    if wrong := [key for key in gone if e.committed[key] != "old" or key not in e.archived]:
        broken[6] = f"rows {wrong[:5]} were deleted while young, undated or not archived"
    for word in ("is unreachable", "Surge"):
        if not any(word in mail.subject + mail.text for mail in e.mails):
            broken[8] = f"no mail says {word!r}"
    if e.bugs:
        broken[0] = f"a daemon ended on a bug: {e.bugs[0]}"
    return broken
