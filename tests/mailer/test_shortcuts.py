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
WORDS += ["null", "day", "t", "TypeError", "is too short", "{a: b", "select a from b", "/a?b=c"]
FORMS = [
    str,
    lambda text: json.dumps({"level": "error", "message": text, "who": text}),
    lambda text: json.dumps({"message": "No", "who": text}),
    lambda text: view(text, error=f"ValueError: {text}"),
    lambda text: php().replace("Object(Order)", text),
    lambda text: f"Refused { ({'who': text, 'code': text}) } by the shop",
    lambda text: f"No reply to GET /a?b={text}&c=1 from the shop",
    lambda text: f"Failed (SQL: insert into `a` (`b`) values ({text}))",
    lambda text: f"Refused: Array\n(\n    [who] => {text}\n)",
    lambda text: view(source=f"pay(a)\n        └ {text}"),
    *(
        lambda text, trace=trace: trace().replace("order 12", text)
        for trace in (php, python, java, ruby)
    ),
]
LIBRARY_FRAMES = "".join(
    f'  File "/lib/python3.11/m{n}.py", line {n}, in step\n    go(request, "a")\n'
    for n in range(50)
)
LONG_TRACE = f"""Traceback (most recent call last):
{LIBRARY_FRAMES}  File "/srv/shop/pay.py", line 3, in pay
    charge()
ValueError: no order {{n}} of {{name}}@example.com"""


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

    def message(given):
        return form("".join(piece.format(**given) for piece in pieces))

    # Those that are like a first one teach it, and then it meets all sorts.
    first = values(chance)
    others = (message({**first, name: value}) for name, value in values(chance).items())
    alike = [each for each in others if by_the_rules(each) == by_the_rules(message(first))]
    shortcuts.shapes([message(first), *alike, message(first)] * 15)
    messages = [message(values(chance)) for _ in range(30)]
    messages += [message({**first, "word": word}) for word in WORDS]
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
        "No reply to /a?who={name}&n={n} with {{'who': '{name}', 'sum': {n}}}",
        "Failed (SQL: insert into `a` (`b`, `c`) values ({name}, {n}))",
        LONG_TRACE,
    ],
)
def test_a_storm_hardly_meets_the_rules(form):
    calls, chance = [], random.Random(1)
    shortcuts = Shortcuts(lambda message: calls.append(message) or by_the_rules(message))

    def message(n):
        name = "".join(chance.choices("ghijklmnop", k=chance.randint(3, 9)))
        return form.format(n=n, id=uuid.UUID(int=chance.getrandbits(128)), name=name)

    assert len(set(shortcuts.shapes([message(n) for n in range(20_000)]))) == 1
    assert len(calls) < 150


def test_a_few_long_lines_are_not_worth_a_template():
    calls = []
    shortcuts = Shortcuts(lambda message: calls.append(message) or by_the_rules(message))
    messages = ["No rows " + ", ".join(str(n * m) for m in range(2_000)) for n in range(1, 17)]
    assert len(set(shortcuts.shapes(messages))) == 1
    assert calls == messages


def test_what_varies_slowly_is_learnt_too():
    calls = []
    shortcuts = Shortcuts(lambda message: calls.append(message) or by_the_rules(message))
    for batch in range(200):
        shortcuts.shapes([f"Order {n} of batch {batch} failed" for n in range(30)])
    assert len(calls) < 150


def test_a_key_that_the_source_spells_out_is_not_taken_for_input():
    *some, spelt = (view(source='a[b] * c["x"]', error=f"KeyError: '{key}'") for key in "yzx")
    assert len(set(Shortcuts(by_the_rules).shapes([*some * 300, spelt]))) == 2
