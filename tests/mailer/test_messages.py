import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertd.display import clip_middle
from alertd.levels import Level, recognise
from alertd.mailer.kinds.messages import message_of
from alertd.model import Event


@pytest.mark.parametrize(
    ("message", "variables", "words"),
    [
        ('{"message": "It failed", "email": "a@b.c"}', None, "It failed"),
        (
            '{"msg": "It failed", "err": {"type": "TypeError", "message": "x", "stack": "at f"}}',
            None,
            "It failed\nTypeError: x\nat f",
        ),
        ('[{"error": "first"}, {"error": "last"}]', None, "last"),
        ('{"message": "Failed", "status": 404}', None, "Failed (status: 404)"),
        ('{"type": "CardError", "code": "declined"}', None, "CardError (code: declined)"),
        (
            clip_middle(json.dumps({"text": "mine", "msg": "Real", "pad": "x" * 999}), 99),
            None,
            "Real",
        ),
        (
            "Unhandled",
            '{"exception": {"class": "TypeError", "message": "x"}}',
            "Unhandled\nTypeError: x",
        ),
        ('{"exc_type": "OSError", "exc_message": [2, "Gone"]}', None, "OSError: 2, Gone"),
        ('{"exc_type": "Stop", "exc_message": [], "exc_module": "shop"}', None, "Stop"),
        (
            clip_middle(json.dumps({"exc_type": "KeyError", "exc_message": ["x" * 999]}), 99),
            None,
            "KeyError: xxxx",
        ),
        ('{"value": {"message": "job failed by timeout"}}', None, "job failed by timeout"),
        ('["one", "two"]', None, "one\ntwo"),
        ('{"code": 7}', None, "(no message) code: 7"),
        (
            '{"name": "Kim", "failure": "declined", "ill": "heart failure"}',
            None,
            "(no message) name: ***, failure: declined, ill: ***",
        ),
        ("[2026-01-01] It failed", None, "[2026-01-01] It failed"),
        (clip_middle(json.dumps({"message": "Größe", "pad": "x" * 999}), 99), None, "Größe"),
        ("User {name} gave {password}", '{"name": "ann", "password": "x"}', "User ann gave ***"),
        (
            "Order {Id:000} of {@Who}",
            '{"Properties": {"Id": 7, "Who": {"a": 1}}}',
            "Order 7 of {@Who}",
        ),
        (
            "%type: @message (line %line) @more",
            'a:4:{s:5:"%type";s:5:"Error";s:1:"x";a:1:{i:0;i:1;}s:8:"@message";s:5:"ü";a";'
            's:5:"%line";i:12;}'.encode(),
            'Error: ü";a (line 12) @more',
        ),
    ],
)
def test_unfolding(message, variables, words):
    assert message_of(Event(message, variables=variables)) == words


@given(st.text('[]{}":,\\messag 1', max_size=30), st.text('a:sibN;{}"1', max_size=30))
def test_anything_unfolds_to_text(message, variables):
    assert isinstance(message_of(Event(f"{message}@a", variables=f"a:{variables}")), str)


@pytest.mark.parametrize(
    ("written", "scale", "level"),
    [
        ("3", "syslog", Level.ERROR),
        ("3", "serilog", Level.WARNING),
        ("3", None, None),
        ("40", None, Level.ERROR),
        ("45", "python", Level.ERROR),
        ("550", None, Level.ALERT),
        ("Information", None, Level.INFO),
        ("FATAL", "syslog", Level.CRITICAL),
    ],
)
def test_levels(written, scale, level):
    assert recognise(written, scale) == level
