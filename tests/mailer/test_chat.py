import json
from urllib.parse import parse_qs

import pytest

from tests.support.network import WebServer
from tests.support.waiting import free_port

TOKEN = "s3cr3tt0ken"


@pytest.fixture
def db(sqlite, site, web):
    sqlite.create_errors()
    site.watch(sqlite)
    site.remove("recipient.ops")
    site.set("recipient.chat", url=f"json://{web.host}/{TOKEN}")
    return sqlite


def posts(web):
    return [json.loads(body) for _, body in web.requests]


def outage(bench):
    [job] = (job for name, job in bench.jobs.items() if name.startswith("mail."))
    return job.outage


@pytest.mark.parametrize("url", ["json://{}/{}", "http://{}/{}", "ntfy://{}/{}", "mmost://{}/{}"])
async def test_row_text_cannot_ping_and_fits_the_service(db, site, bench, web, url):
    site.set("recipient.chat", url=url.format(web.host, TOKEN))
    db.log("<!channel> @everyone <at>all</at> " + "错" * 9000)
    await bench.turn()
    [post] = posts(web)
    text = str(list(post.values()))
    assert "everyone" in text
    assert not any(ping in text for ping in ("<!channel", "@everyone", "<at>"))
    assert len((post.get("message") or post["text"]).encode()) < 4096


async def test_it_has_the_same_budget_and_digests(db, bench, web):
    words = ["".join(chr(ord("g") + int(digit)) for digit in str(n)) for n in range(400)]
    for word in words[:4]:
        db.log(word)
        await bench.turn()
    db.log(*words[4:])
    await bench.turn()
    assert len(web.requests) == 4
    await bench.turn(720)
    assert "396 kinds, 396 events" in posts(web)[4]["title"]
    listed = posts(web)[4]["message"].count("•")
    assert f"And {396 - listed} more kinds" in posts(web)[4]["message"]
    for _ in range(12):
        await bench.turn(720)
    assert sum(post["message"].count("•") for post in posts(web)) == 396


@pytest.mark.parametrize(("status", "attempts"), [(500, 8), (429, 8), (403, 8), (None, 5)])
async def test_a_failure_is_retried_and_costs_budget_only_if_it_may_have_arrived(
    db, bench, web, status, attempts
):
    web.status = status
    db.log("kept")
    for _ in range(8):
        await bench.turn(failing="mail.chat-*")
    assert len(web.requests) == attempts
    web.status = 200
    await bench.turn(720)
    await bench.turn(720)
    assert len(web.requests) == attempts + 1
    assert outage(bench) is None


def test_the_token_is_in_no_output_and_not_in_the_state(db, site, web):
    db.log("kept")
    said = ""
    for host in (web.host, f"127.0.0.1:{free_port()}"):
        web.status = 403
        site.set("recipient.chat", url=f"json://{host}/{TOKEN}")
        for command in ("run mailer --once -v", "test-mail -v", "status", "outbox", "check"):
            done = site.run(*command.split(), expect=int(command not in ("outbox", "check")))
            said += done.stdout + done.stderr
    assert "recipient.chat answered HTTP 403" in said
    assert "cannot reach recipient.chat" in said
    assert TOKEN not in said + str([file.read_bytes() for file in site.state.glob("state.db*")])


def test_check_knows_the_services(db, site):
    urls = [
        "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
        "tgram://123456789:abcdefg_hijklmnop/100",
        "workflows://example.com/workflow-id/signature",
    ]
    for number, url in enumerate(urls):
        site.set(f"recipient.chat{number}", url=url)
    assert site.run("check").stdout.count("its url is understood") == 4  # which sends nothing
    site.set("recipient.chat", url=f"nonsense://{TOKEN}")
    assert TOKEN not in site.run("check", expect=1).stdout


async def test_a_plain_webhook_keeps_its_query(db, site, bench, web):
    site.set("recipient.chat", url=f"http://{web.host}/hook?token={TOKEN}")
    db.log("kept")
    await bench.turn()
    assert web.requests[0][0] == f"/hook?token={TOKEN}"


@pytest.mark.parametrize(
    ("url", "status", "answer", "cause"),
    [
        ("json://host/a", 302, b"", "answered HTTP 302, a redirect"),
        ("json://host/a", 301, b"", "answered HTTP 301, a redirect"),
        ("ntfy://host/a", 401, b'{"code":40101,"http":401,"error":"unauthorized"}', "HTTP 401"),
        (
            "slack://xoxb-1-2-abc/#ops",
            200,
            b'{"ok":false,"error":"not_in_channel"}',
            "not_in_channel",
        ),
    ],
)
async def test_what_is_not_delivered_costs_nothing_is_kept_and_is_told(
    db, site, bench, web, smtp, services, url, status, answer, cause
):
    site.set("recipient.chat", url=url)
    site.set("recipient.ops", to="ops@example.com")
    web.status, web.answer, web.headers = status, answer, {"Location": "/login"}
    db.log("kept")
    for _ in range(8):
        await bench.turn(failing="mail.chat-*")
    assert len(web.requests) == 8  # more than its budget, and none for /login
    assert cause in next(mail.text for mail in smtp.mails if "Cannot mail" in mail.subject)
    web.status, web.answer = 200, b'{"ok":true}'
    await bench.turn()
    await bench.turn()
    assert "kept" in web.requests[8][1]
    assert smtp.subjects()[-1] == "[alertd] Mailing recipient.chat again"


async def test_a_redirect_that_keeps_the_message_is_followed(db, bench, web):
    with WebServer() as other:
        web.status, web.headers = 308, {"Location": f"http://{other.host}/new"}
        db.log("kept")
        await bench.turn()
    assert posts(other)[0]["title"].startswith("[errors] kept (")
    assert outage(bench) is None


async def test_silence_is_told_after_a_while_and_so_is_a_mail_server_that_is_down(
    db, site, bench, web, smtp
):
    site.set("recipient.ops", to="ops@example.com")
    web.status = None
    db.log("first")
    for seconds in (0, 900, 0):
        await bench.turn(seconds, failing="mail.chat-*")
    assert "[alertd] Cannot mail recipient.chat" in smtp.subjects()
    web.status = 200
    smtp.stop()
    db.log("second")
    for seconds in (0, 900, 0):
        await bench.turn(seconds, failing="mail.ops@example.com")
    assert posts(web)[-1]["title"].startswith("[alertd] Cannot mail ops@")


async def test_an_sms_says_what_happened(db, site, bench, web, services):
    site.set("recipient.chat", url=f"twilio://AC{'a' * 32}:{'b' * 32}@15551230000/15551239999")
    site.set("state", host="web1")
    web.status = 201
    db.log("Payment failed " + "badly " * 50)
    await bench.turn()
    [text] = parse_qs(web.requests[0][1])["Body"]
    assert text.startswith("[errors] Payment failed badly")
    assert text.endswith("… (web1)")
    assert 140 < len(text) <= 160


@pytest.mark.parametrize(
    "url", ["opsgenie://key/@ops", "pagerduty://integration@key", "pagertree://int_abcdefghij"]
)
async def test_a_pager_is_given_the_least_news_as_an_alert(db, site, bench, web, services, url):
    site.set("recipient.chat", url=url)
    web.answer = b'{"requestId": "1"}'
    db.insert("errors", "level, message", [("info", "merely news")])
    await bench.turn()
    [(_, body)] = web.requests
    assert "merely news" in body
    assert '"resolve' not in body
