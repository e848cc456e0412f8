import base64
import pickle
import zlib

import pytest

from alertd.display import clip_middle
from alertd.mailer.kinds import pickles, samples
from alertd.mailer.kinds.origin import Origin
from alertd.model import Event, SourceName

FORMS = {
    "raw": lambda raw: raw,
    "base64": lambda raw: base64.b64encode(raw).decode(),
    "base64 as bytes": base64.b64encode,
    "in lines": lambda raw: base64.encodebytes(raw).decode(),
    "compressed": lambda raw: base64.b64encode(zlib.compress(raw)).decode(),
    "cut": lambda raw: clip_middle(base64.b64encode(raw).decode(), 200),
    "bytea": lambda raw: f"\\x{raw.hex()}",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("value", [None, ValueError("private " * 99)], ids=["short", "long"])
def test_a_pickle_is_not_shown(form, protocol, value):
    stored = FORMS[form](pickle.dumps(value, protocol))
    event = Event(stored, traces=(("traceback", "KeyError: 7"),), context=(("args", stored),))
    title, sample = samples.describe(Origin(SourceName.of("watch", "jobs"), "jobs"), event)
    assert title == "KeyError: 7"
    assert sample.message == dict(sample.fields)["args"] == pickles.HIDDEN


def test_nor_is_one_within_a_text():
    stored = base64.b64encode(pickle.dumps("private")).decode()
    assert pickles.hide(f'{{"body": "{stored}"}}') == f'{{"body": "{pickles.HIDDEN}"}}'


@pytest.mark.parametrize("text", ["gAMEOVER", "eJournal failed", "gAIN too high", "x\x80\x04"])
def test_words_that_begin_like_one_are_shown(text):
    assert pickles.hide(text) == text
