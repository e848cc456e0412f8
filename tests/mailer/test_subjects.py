"""A subject names what most needs action now, and the host that it is on."""

from dataclasses import replace
from itertools import permutations

import pytest

from alertd.levels import Level
from alertd.mailer.delivery import listing
from alertd.mailer.delivery.render import subjects
from alertd.model import INCIDENT, SUMMARY, KindCount, Listed, Nature, SourceName, Thread
from alertd.state.counts import Waiting

SHOP = SourceName("file.shop")


def entry(id_, level=Level.ERROR, nature=Nature.ERROR, source=SHOP, host="", **known):
    return Listed(KindCount(id_, source, "", id_, level, 1, nature, host=host), **known)


def mail_of(*entries):
    """The mail for some entries, which have begun to wait in this order."""
    by_id = {each.kind.id: each for each in entries}
    waiting = [
        Waiting(k.id, k.source, k.nature, k.severity, 1, since, incident=by_id[k.id].incident)
        for since, k in enumerate(each.kind for each in entries)
    ]
    return listing.write(waiting, lambda each: by_id[each.id], "", 0, host="web1.example.com")


OPEN = entry("outage", Level.CRITICAL, Nature.NOTICE, INCIDENT)
ENDED = entry("blip/cleared", Level.INFO, Nature.NOTICE, INCIDENT)
RESOLVED = entry("mended", Level.CRITICAL, is_resolved=True)
BY_NEED = [
    OPEN,
    entry("fatal", Level.CRITICAL),
    entry("disk/reminder", Level.ERROR, Nature.REMINDER),
    entry("trifle", Level.WARNING),
    ENDED,
    entry("chronic", Level.CRITICAL, mailed_at=1),
    entry("weekly", Level.INFO, Nature.NOTICE, SUMMARY),
    entry("queue/cleared", Level.CRITICAL, Nature.CLEARED),
    RESOLVED,
]


def test_of_any_two_entries_the_subject_leads_with_the_one_that_needs_action_more():
    for pair in permutations(BY_NEED, 2):
        lead, other = sorted(pair, key=BY_NEED.index)
        before_lead, found, _ = subjects.subject(mail_of(*pair)).partition(lead.kind.title)
        assert found
        assert other.kind.title not in before_lead


@pytest.mark.parametrize("natures", [(Nature.ALARM, Nature.CLEARED), (Nature.NOTICE,) * 2])
def test_what_the_same_mail_clears_does_not_lead(natures):
    raised = entry("queue", Level.CRITICAL, natures[0])
    cleared = entry("queue/cleared", Level.CRITICAL, natures[1])
    assert "trifle" in subjects.subject(mail_of(raised, cleared, entry("trifle", Level.WARNING)))
    assert subjects.subject(mail_of(raised, cleared)).endswith(" queue/cleared (web1)")


def test_one_conditions_all_clear_does_not_hide_another_of_the_same_source():
    holding = entry("unreadable", nature=Nature.NOTICE)
    cleared = entry("late/cleared", Level.INFO, Nature.NOTICE)
    assert "unreadable" in subjects.subject(mail_of(holding, cleared, entry("old", mailed_at=1)))


def test_an_incidents_errors_do_not_lead_its_all_clear():
    mail = mail_of(entry("refused", Level.CRITICAL, incident="blip"), ENDED)
    assert subjects.subject(mail) == "[alertd] blip/cleared (web1)"


def test_a_digest_of_resolved_kinds_names_none():
    mail = mail_of(RESOLVED, entry("fixed", is_resolved=True))
    assert subjects.subject(mail) == "[shop] 2 kinds, 2 events, resolved since (web1)"


def test_the_host_is_that_of_the_error_and_is_never_cut_off():
    subject = subjects.subject(mail_of(entry("long " * 99, host="web2.example.com")))
    assert subject.endswith("… (web2)")
    assert len(subject) <= 180


def test_a_repeat_keeps_its_threads_subject():
    mail = replace(mail_of(entry("old", mailed_at=1)), thread=Thread("<1@a>", "[shop] older"))
    assert subjects.subject(mail) == "Re: [shop] older"


async def test_a_mail_names_the_host_that_has_read_the_error(
    site, sqlite, bench, smtp, either_store
):
    sqlite.create_errors()
    site.watch(sqlite)
    site.set("state", host="web1.example.com")
    sqlite.log("First")
    await bench.turn()
    assert smtp.mails[0].message["Subject"] == "[errors] First (web1)"

    sqlite.log("Second")
    await bench.jobs["watch.errors"].run_once()
    site.set("state", host="web2")
    site.set("watch.errors", enabled=False)
    await bench.restart()
    await bench.turn(60)
    host = "web1" if site.config().state.url else "web2"  # which without sharing is a new name
    assert smtp.mails[1].message["Subject"] == f"[errors] Second ({host})"
