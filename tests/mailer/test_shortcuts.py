"""The quick way gives the kind that the rules give."""

import json
import random
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alertd.mailer.kinds.alike import by_the_rules
from alertd.mailer.kinds.grouping.shortcuts import Shortcuts
from tests.mailer.test_grouping import java, php, python, ruby, view

PIECES = (
    "{n} {n} {n} {id} {hex} {token} {mail} {file} {path} '{word}' \"{word}\" {word} error status "
    "HTTP/1.1 GET /a/ a Gone ms . : - ( = E dead Jan failed refused port db: column Ann user file"
).split()
WORDS = ["ann", "expired", "user_id", "Ann Lee", "SendMail", "", "status 500", "a.example.com"]
FORMS = [
    str,
    lambda text: json.dumps({"level": "error", "message": text, "who": text}),
    lambda text: json.dumps({"message": "No", "who": text}),
    lambda text: view(text, error=f"ValueError: {text}"),
    lambda text: php().replace("Object(Order)", text),
    *(
        lambda text, trace=trace: trace().replace("order 12", text)
        for trace in (php, python, java, ruby)
    ),
]


def values(chance):
    identifier = uuid.UUID(int=chance.getrandbits(128))
    name = "".join(chance.choices("abcxyz17", k=chance.randint(1, 9)))
    return {
        "n": chance.choice([404, 500, chance.randrange(10 ** chance.randint(1, 9))]),
        "id": identifier,
        "hex": identifier.hex[: chance.choice([8, 32])],
        "token": chance.choice([f"{name}1", "err500", "5s"]),
        "mail": f"{chance.choice([name, 'error.500', 'refused'])}@{name}.example.com",
        "file": chance.choice([f"{name}.pdf", f"/tmp/{name}.PNG", "timeout.csv", f"{name}.php"]),
        "path": chance.choice([f"/{name}/a", "/error500", "/a/b.php", "/run/a.sock"]),
        "word": chance.choice([name, *WORDS]),
    }


@settings(max_examples=250)
@given(
    st.lists(st.sampled_from([*PIECES, *[" "] * 20]), max_size=9),
    st.sampled_from(FORMS),
    st.integers(),
)
def test_shortcuts_agree_with_the_rules(pieces, form, seed):
    shortcuts, chance = Shortcuts(by_the_rules), random.Random(seed)

    def message():
        return form("".join(piece.format(**values(chance)) for piece in pieces))

    shortcuts.shapes([message()] * 16 + [message()] * 16)
    messages = [message() for _ in range(60)]
    assert dict(zip(messages, shortcuts.shapes(messages), strict=True)) == {
        each: by_the_rules(each) for each in messages
    }


@pytest.mark.parametrize(
    "form",
    [
        "Order {n} of {id} failed",
        "Cannot send {name}.pdf to {name}@example.com",
        '{{"message": "Order {n} failed", "user": "{name}", "took": {n}}}',
        php().replace("{main}", "{{main}}").replace("Object(Order)", "'{name}', {n}"),
    ],
)
def test_a_storm_hardly_meets_the_rules(form):
    calls, chance = [], random.Random(1)
    shortcuts = Shortcuts(lambda message: calls.append(message) or by_the_rules(message))

    def message(n):
        name = "".join(chance.choices("ghijklmnop", k=chance.randint(3, 9)))
        return form.format(n=n, id=uuid.UUID(int=chance.getrandbits(128)), name=name)

    assert len(set(shortcuts.shapes([message(n) for n in range(20_000)]))) == 1
    assert len(calls) < 1_000


def test_a_key_that_the_source_spells_out_is_not_taken_for_input():
    one, other = (view(source='a[b] * c["x"]', error=f"KeyError: '{key}'") for key in "yx")
    assert len(set(Shortcuts(by_the_rules).shapes([one] * 600 + [other]))) == 2
