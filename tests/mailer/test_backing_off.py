"""A delivery that keeps failing is one outage: its waits grow, and it never seems to work."""

import logging

import pytest

from alertd.runtime.jobs import Job


@pytest.fixture
def db(sqlite, site):
    sqlite.create_errors()
    sqlite.log("It failed")
    site.watch(sqlite)
    return sqlite


@pytest.fixture(params=["mail", "chat"])
def refuse(request, site, smtp, web):
    """Gives a function that has the address's server refuse each message, or take it again."""
    if request.param == "chat":
        site.remove("recipient.ops")
        site.set("recipient.chat", url=f"json://{web.host}/hook")

    def refuse(is_refusing):
        smtp.judge = lambda mail: "550 5.4.5 Daily sending quota exceeded" if is_refusing else None
        web.status = 400 if is_refusing else 200

    return refuse


def sender_of(bench) -> Job:
    return next(job for name, job in bench.jobs.items() if name.startswith("mail."))


async def test_a_server_that_refuses_each_message_is_tried_ever_less(db, bench, refuse, caplog):
    caplog.set_level(logging.INFO)
    refuse(True)
    await bench.turn(failing="mail.*")
    waits = [await sender_of(bench)._attempt() for _ in range(11)]
    assert waits == [2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600]
    assert "works again" not in caplog.text

    refuse(False)
    await bench.turn()
    assert caplog.text.count("works again") == 1


async def test_the_others_hear_of_a_chat_that_refuses_each_message(db, site, bench, smtp, web):
    site.set("recipient.chat", url=f"json://{web.host}/hook")
    web.status = 400
    for _ in range(3):
        await bench.turn(failing="mail.chat-*")
    assert smtp.subjects().count("[alertd] Cannot mail recipient.chat") == 1
    web.status = 200
    await bench.turn(3600)
    await bench.turn()
    assert smtp.subjects()[-1] == "[alertd] Mailing recipient.chat again"


async def test_an_unconfirmed_mail_that_waits_for_the_budget_still_fails(db, site, bench, smtp):
    site.set("recipient.ops", limit="2/hour")
    smtp.judge = lambda mail: "drop"
    await bench.turn(failing="mail.*")
    await bench.turn()
    assert "did not confirm the mail" in sender_of(bench).report().error
    smtp.judge = lambda mail: None
    await bench.turn(3600)
    assert sender_of(bench).is_well
