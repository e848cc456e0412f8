import pytest

from alertd.databases.layout import Row
from alertd.mailer.tallying import Reading, tally


def kinds(*messages):
    rows = [Row(key, None, None, message, ()) for key, message in enumerate(messages)]
    return len(tally(Reading("watch.a", "a"), rows, 0))


@pytest.mark.parametrize(
    "messages",
    [
        ("Order 7 failed after 1.5s", "Order 123456 failed after 30.25s"),
        ("Order 404 is missing", "Order 500 is missing"),
        (
            "job 550e8400-e29b-41d4-a716-446655440000 died",
            "job ffffffff-abcd-4abc-8def-0123456789ab died",
        ),
        ("at 2026-01-01T10:00:00Z from 10.0.0.1", "at 2027-12-31T23:59:59Z from 192.168.10.20"),
        ("no mailbox ann@example.com", "no mailbox bob.b+x@mail.example.org"),
        ("object at 0x7f3a2c", "object at 0x55d1ff00"),
        ("login with password=apples", "login with password=pears"),
    ],
)
def test_one_kind(messages):
    assert kinds(*messages) == 1


@pytest.mark.parametrize(
    "messages",
    [
        ("HTTP 404 from the gateway", "HTTP 500 from the gateway"),
        ("gateway returned 502", "gateway returned 503"),
        ("failed with status code: 401", "failed with status code: 403"),
        ("SQLSTATE[23505] in insert", "SQLSTATE[42P01] in insert"),
        ("[Errno 2] on open", "[Errno 13] on open"),
        ("ORA-00942 in report", "ORA-01017 in report"),
        ("KeyError: 'name'", "KeyError: 'email'"),
        ("Invalid token: expired", "Invalid token: revoked"),
        ("支付失败 1", "登录失败 1"),
    ],
)
def test_two_kinds(messages):
    assert kinds(*messages) == 2
